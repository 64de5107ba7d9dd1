-- `gq`. Left to Neovim, it would fill the code into paragraphs, as it does prose.

local M = {}

local DONE, LEAVE_TO_NEOVIM = 0, 1

---@param line string
---@return boolean
local function is_comment(line)
  return line:find("^%s*/?[/*]") ~= nil or vim.trim(line) == ""
end

--- A 'formatexpr' that wraps comments as usual, and otherwise has the server format the file.
---@return integer
function M.expression()
  local is_typing = vim.fn.mode():find("^[iR]")
  local lines = vim.api.nvim_buf_get_lines(0, vim.v.lnum - 1, vim.v.lnum - 1 + vim.v.count, false)
  if is_typing or vim.iter(lines):all(is_comment) then
    return LEAVE_TO_NEOVIM
  end
  vim.lsp.buf.format({ name = "stan-ls" })
  return DONE
end

return M
