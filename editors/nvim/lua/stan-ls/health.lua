-- `:checkhealth stan-ls`

local M = {}

local VERSION_TIMEOUT_MS = 5000

---@param executable string
local function check_executable(executable)
  local path = vim.fn.exepath(executable)
  if path == "" then
    return vim.health.error(("`%s` was not found."):format(executable), {
      "Put stan-ls on the PATH, or say where it is. See :help stan-ls-config",
    })
  end
  local result = vim.system({ path, "--version" }, { text = true }):wait(VERSION_TIMEOUT_MS)
  if result.code == 0 then
    vim.health.ok(("%s at %s"):format(vim.trim(result.stdout), path))
  else
    vim.health.error(("%s --version failed: %s"):format(path, result.stderr))
  end
end

function M.check()
  vim.health.start("stan-ls")
  if vim.fn.has("nvim-0.11") == 0 then
    return vim.health.error("Neovim 0.11 or later is needed.")
  end
  local command = vim.lsp.config["stan-ls"].cmd
  if type(command) == "table" then
    check_executable(command[1])
  end
  local clients = vim.lsp.get_clients({ name = "stan-ls" })
  for _, client in ipairs(clients) do
    local count = vim.tbl_count(client.attached_buffers)
    vim.health.ok(("The server is running, with %d open file(s)."):format(count))
  end
  if #clients == 0 then
    vim.health.info("The server is not running. It starts when a Stan file is opened.")
  end
end

return M
