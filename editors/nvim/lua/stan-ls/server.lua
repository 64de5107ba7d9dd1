-- Sends commands to the server. See docs/protocol.md.

local hosts = require("stan-ls.hosts")

local M = {}

---@class stan_ls.Model
---@field buffer integer
---@field name string The file's name, without its folder
---@field client vim.lsp.Client
---@field position? lsp.Position Which program it is, in a file that may hold several

local START_TIMEOUT_MS = 2000

---@param message string?
function M.complain(message)
  vim.notify("stan-ls: " .. tostring(message), vim.log.levels.ERROR)
end

--- The model in a buffer, or the one whose results the buffer shows. Complains where there is none.
---@param buffer? integer The current one by default
---@return stan_ls.Model?
function M.model(buffer)
  buffer = (buffer or 0) ~= 0 and buffer or vim.api.nvim_get_current_buf()
  buffer = vim.b[buffer].stan_ls_model or buffer
  if not vim.api.nvim_buf_is_loaded(buffer) or not hosts.has_stan(buffer) then
    return M.complain("This is not a Stan file.")
  end
  local path = vim.api.nvim_buf_get_name(buffer)
  if path == "" then
    return M.complain("Give the model a file name first.")
  end
  ---@type vim.lsp.Client?
  local client
  -- In `nvim model.stan +StanRun` the server is still starting.
  vim.wait(START_TIMEOUT_MS, function()
    client = vim.lsp.get_clients({ bufnr = buffer, name = "stan-ls" })[1]
    return client ~= nil
  end, 10)
  if not client then
    return M.complain("The server is not running. See :checkhealth stan-ls")
  end
  local position = hosts.cursor(buffer, client)
  return { buffer = buffer, name = vim.fs.basename(path), client = client, position = position }
end

--- The parameters of a `workspace/executeCommand` request about a model.
---@param model stan_ls.Model
---@param command string
---@param fields table
---@return lsp.ExecuteCommandParams
function M.command(model, command, fields)
  local target = { uri = vim.uri_from_bufnr(model.buffer), position = model.position }
  local argument = vim.tbl_extend("force", fields, target)
  return { command = command, arguments = { argument } }
end

--- Complains where the command fails.
---@param model stan_ls.Model
---@param command string
---@param fields table
---@param on_reply fun(reply: table)
function M.execute(model, command, fields, on_reply)
  local request = M.command(model, command, fields)
  model.client:request("workspace/executeCommand", request, function(failure, reply)
    if failure then
      M.complain(failure.message)
    else
      on_reply(reply)
    end
  end, model.buffer)
end

return M
