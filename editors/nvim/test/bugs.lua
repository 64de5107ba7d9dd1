-- A BUGS model in Neovim. Run: STAN_LS=… nvim --headless --clean -n -l test/bugs.lua

package.path = vim.fn.fnamemodify(arg[0], ":p:h") .. "/?.lua;" .. package.path
local support = require("support")
local test, open, sees, equal = support.test, support.open, support.sees, support.equal

local COIN = [[
model {
  heads ~ dbin(p.2, N) # tosses
  p.2 ~ dbeta(1, 1.0) T(0, )
}]]

--- The posterior is beta(3, 9).
---@param name string
local function sees_posterior(name)
  local mean = tonumber(sees(support.other_windows, "\n" .. vim.pesc(name) .. "%s+(%S+)"))
  assert(math.abs(mean - 0.25) < 0.02, support.other_windows())
end

support.load_plugin()
vim.fn.writefile({ "list(N = 10, heads = 2)" }, "coin.data.R")

test("colours and comments", function()
  open("coin.bug", COIN)
  equal(vim.bo.commentstring, "# %s")
  for text, group in pairs({
    model = "bugsBlock",
    dbin = "bugsFunction",
    ["T("] = "bugsTruncation",
    ["1.0"] = "bugsNumber",
    ["2,"] = "",
    tosses = "bugsComment",
  }) do
    support.go_to(text)
    equal(vim.fn.synIDattr(vim.fn.synID(vim.fn.line("."), vim.fn.col("."), 1), "name"), group)
  end
end)

test("a mistake is marked as it is typed", function()
  vim.fn.setline(2, "  heads ~ dbni(p.2, N)")
  sees(support.diagnostics, "^2: [^\n]*dbni")
  vim.cmd("silent edit!")
end)

test("the model runs, and so does its conversion", function()
  open("coin.bug")
  vim.cmd("StanRun seed=1")
  sees_posterior("p.2")
  open("coin.bug")
  vim.cmd("StanConvert")
  sees(vim.fn.bufname, "coin_converted%.stan$")
  open("coin_converted.stan")
  vim.cmd("StanRun seed=1")
  sees_posterior("p_2")
end)

support.finish()
