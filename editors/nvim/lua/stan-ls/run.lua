-- Runs a model. The first line of the results shows the progress until the table replaces it, and
-- what the model prints goes below.

local Split = require("stan-ls.split")
local live = require("stan-ls.live")
local server = require("stan-ls.server")

local M = {}

---@class stan_ls.Run
---@field model stan_ls.Model
---@field split stan_ls.Split
---@field token string
---@field has_printed? boolean

--- There is one split, so there is one run at a time.
---@type stan_ls.Run?
local current
local started = 0

---@param run stan_ls.Run
---@param progress { message?: string, percentage?: integer }
local function show_progress(run, progress)
  local line = ("Running %s: %s, %d%%   (:StanCancel stops it)"):format(
    vim.fn.strtrans(run.model.name),
    progress.message or "",
    progress.percentage or 0
  )
  run.split:write(0, 1, { line })
end

---@param run stan_ls.Run
---@param text string
---@param has_table? boolean
local function finish(run, text, has_table)
  if run == current then
    current = nil
    run.split:write(0, 1, Split.lines(text))
    if vim.api.nvim_buf_is_loaded(run.split.buffer) then
      run.split:show(not has_table)
    end
  end
end

--- A long table hides the warnings that follow it.
---@param diagnostics { group: string, severity: string, code: string }[]
local function announce_warnings(diagnostics)
  local codes = {}
  for _, found in ipairs(diagnostics) do
    if
      found.severity ~= "hint" and vim.list_contains({ "sampler", "runtime", "fit" }, found.group)
    then
      codes[found.code] = true
    end
  end
  if next(codes) then
    local names = table.concat(vim.fn.sort(vim.tbl_keys(codes)), ", ")
    vim.notify("Warnings follow the table: " .. names, vim.log.levels.WARN)
  end
end

---@param update { table: string, moved?: string[] }
---@return string[]
local function live_lines(update)
  local lines, moved = { "Live. These results follow your edits." }, update.moved
  if type(moved) == "table" then
    lines[1] = moved[1] and "Live. Moved since your last run:"
      or "Live. Nothing has moved beyond chance."
    for _, line in ipairs(moved) do
      table.insert(lines, "  " .. vim.fn.strtrans(line))
    end
  end
  return vim.list_extend(lines, Split.lines("\n" .. update.table))
end

---@param model stan_ls.Model
---@param options stan_ls.RunOptions
function M.start(model, options)
  M.cancel()
  started = started + 1
  ---@type stan_ls.Run
  local run = {
    model = model,
    split = Split.of("results", model, "stanresults"),
    token = "stan-run-of-plugin-" .. started,
  }
  current = run
  live.leave("results")
  run.split:write(0, -1, {})
  show_progress(run, { message = "Preparing" })
  run.split:show()

  local request = server.command(model, "stan.runModel", options)
  request.workDoneToken = run.token
  model.client:request("workspace/executeCommand", request, function(failure, reply)
    if failure then
      return finish(run, "error: " .. failure.message)
    end
    local is_shown = run == current
    local has_results = (reply.summary or reply.comparison or reply.values) ~= nil
    finish(run, reply.table, has_results)
    if is_shown and has_results then
      local subject = reply.summary and "run" or "table"
      live.follow("results", subject, reply.model, run.split:view(live_lines))
    end
    if is_shown and reply.isAssessing then
      require("stan-ls.workflow").await_verdict(model, run.split)
    end
    if reply.summary then
      announce_warnings(reply.diagnostics)
    end
  end, model.buffer)
end

function M.cancel()
  if current then
    current.model.client:request(
      "workspace/executeCommand",
      { command = "stan.cancelRun" },
      function() end
    )
    -- Neovim does not pass on the reply to a cancelled request.
    finish(current, "The run was cancelled.")
  end
end

---@param text string
function M.print(text)
  if current then
    if not current.has_printed then
      current.has_printed = true
      current.split:write(-1, -1, { "", "Printed by the model:" })
    end
    current.split:write(-1, -1, Split.lines(text))
  end
end

local group = vim.api.nvim_create_augroup("stan-ls.run", {})

vim.api.nvim_create_autocmd("LspProgress", {
  group = group,
  pattern = { "begin", "report" },
  callback = function(event)
    if current and event.data.params.token == current.token then
      show_progress(current, event.data.params.value)
    end
  end,
})

vim.api.nvim_create_autocmd("LspDetach", {
  group = group,
  callback = function(event)
    local run = current
    if run and run.model.client.id == event.data.client_id then
      vim.schedule(function()
        if run.model.client:is_stopped() then
          finish(run, "error: The server stopped during the run.")
        end
      end)
    end
  end,
})

return M
