-- Read-only text in a window below the model.

local LEAST_HEIGHT = 3

---@class stan_ls.Split
---@field buffer integer
---@field warning? string
local Split = {}
Split.__index = Split

---@type table<string, stan_ls.Split>
local splits = {}

--- The split of this name, which is made where there is none.
---@param name string
---@param model stan_ls.Model Commands given in the split act on it
---@param filetype string
---@return stan_ls.Split
function Split.of(name, model, filetype)
  local split = splits[name]
  if not (split and vim.api.nvim_buf_is_loaded(split.buffer)) then
    if split and vim.api.nvim_buf_is_valid(split.buffer) then
      vim.api.nvim_buf_delete(split.buffer, { force = true })
    end
    split = setmetatable({ buffer = vim.api.nvim_create_buf(false, true) }, Split)
    splits[name] = split
    vim.api.nvim_buf_set_name(split.buffer, "stan://" .. name)
    vim.bo[split.buffer].undolevels = -1
    vim.api.nvim_create_autocmd("BufWinEnter", {
      buffer = split.buffer,
      callback = function()
        split:mark(split.warning)
      end,
    })
    vim.keymap.set("n", "q", "<Cmd>close<CR>", { buffer = split.buffer, nowait = true })
  end
  vim.b[split.buffer].stan_ls_model = model.buffer
  vim.bo[split.buffer].filetype = filetype
  return split
end

--- Replaces lines, counted as by `nvim_buf_set_lines`.
---@param first integer
---@param last integer
---@param lines string[]
function Split:write(first, last, lines)
  if vim.api.nvim_buf_is_loaded(self.buffer) then
    vim.bo[self.buffer].modifiable = true
    vim.api.nvim_buf_set_lines(self.buffer, first, last, false, lines)
    vim.bo[self.buffer].modifiable = false
  end
end

--- Puts a warning above the text, where scrolling does not hide it, or takes it away.
---@param warning string?
function Split:mark(warning)
  self.warning = warning
  local bar = warning and "%#WarningMsg#" .. vim.fn.strtrans(warning):gsub("%%", "%%%%") .. "%<"
    or ""
  for _, window in ipairs(vim.fn.win_findbuf(self.buffer)) do
    vim.wo[window][0].winbar = bar
  end
end

---@param lines_of fun(update: table): string[]
---@return stan_ls.View
function Split:view(lines_of)
  return {
    mark = function(warning)
      self:mark(warning)
    end,
    update = function(update)
      self:write(0, -1, lines_of(update))
    end,
  }
end

--- Shows the top of the text, in at most half the screen. The cursor stays where it is.
---@param wraps? boolean Whether long lines wrap, as suits messages but not a table
function Split:show(wraps)
  local window = vim.fn.bufwinid(self.buffer)
  if window == -1 then
    window = vim.api.nvim_open_win(self.buffer, false, { split = "below", win = -1 })
    local options = vim.wo[window][0]
    options.number = false
    options.relativenumber = false
    options.spell = false
    options.signcolumn = "no"
  end
  vim.wo[window][0].wrap = wraps == true
  if #vim.api.nvim_tabpage_list_wins(0) > 1 then
    local wanted = math.max(vim.api.nvim_win_text_height(window, {}).all, LEAST_HEIGHT)
    vim.api.nvim_win_set_height(window, math.min(wanted, math.floor(vim.o.lines / 2)))
  end
  vim.api.nvim_win_set_cursor(window, { 1, 0 })
end

--- The lines of a text, without an empty one for its last newline.
---@param text string
---@return string[]
function Split.lines(text)
  return vim.split((text:gsub("\n$", "")), "\n", { plain = true })
end

return Split
