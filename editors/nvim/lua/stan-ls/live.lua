-- Keeps what is shown in step with the server: updated after an edit, or marked as out of date.

local M = {}

---@class stan_ls.View
---@field mark fun(warning: string?)
---@field update fun(update: table)

---@type table<string, { key: string, view: stan_ls.View }>
local followed = {}
--- The server's last word on each result, which may come before the result does.
---@type table<string, string?>
local warnings = {}

--- `place` shows one result at a time.
---@param place string
---@param subject string
---@param model_uri string
---@param view stan_ls.View
function M.follow(place, subject, model_uri, view)
  local key = subject .. " " .. model_uri
  followed[place] = { key = key, view = view }
  view.mark(warnings[key])
end

---@param place string
function M.leave(place)
  if followed[place] then
    followed[place].view.mark(nil)
    followed[place] = nil
  end
end

---@param news { uri: string, subject: string, outdated?: string, update?: table }
function M.receive(news)
  local key = news.subject .. " " .. news.uri
  warnings[key] = type(news.outdated) == "string" and "Out of date: " .. news.outdated or nil
  for _, shown in pairs(followed) do
    if shown.key == key then
      if type(news.update) == "table" then
        shown.view.update(news.update)
      end
      shown.view.mark(warnings[key])
    end
  end
end

--- A new server knows nothing of the old one's results.
function M.lose_track()
  for _, shown in pairs(followed) do
    shown.view.mark("Out of date: the server has stopped since")
  end
end

return M
