-- The programs inside other files: chunks of Quarto and R Markdown, and strings of R and Python.

local M = {}

M.FILETYPES = { "quarto", "rmd", "markdown", "r", "python" }

--- Only reasons to attach the server, which decides what is a program.
local SIGNS_OF_STAN = { "{%s*stan%f[%W]", "{%s*cmdstan%f[%W]", "parameters%s*{", "quantities%s*{" }

--- For the server's kinds of variable.
local COLOURS = { data = "Constant", parameter = "Identifier", generated = "String" }

--- Whether the server has anything to do in a buffer.
---@param buffer integer
---@return boolean
function M.has_stan(buffer)
  local filetype = vim.bo[buffer].filetype
  -- otter.nvim joins all of a document's chunks in one such buffer.
  if vim.api.nvim_buf_get_name(buffer):find("%.otter%.%w+$") then
    return false
  elseif not vim.list_contains(M.FILETYPES, filetype) then
    return filetype == "stan" or filetype == "bugs"
  end
  local text = table.concat(vim.api.nvim_buf_get_lines(buffer, 0, -1, true), "\n")
  return vim.iter(SIGNS_OF_STAN):any(function(sign)
    return text:find(sign) ~= nil
  end)
end

--- Tells the server which program a command means.
---@param buffer integer
---@param client vim.lsp.Client
---@return lsp.Position?
function M.cursor(buffer, client)
  local is_current = buffer == vim.api.nvim_get_current_buf()
  local window = is_current and vim.api.nvim_get_current_win() or vim.fn.win_findbuf(buffer)[1]
  if window and vim.list_contains(M.FILETYPES, vim.bo[buffer].filetype) then
    return vim.lsp.util.make_position_params(window, client.offset_encoding).position
  end
end

--- Attaches the server to a file that has got its first program since it was opened.
---@param buffer integer
function M.look_again(buffer)
  if
    vim.list_contains(M.FILETYPES, vim.bo[buffer].filetype)
    and vim.fn.exists("#nvim.lsp.enable#FileType") == 1
    and not vim.lsp.get_clients({ bufnr = buffer, name = "stan-ls" })[1]
    and M.has_stan(buffer)
  then
    vim.api.nvim_exec_autocmds("FileType", { group = "nvim.lsp.enable", buffer = buffer })
  end
end

---@param filetype string
function M.define_colours(filetype)
  for modifier, group in pairs(COLOURS) do
    local name = ("@lsp.mod.%s.%s"):format(modifier, filetype)
    vim.api.nvim_set_hl(0, name, { link = group, default = true })
  end
end

return M
