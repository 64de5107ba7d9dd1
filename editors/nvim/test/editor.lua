-- Uses the plugin as a person would. Run: STAN_LS=… nvim --headless --clean -n -l test/editor.lua

package.path = vim.fn.fnamemodify(arg[0], ":p:h") .. "/?.lua;" .. package.path
local support = require("support")
local test, open, sees, equal = support.test, support.open, support.sees, support.equal
local other_windows = support.other_windows

local COIN = [[
data {
  int N;
  int heads;
}
transformed data {
  print("tosses: ", N);
}
parameters {
  real<lower=0, upper=1> p;
}
model {
  heads ~ binomial(N, p);
}]]

--- Under a flat prior the posterior is beta(heads + 1, N - heads + 1).
---@param heads integer
---@param tosses integer
local function sees_coin_posterior(heads, tosses)
  local mean = tonumber(sees(other_windows, "\np%s+(%S+)"))
  assert(math.abs(mean - (heads + 1) / (tosses + 2)) < 0.02, other_windows())
end

support.load_plugin()
vim.fn.writefile({ '{"N": 10, "heads": 2}' }, "coin.data.json")
vim.fn.writefile({ '{"N": 20, "heads": 18}' }, "other tosses.json")

test("file types, comments and indentation", function()
  equal(vim.filetype.match({ filename = "shared.stanfunctions" }), "stan")
  open("hierarchical.stan")
  equal(vim.bo.commentstring, "// %s")
  local written = vim.fn.getline(1, "$")
  vim.cmd("silent %left")
  vim.cmd("silent normal! gg=G")
  equal(vim.fn.getline(1, "$"), written)
  vim.cmd("silent edit!")
end)

test("gq formats code, and wraps only comments", function()
  open("untidy.stan", "// one\n// two\nparameters {\nreal x; // scale\nreal y;\n}")
  vim.cmd("silent normal! gggqj")
  equal(vim.fn.getline(1), "// one two")
  vim.cmd("silent normal! gggqG")
  equal(vim.fn.getline(2, "$"), { "parameters {", "  real x; // scale", "  real y;", "}" })
  vim.cmd("silent edit!")
end)

