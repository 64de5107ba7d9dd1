-- The commands for the other kinds of run than a fit.

if vim.g.loaded_stan_ls_workflow or vim.fn.has("nvim-0.11") == 0 then
  return
end
vim.g.loaded_stan_ls_workflow = true

local COMMANDS = {
  StanPrior = { kind = "prior", desc = "Draw from the prior, and predict from it" },
  StanAssess = { kind = "assess", desc = "Fit the model, and check it against its data" },
  StanCompare = { kind = "compare", desc = "Rank the model and others by cross-validation" },
  StanOptimize = { kind = "optimize", desc = "Find the mode" },
  StanApproximate = { kind = "approximate", desc = "Draw from an approximation" },
}

for name, command in pairs(COMMANDS) do
  vim.api.nvim_create_user_command(name, function(call)
    require("stan-ls.workflow").start(command.kind, call.fargs)
  end, {
    desc = command.desc,
    nargs = command.kind == "compare" and "+" or "*",
    complete = function(typed)
      return require("stan-ls.workflow").complete(command.kind, typed)
    end,
  })
end
