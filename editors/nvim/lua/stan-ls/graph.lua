-- Shows a model's graph: a picture in the system's viewer, or its source in a split.

local Split = require("stan-ls.split")
local server = require("stan-ls.server")

local M = {}

---@param lines string[]
local function open_picture(lines)
  local path = vim.fn.tempname() .. ".svg"
  vim.fn.writefile(lines, path)
  -- Over SSH there may be no viewer, and the path is then all that the user has.
  vim.notify("The graph is in " .. path)
  vim.ui.open(path)
end

---@param model stan_ls.Model
---@param format string
function M.show(model, format)
  server.execute(model, "stan.showGraph", { format = format }, function(reply)
    local lines = Split.lines(reply.graph)
    if format == "svg" then
      open_picture(lines)
    else
      local split = Split.of("graph", model, format)
      split:write(0, -1, lines)
      split:show()
    end
  end)
end

return M
