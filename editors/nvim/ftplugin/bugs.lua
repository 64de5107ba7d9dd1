-- Comments, and names with dots in them.

if vim.b.did_ftplugin then
  return
end
vim.b.did_ftplugin = 1

vim.bo.commentstring = "# %s"
vim.bo.comments = "s1:/*,mb:*,ex:*/,:#"
vim.opt_local.iskeyword:append(".")

vim.b.undo_ftplugin = "setlocal commentstring< comments< iskeyword<"
