-- How Neovim starts the server. `vim.lsp.config("stan-ls", { … })` overrides any of it.

---@type vim.lsp.Config
return {
  cmd = { "stan-ls", "--stdio" },
  filetypes = { "stan", "bugs", unpack(require("stan-ls.hosts").FILETYPES) },
  root_dir = function(buffer, attach)
    if require("stan-ls.hosts").has_stan(buffer) then
      -- Without a folder, the markers decide.
      attach(nil)
    end
  end,
  root_markers = { "stan-ls.toml", ".git" },
  init_options = { showsResults = true },
  before_init = function(params)
    local stored = { chosenData = require("stan-ls.data").stored() }
    local options = params.initializationOptions --[[@as table?]]
    params.initializationOptions = vim.tbl_extend("force", options or {}, stored)
  end,
  on_exit = vim.schedule_wrap(function()
    require("stan-ls.live").lose_track()
  end),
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
    ["stan/data"] = function(_, told)
      require("stan-ls.data").show(told)
    end,
    ["stan/dataChosen"] = function(_, choice)
      require("stan-ls.data").store(choice)
    end,
    ["stan/results"] = function(_, news)
      require("stan-ls.live").receive(news)
    end,
    ["stan/print"] = function(_, printed)
      require("stan-ls.run").print(printed.text)
    end,
  },
}
