-- Stores the data files that were chosen, for the server of the next session.

local M = {}

local STORE = vim.fn.stdpath("state") .. "/stan-ls/chosen-data.json"

--- The files by each model's URI.
---@return table<string, string[]>
function M.stored()
  local is_read, stored = pcall(function()
    return vim.json.decode(table.concat(vim.fn.readfile(STORE)))
  end)
  return is_read and stored or vim.empty_dict()
end

--- The store is read afresh, since another Neovim may have added to it.
---@param choice { uri: string, files?: string[] }
function M.store(choice)
  local stored = M.stored()
  stored[choice.uri] = type(choice.files) == "table" and choice.files or nil
  local draft = STORE .. "." .. vim.fn.getpid()
  vim.fn.mkdir(vim.fs.dirname(STORE), "p")
  vim.fn.writefile({ vim.json.encode(stored) }, draft)
  assert(vim.uv.fs_rename(draft, STORE))
end

--- For a status line, as `b:stan_ls_data`.
---@param told { uri: string, files: string[] }
function M.show(told)
  for _, buffer in ipairs(vim.api.nvim_list_bufs()) do
    if vim.api.nvim_buf_is_loaded(buffer) and vim.uri_from_bufnr(buffer) == told.uri then
      vim.b[buffer].stan_ls_data = table.concat(vim.tbl_map(vim.fs.basename, told.files), ", ")
      vim.cmd.redrawstatus({ bang = true })
    end
  end
end

local group = vim.api.nvim_create_augroup("stan-ls.data", {})
---@type string?
local old_uri

-- Neovim tells no server of a buffer's new name. `:saveas` also renames one that is not loaded.
vim.api.nvim_create_autocmd({ "BufFilePre", "BufFilePost" }, {
  group = group,
  callback = function(event)
    if not vim.api.nvim_buf_is_loaded(event.buf) or vim.bo[event.buf].buftype ~= "" then
      return
    elseif event.event == "BufFilePre" then
      old_uri = vim.uri_from_bufnr(event.buf)
      return
    end
    local files = { { oldUri = old_uri, newUri = vim.uri_from_bufnr(event.buf) } }
    for _, client in ipairs(old_uri and vim.lsp.get_clients({ name = "stan-ls" }) or {}) do
      client:notify("workspace/didRenameFiles", { files = files })
    end
  end,
})

return M
