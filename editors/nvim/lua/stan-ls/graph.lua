-- Shows a model's graph: a picture in the system's viewer, or its source in a split.

local Split = require("stan-ls.split")
local live = require("stan-ls.live")
local server = require("stan-ls.server")

local M = {}

--- The file is written again at each change, for a viewer that reloads it.
---@param svg string
---@return string path
---@return stan_ls.View
local function picture(svg)
  local path = vim.fn.tempname() .. ".svg"
  local mark = '<text x="4" y="14" fill="#c00" font-weight="bold">Out of date</text></svg>'
  return path,
    {
      update = function(update)
        svg = update.graph
      end,
      mark = function(warning)
        vim.fn.writefile(Split.lines(warning and svg:gsub("</svg>%s*$", mark) or svg), path)
      end,
    }
end

---@param model stan_ls.Model
---@param format string
function M.show(model, format)
  server.execute(model, "stan.showGraph", { format = format }, function(reply)
    if format == "svg" then
      local path, view = picture(reply.graph)
      live.follow("picture", format, reply.model, view)
      -- Over SSH there may be no viewer, and the path is then all that the user has.
      vim.notify("The graph is in " .. path)
      vim.ui.open(path)
    else
      local split = Split.of("graph", model, format)
      split:write(0, -1, Split.lines(reply.graph))
      split:show()
      live.follow(
        "graph",
        format,
        reply.model,
        split:view(function(update)
          return Split.lines(update.graph)
        end)
      )
    end
  end)
end

return M
