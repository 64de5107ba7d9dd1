-- Recognises Stan and BUGS files.

vim.filetype.add({ extension = { stan = "stan", stanfunctions = "stan" } })
vim.filetype.add({ extension = { bug = "bugs", bugs = "bugs", jags = "bugs" } })