test("highlighting", function()
  open(
    "colours.stan",
    [[
#include parts.stan
model { /* real
  */ simplex[3] x2; real<lower=1.5e-3> y; // if
  y ~ normal(x2', 1) T[0, ];
  print("for");
}]]
  )
  for text, group in pairs({
    ["#include"] = "stanInclude",
    parts = "stanPath",
    model = "stanBlock",
    real = "stanComment",
    simplex = "stanType",
    ["2;"] = "",
    lower = "stanBound",
    ["-3"] = "stanNumber",
    ["if"] = "stanComment",
    normal = "stanFunction",
    ["T["] = "stanStatement",
    ["for"] = "stanString",
  }) do
    support.go_to(text)
    local found = vim.fn.synID(vim.fn.line("."), vim.fn.col("."), 1)
    equal({ text, vim.fn.synIDattr(found, "name") }, { text, group })
  end
end)

test("a size hint and a hover", function()
  open("regression.stan")
  sees(support.screen, "matrix%[N=%d+, K=2%]")
  support.go_to("X * beta")
  vim.lsp.buf.hover()
  sees(other_windows, "matrix%[N")
end)

test("a diagnostic while typing, which stops a run", function()
  open("regression.stan")
  vim.cmd([[silent %substitute/X \* beta/X * betta/]])
  sees(support.diagnostics, "17: [^\n]*betta")
  vim.cmd.StanRun()
  sees(other_windows, "betta")
  vim.cmd("silent edit!")
end)

test(":StanRun shows the table, and the posterior as hints", function()
  open("regression.stan")
  vim.cmd.normal("gg")
  vim.cmd("StanRun chains=2 seed=1 output-dir=draws report=fit.html")
  sees(other_windows, "mean.*r_hat.*\nbeta%[2%].*\nsigma.*2 chains")
  equal(vim.bo.filetype, "stan")
  sees(support.screen, "real alpha;[^\n]*22%.2")
  equal(#vim.fn.glob("draws/regression_*.csv", false, true), 2)
  assert(vim.fn.getfsize("fit.html") > 0, "there is no report")
end)

test("the code action runs the model and shows what it prints", function()
  open("coin.stan", COIN)
  support.go_to("model")
  vim.lsp.buf.code_action({
    apply = true,
    filter = function(action)
      return vim.startswith(action.title, "Run")
    end,
  })
  sees_coin_posterior(2, 10)
  sees(other_windows, "Printed by the model:\ntosses: 10")
end)

test("warnings are announced, and a report that cannot be written loses no table", function()
  open("flat.stan", "parameters {\n  real x;\n}")
  vim.cmd("StanRun chains=2 draws=100 seed=1 report=flat.stan/fit.html")
  sees(other_windows, "^error: cannot write.*mean.*\nx ")
  sees(support.notified, "Warnings follow the table: runaway%-chains")
end)

test(":StanData changes the data, also from the results", function()
  open("coin.stan")
  vim.cmd("StanData other\\ tosses.json")
  sees(support.notified, "coin.stan uses other tosses.json")
  vim.cmd.StanRun()
  sees_coin_posterior(18, 20)
  vim.cmd("wincmd j | StanData!")
  sees(support.notified, "coin.stan uses coin.data.json")
  vim.cmd.normal("q")
  equal(#vim.api.nvim_list_wins(), 1)
end)

test("hints, the table and the graph follow a prior, or are marked as out of date", function()
  open("live.stan", (COIN:gsub("model {", "model {\n  p ~ beta(1, 1);")))
  vim.cmd("StanRun data=coin.data.json")
  sees(support.screen, "p ≈ 0%.2[456]")
  local picture = ""
  support.replace(vim.ui, "open", function(path)
    picture = path
  end)
  local function drawn()
    return picture == "" and "" or table.concat(vim.fn.readfile(picture))
  end
  vim.cmd.StanGraph()
  sees(drawn, "beta%(1, 1%)")
  -- The posterior goes from beta(3, 9) to beta(51, 9).
  vim.cmd("silent %substitute/beta(1/beta(49/")
  sees(support.screen, "p ≈ 0%.8[45]%d? %b[], was 0%.2")
  sees(other_windows, "Moved since your last run:\n  p: 0%.2[^\n]*→ 0%.8.*\np%s+0%.8")
  sees(drawn, "beta%(49, 1%)")
  assert(not support.screen():lower():find("out of date"), support.screen())

  vim.cmd("silent %substitute/beta(49/beta(nope/")
  sees(support.screen, "out of date: p ≈ 0%.8.*Out of date: the model has errors")
  sees(drawn, "Out of date")
  vim.cmd("silent edit!")
end)

test("a table gives the data block, its levels, and marks in its own buffer", function()
  vim.fn.writefile({ "site,mass", "Skye,2.5", "Ross,-3.5" }, "birds.csv")
  vim.fn.writefile({ "site,area", "Ross,0.5", "Skye,1.5" }, "birds-sites.csv")
  open("birds.stan", "data {\n}")
  equal(vim.fn.getcompletion("StanData coin.data.json birds.c", "cmdline"), { "birds.csv" })
  vim.cmd("StanData birds.csv birds-sites.csv")
  sees(support.notified, "birds.stan uses birds.csv, birds%-sites.csv")
  support.go_to("data")
  vim.lsp.buf.code_action({ apply = true })
  sees(support.screen, "J_site = 2 %(Ross, Skye%).*vector%[J_site=2%] area")
  vim.cmd([[silent %substitute/vector\[N\]/vector<lower=0>[N]/ | silent write]])
  vim.cmd("silent split birds.csv")
  sees(support.diagnostics, "3: [^\n]*mass")
  vim.cmd.close()
end)

test("progress, and :StanCancel ends the run's process", function()
  open("regression.stan")
  local server = vim.api.nvim_get_proc_children(vim.fn.getpid())
  local function runs()
    local children = vim.iter(server):map(function(process)
      return vim.fn.systemlist({ "pgrep", "-P", tostring(process) })
    end)
    return tostring(#children:flatten():totable())
  end
  vim.cmd("StanRun chains=1 warmup=100000000")
  sees(other_windows, "Running regression.stan: Warming up, %d+%%")
  sees(runs, "^1$")
  vim.cmd.StanCancel()
  sees(other_windows, "^The run was cancelled.$")
  sees(runs, "^0$")
end)

test("the mode and the approximations have commands", function()
  open("coin.stan", "parameters { real<lower=0, upper=1> p; }\nmodel { 7 ~ binomial(10, p); }")
  vim.cmd("StanOptimize seed=1")
  sees(other_windows, "\np +0%.700000")
  vim.cmd("StanOptimize jacobian")
  sees(other_windows, "\np +0%.666667")
  equal(vim.fn.getcompletion("StanApproximate la", "cmdline"), { "laplace" })
  vim.cmd("StanApproximate laplace seed=1")
  sees(other_windows, "from a Laplace approximation.*Pareto k")
end)

test("the verdict follows a run, and the prior, assessing and comparing have commands", function()
  local narrow = "data { vector[12] y; } parameters { real mu; }\n"
    .. "model { mu ~ normal(5, 2);\n y ~ normal(mu, 1); }"
  vim.fn.writefile({ '{"y": [-6, 1, 5, -2, 9, -3, 0, 7, -9, 2, -1, -3]}' }, "narrow.data.json")
  vim.fn.writefile(vim.split((narrow:gsub("mu, 1", "mu, 5")), "\n"), "wide one.stan")
  open("narrow.stan", narrow)
  vim.cmd("StanRun seed=1 report=narrow.html")
  sees(other_windows, "\nmu .*The model does not reproduce `y`")
  sees(support.diagnostics, "3: [^\n]*does not reproduce")
  vim.cmd("StanPrior seed=1")
  sees(other_windows, "\nmu +[45]%.%d+ .*from the prior")
  vim.cmd("StanAssess seed=1")
  sees(other_windows, "^The model does not reproduce.*90%% of replicates")
  equal(vim.fn.getcompletion("StanCompare wid", "cmdline"), { "wide\\ one.stan" })
  vim.cmd("StanCompare wide\\ one.stan seed=1")
  sees(other_windows, "elpd_diff.*\nwide one.stan +0%.0.*\nnarrow.stan +%-%d+")
end)

test("wrong arguments are explained", function()
  open("regression.stan")
  vim.cmd("StanRun iter=5")
  sees(support.notified, "`iter=5` is not name=value.*draws")
  vim.cmd("StanRun draws=many")
  sees(support.notified, "`draws` needs a number")
  vim.cmd("StanRun draws=2.5")
  sees(support.notified, "`draws` needs a whole number from 1")
  vim.cmd("StanRun data=absent.json")
  sees(other_windows, "error: .*absent.json")
  equal(vim.fn.getcompletion("StanRun d", "cmdline"), { "data=", "draws=" })
  equal(vim.fn.getcompletion("StanRun data=coin.d", "cmdline"), { "data=coin.data.json" })
end)

test(":StanGraph", function()
  open("regression.stan")
  vim.cmd("StanGraph dot")
  sees(other_windows, "digraph.*height")
  local picture = ""
  support.replace(vim.ui, "open", function(path)
    picture = table.concat(vim.fn.readfile(path))
  end)
  vim.cmd.StanGraph()
  sees(function()
    return picture
  end, "<svg.*sigma")
end)

test("a server that stops ends the run", function()
  open("regression.stan")
  vim.cmd("StanRun chains=1 warmup=100000000")
  sees(other_windows, "Warming up")
  vim.lsp.get_clients({ bufnr = 0 })[1]:stop(true)
  sees(other_windows, "^error: ")
end)

test("runs still start after an upgrade replaces the executable", function()
  sees(function()
    return tostring(#vim.lsp.get_clients())
  end, "^0$")
  local upgraded = support.folder .. "/stan-ls"
  vim.uv.fs_copyfile(support.executable, upgraded)
  vim.lsp.config("stan-ls", { cmd = { upgraded, "--stdio" } })
  open("upgraded.stan", COIN)
  os.remove(upgraded)
  vim.uv.fs_copyfile(support.executable, upgraded)
  vim.cmd.StanRun("data=coin.data.json")
  sees_coin_posterior(2, 10)
end)

test("the chosen data is named, outlasts the server, and follows a new name", function()
  local function data()
    return vim.b.stan_ls_data or ""
  end
  open("first.stan", COIN)
  vim.cmd("StanData coin.data.json")
  sees(data, "^coin.data.json$")
  vim.cmd("silent saveas second.stan | silent write")
  sees(function()
    return vim.inspect(require("stan-ls.data").stored())
  end, "second%.stan")
  vim.lsp.get_clients({ name = "stan-ls" })[1]:stop(true)
  sees(function()
    return tostring(#vim.lsp.get_clients())
  end, "^0$")
  vim.b.stan_ls_data = nil
  open("second.stan")
  sees(data, "^coin.data.json$")
end)

test(":checkhealth finds the executable, or says that it cannot", function()
  local function health()
    return table.concat(vim.api.nvim_buf_get_lines(0, 0, -1, true), "\n")
  end
  vim.cmd("silent checkhealth stan-ls")
  sees(health, "OK stan%-ls %d+%.%d+")
  vim.lsp.config("stan-ls", { cmd = { "no-such-stan-ls" } })
  vim.cmd("silent checkhealth stan-ls")
  sees(health, "ERROR `no%-such%-stan%-ls` was not found")
  vim.lsp.config("stan-ls", { cmd = { support.executable, "--stdio" } })
end)

test("a chunk of a Quarto file is coloured, mended and run, and follows its prior", function()
  local broken = COIN:gsub("heads ~", "haeds ~")
  local post =
    "# Coins\n```{stan}\nparameters { real z; }\n```\n\n```{stan coin}\n%s\n```\nThe end."
  vim.fn.writefile({ "# Coins" }, "post.qmd")
  vim.cmd("silent! only | silent edit! post.qmd")
  equal(vim.lsp.get_clients({ bufnr = 0 }), {})
  vim.api.nvim_buf_set_lines(0, 0, -1, true, vim.split(post:format(broken), "\n"))
  vim.api.nvim_exec_autocmds("TextChanged", { buffer = 0 })
  sees(support.diagnostics, "18: [^\n]*`haeds`")
  sees(function()
    return vim.inspect(vim.lsp.semantic_tokens.get_at_pos(0, 6, 0))
  end, "keyword")
  support.go_to("haeds")
  vim.lsp.buf.code_action({
    apply = true,
    filter = function(action)
      return action.kind == "quickfix"
    end,
  })
  sees(vim.api.nvim_get_current_line, "heads ~")
  equal(vim.fn.getline(1, "$"), vim.split(post:format(COIN), "\n"))
  vim.cmd("StanData coin.data.json")
  vim.cmd("StanRun seed=1")
  sees_coin_posterior(2, 10)
  sees(support.screen, "upper=1> p[^\n]*0%.2")
  -- The posterior goes from beta(3, 9) to beta(51, 9).
  support.go_to("heads ~")
  vim.cmd.normal("Op ~ beta(49, 1);")
  sees(support.screen, "p ≈ 0%.8[45]%d? %b[], was 0%.2")
  vim.cmd("silent edit!")
end)

test("the help covers every command", function()
  vim.fn.mkdir("doc")
  local help = vim.api.nvim_get_runtime_file("doc/stan-ls.txt", false)[1]
  vim.uv.fs_copyfile(help, "doc/stan-ls.txt")
  vim.cmd.helptags("doc")
  local tags = table.concat(vim.fn.readfile("doc/tags"), "\n")
  local commands = vim.fn.getcompletion("Stan", "command")
  assert(#commands >= 7, vim.inspect(commands))
  for _, command in ipairs(commands) do
    assert(tags:find(":" .. command .. "\t", 1, true), command)
  end
end)

support.finish()
