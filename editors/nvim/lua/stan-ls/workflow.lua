-- Runs of other kinds than a fit, and the verdict that follows a fit.

local Split = require("stan-ls.split")
local options = require("stan-ls.options")
local server = require("stan-ls.server")

local M = {}

--- For a kind of run, the words that it takes and the fields that each stands for.
local WORDS = {
  optimize = { jacobian = { jacobian = true } },
  approximate = {
    pathfinder = { method = "pathfinder" },
    laplace = { method = "laplace" },
    meanfield = { method = "meanfield" },
    fullrank = { method = "fullrank" },
  },
}

--- In a comparison, the words that are not `name=value` are the other models.
---@param kind string
---@param words string[]
function M.start(kind, words)
  local settings, against, chosen = {}, {}, {}
  for _, word in ipairs(words) do
    if vim.tbl_get(WORDS, kind, word) then
      chosen = WORDS[kind][word]
    elseif kind == "compare" and not word:find("^[%l-]+=") then
      table.insert(against, options.absolute(word))
    else
      table.insert(settings, word)
    end
  end
  local fields, mistake = options.parse(settings)
  if not fields then
    return server.complain(mistake)
  end
  fields.kind, fields.against = kind, against[1] and against
  require("stan-ls").run(vim.tbl_extend("force", fields, chosen))
end

---@param kind string
---@param typed string
---@return string[]
function M.complete(kind, typed)
  local files = kind == "compare" and vim.fn.getcompletion(typed, "file") or {}
  local escaped = vim.tbl_map(function(file)
    return vim.fn.escape(file, " ")
  end, files)
  for word in vim.spairs(WORDS[kind] or {}) do
    if vim.startswith(word, typed) then
      table.insert(escaped, word)
    end
  end
  return vim.list_extend(escaped, options.complete(typed))
end

--- Adds the verdict below a run's results, unless they have been replaced by then.
---@param model stan_ls.Model
---@param split stan_ls.Split
function M.await_verdict(model, split)
  local function changes()
    return vim.api.nvim_buf_is_loaded(split.buffer) and vim.b[split.buffer].changedtick
  end
  local before = changes()
  local request = server.command(model, "stan.awaitAssessment", {})
  model.client:request("workspace/executeCommand", request, function(failure, reply)
    if failure or not before or changes() ~= before then
      return
    end
    split:write(-1, -1, Split.lines("\n" .. (reply.table or reply.skipped)))
    if reply.diagnostics and reply.diagnostics[1] then
      vim.notify("The assessment has warnings, below the table.", vim.log.levels.WARN)
    end
  end, model.buffer)
end

return M
