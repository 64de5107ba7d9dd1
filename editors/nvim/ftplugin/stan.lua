-- Comments, `gq` and Stan's customary indentation.

if vim.b.did_ftplugin then
  return
end
vim.b.did_ftplugin = 1

vim.bo.commentstring = "// %s"
vim.bo.comments = "s1:/*,mb:*,ex:*/,://"
vim.bo.expandtab = true
vim.bo.formatexpr = "v:lua.require'stan-ls.format'.expression()"
vim.bo.shiftwidth = 2
vim.bo.softtabstop = 2

vim.b.undo_ftplugin =
  "setlocal commentstring< comments< expandtab< formatexpr< shiftwidth< softtabstop<"
