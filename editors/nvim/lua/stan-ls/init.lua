-- What the commands do, for use from Lua. See `:help stan-ls-lua`.

local server = require("stan-ls.server")

local M = {}

---@param options? stan_ls.RunOptions
---@param buffer? integer
function M.run(options, buffer)
  local model = server.model(buffer)
  if model then
    require("stan-ls.run").start(model, options or {})
  end
end

function M.cancel()
  require("stan-ls.run").cancel()
end

--- Says which data files are in use, after changing them where paths are given.
---@param paths? string|string[]|false `false` goes back to the usual files
---@param buffer? integer
function M.data(paths, buffer)
  local model = server.model(buffer)
  if not model then
    return
  end
  local fields = {}
  if paths then
    local list = type(paths) == "table" and paths or { paths }
    fields.data = vim.tbl_map(require("stan-ls.options").absolute, list)
  elseif paths == false then
    fields.data = vim.NIL
  end
  server.execute(model, "stan.setData", fields, function(reply)
    local names = vim.tbl_map(function(file)
      return vim.fn.fnamemodify(file, ":~:.")
    end, reply.files)
    if #names > 0 then
      vim.notify(("%s uses %s"):format(model.name, table.concat(names, ", ")))
    else
      vim.notify(model.name .. " has no data file.")
    end
  end)
end

---@param format? "svg"|"dot"|"mermaid"
---@param buffer? integer
function M.graph(format, buffer)
  local model = server.model(buffer)
  if model then
    require("stan-ls.graph").show(model, format or "svg")
  end
end

--- Writes a BUGS model and its data as Stan, and opens the program.
---@param buffer? integer
function M.convert(buffer)
  local model = server.model(buffer)
  if model then
    server.execute(model, "stan.convertToStan", {}, function() end)
  end
end

return M
