-- Turns on the server and inlay hints, and defines the commands.

if vim.g.loaded_stan_ls then
  return
end
vim.g.loaded_stan_ls = true

if vim.fn.has("nvim-0.11") == 0 then
  vim.notify("stan-ls needs Neovim 0.11 or later.", vim.log.levels.ERROR)
  return
end

vim.lsp.enable("stan-ls")

local group = vim.api.nvim_create_augroup("stan-ls", {})

vim.api.nvim_create_autocmd({ "InsertLeave", "TextChanged", "BufWritePost" }, {
  group = group,
  callback = function(event)
    require("stan-ls.hosts").look_again(event.buf)
  end,
})

vim.api.nvim_create_autocmd("LspAttach", {
  group = group,
  callback = function(event)
    local client = vim.lsp.get_client_by_id(event.data.client_id)
    if not client or client.name ~= "stan-ls" then
      return
    end
    require("stan-ls.hosts").define_colours(vim.bo[event.buf].filetype)
    if vim.g.stan_ls_inlay_hints ~= false then
      vim.lsp.inlay_hint.enable(true, { bufnr = event.buf })
    end
  end,
})

vim.api.nvim_create_user_command("StanRun", function(command)
  local options, mistake = require("stan-ls.options").parse(command.fargs)
  if options then
    require("stan-ls").run(options)
  else
    require("stan-ls.server").complain(mistake)
  end
end, {
  desc = "Sample from the model and show the table",
  nargs = "*",
  complete = function(typed)
    return require("stan-ls.options").complete(typed)
  end,
})

vim.api.nvim_create_user_command("StanCancel", function()
  require("stan-ls").cancel()
end, { desc = "Cancel the run" })

vim.api.nvim_create_user_command(
  "StanData",
  function(command)
    if command.bang then
      require("stan-ls").data(false)
    else
      require("stan-ls").data(command.fargs[1] and command.fargs)
    end
  end,
  { desc = "Show or choose the model's data files", nargs = "*", bang = true, complete = "file" }
)

vim.api.nvim_create_user_command("StanConvert", function()
  require("stan-ls").convert()
end, { desc = "Write the BUGS model as Stan" })

vim.api.nvim_create_user_command("StanGraph", function(command)
  require("stan-ls").graph(command.fargs[1])
end, {
  desc = "Show the model's graph",
  nargs = "?",
  complete = function(typed)
    return vim.tbl_filter(function(format)
      return vim.startswith(format, typed)
    end, { "svg", "dot", "mermaid" })
  end,
})
