-- Opens the examples in this Neovim, with the real server, and waits for what a user would see.

local M = {}

local TIMEOUT_MS = 30000
local plugin = vim.fn.fnamemodify(arg[0], ":p:h:h")

M.folder = vim.fn.tempname()
M.executable = assert(vim.env.STAN_LS, "set STAN_LS to the path of the stan-ls executable")

---@type string[]
M.notifications = {}

function M.load_plugin()
  vim.fn.mkdir(M.folder)
  for _, example in ipairs(vim.fn.glob(plugin .. "/../../examples/*", false, true)) do
    vim.uv.fs_copyfile(example, M.folder .. "/" .. vim.fs.basename(example))
  end
  vim.fn.chdir(M.folder)
  vim.opt.runtimepath:prepend(plugin)
  vim.cmd("filetype plugin indent on")
  vim.cmd("syntax on")
  -- A terminal may be redrawn while any request is pending.
  vim.api.nvim_create_autocmd("LspRequest", { command = "redraw" })
  vim.cmd("runtime! ftdetect/stan.lua plugin/stan-ls*.lua")
  -- However busy the machine, every run is quick.
  local settings = { stan = { liveSeconds = 1000 } }
  vim.lsp.config("stan-ls", { cmd = { M.executable, "--stdio" }, settings = settings })
  M.replace(vim, "notify", function(message)
    table.insert(M.notifications, message)
  end)
end

--- Stands in for a part of Neovim that would need a person or a screen.
---@param owner table
---@param name string
---@param stand_in function
function M.replace(owner, name, stand_in)
  owner[name] = stand_in
end

--- Waits until the text that `read` gives has a pattern, and returns its first capture.
---@param read fun(): string
---@param pattern string
---@return string
function M.sees(read, pattern)
  local found
  vim.wait(TIMEOUT_MS, function()
    found = read():match(pattern)
    return found ~= nil
  end, 20)
  return found or error(("never saw %q in:\n%s"):format(pattern, read()), 2)
end

---@param actual any
---@param expected any
function M.equal(actual, expected)
  if not vim.deep_equal(actual, expected) then
    error(("expected %s, got %s"):format(vim.inspect(expected), vim.inspect(actual)), 2)
  end
end

--- Opens a file in the only window, after writing it where `text` is given.
---@param name string
---@param text? string
function M.open(name, text)
  if text then
    vim.fn.writefile(vim.split(text, "\n"), name)
  end
  vim.cmd("silent! only")
  vim.cmd("silent edit! " .. vim.fn.fnameescape(name))
  M.sees(function()
    return tostring(#vim.lsp.get_clients({ bufnr = 0 }))
  end, "1")
end

--- Puts the cursor on the first place that has this text.
---@param text string
function M.go_to(text)
  vim.fn.cursor(1, 1)
  assert(vim.fn.search("\\V" .. text, "c") > 0, text)
end

--- The text of all windows but the current one.
---@return string
function M.other_windows()
  local lines = {}
  for _, window in ipairs(vim.api.nvim_list_wins()) do
    if window ~= vim.api.nvim_get_current_win() then
      vim.list_extend(
        lines,
        vim.api.nvim_buf_get_lines(vim.api.nvim_win_get_buf(window), 0, -1, true)
      )
    end
  end
  return table.concat(lines, "\n")
end

---@return string
function M.diagnostics()
  return vim
    .iter(vim.diagnostic.get(0))
    :map(function(diagnostic)
      return ("%d: %s"):format(diagnostic.lnum + 1, diagnostic.message)
    end)
    :join("\n")
end

--- What is drawn, with the inlay hints.
---@return string
function M.screen()
  vim.cmd.redraw()
  local cells = {}
  for row = 1, vim.o.lines do
    for column = 1, vim.o.columns do
      table.insert(cells, vim.fn.screenstring(row, column))
    end
    table.insert(cells, "\n")
  end
  return table.concat(cells)
end

---@return string
function M.notified()
  return table.concat(M.notifications, "\n")
end

local failures = 0

---@param name string
---@param body fun()
function M.test(name, body)
  M.notifications = {}
  local passed, failure = pcall(body)
  io.write(passed and "ok      " or "FAILED  ", name, "\n")
  if not passed then
    failures = failures + 1
    io.write(tostring(failure), "\n", M.notified(), "\n")
  end
end

function M.finish()
  vim.cmd.cquit({ count = math.min(failures, 1), bang = true })
end

return M
