-- How Neovim starts the server. `vim.lsp.config("stan-ls", { … })` overrides any of it.

---@type vim.lsp.Config
return {
  cmd = { "stan-ls", "--stdio" },
  filetypes = { "stan" },
  root_markers = { "stan-ls.toml", ".git" },
  init_options = { showsResults = true },
  -- Neovim would drop the replies to these commands, which code actions carry.
  commands = {
    ["stan.runModel"] = function(_, context)
      require("stan-ls").run({}, context.bufnr)
    end,
    ["stan.showGraph"] = function(_, context)
      require("stan-ls").graph("svg", context.bufnr)
    end,
  },
  handlers = {
    ["workspace/inlayHint/refresh"] = function(_, _, context)
      require("stan-ls.hints").refresh(context.client_id)
      return vim.NIL
    end,
    ["stan/print"] = function(_, printed)
      require("stan-ls.run").print(printed.text)
    end,
  },
}
