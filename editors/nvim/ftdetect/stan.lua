-- Recognises Stan files.

vim.filetype.add({ extension = { stan = "stan", stanfunctions = "stan" } })
