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

--- Says which data file is in use, after changing it where a path is given.
---@param path? string|false `false` goes back to the usual file
---@param buffer? integer
function M.data(path, buffer)
  local model = server.model(buffer)
  if not model then
    return
  end
  local fields = {}
  if path ~= nil then
    fields.data = path and require("stan-ls.options").absolute(path) or vim.NIL
  end
  server.execute(model, "stan.setData", fields, function(reply)
    if type(reply.data) == "string" then
      vim.notify(("%s uses %s"):format(model.name, vim.fn.fnamemodify(reply.data, ":~:.")))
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

return M
