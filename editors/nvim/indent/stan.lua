-- Indents as C, with no labels and with arguments aligned after their bracket.

if vim.b.did_indent then
  return
end
vim.b.did_indent = 1

vim.bo.cindent = true
vim.bo.cinoptions = "(0,Ws,L0,#1"
vim.bo.cinkeys = "0{,0},0),0],!^F,o,O,e"

vim.b.undo_indent = "setlocal cindent< cinoptions< cinkeys<"
