-- The `name=value` arguments of :StanRun.

local M = {}

---@class stan_ls.RunOptions
---@field kind? "sample"|"prior"|"assess"|"compare"|"optimize"|"approximate"
---@field method? "pathfinder"|"laplace"|"meanfield"|"fullrank"
---@field jacobian? boolean
---@field against? string[] The other models of a comparison
---@field data? string|string[]
---@field chains? integer
---@field warmup? integer
---@field draws? integer
---@field seed? integer
---@field adaptDelta? number
---@field maxTreedepth? integer
---@field outputDir? string
---@field report? string

--- They have the names of the options of `stan-ls run`. Those with `least` are whole numbers.
---@type table<string, { field: string, path?: "file"|"dir", least?: integer }>
local OPTIONS = {
  ["adapt-delta"] = { field = "adaptDelta" },
  chains = { field = "chains", least = 1 },
  data = { field = "data", path = "file" },
  draws = { field = "draws", least = 1 },
  ["max-treedepth"] = { field = "maxTreedepth", least = 1 },
  ["output-dir"] = { field = "outputDir", path = "dir" },
  report = { field = "report", path = "file" },
  seed = { field = "seed", least = 0 },
  warmup = { field = "warmup", least = 0 },
}

local NAMES = vim.tbl_keys(OPTIONS)
table.sort(NAMES)

--- A path as in any other command: from the current directory, or from `~`.
---@param typed string
---@return string
function M.absolute(typed)
  return vim.fn.fnamemodify(typed, ":p")
end

---@param words string[]
---@return stan_ls.RunOptions? options
---@return string? mistake
function M.parse(words)
  local options = {}
  for _, word in ipairs(words) do
    local name, text = word:match("^([^=]+)=(.+)$")
    local option = OPTIONS[name]
    if not option then
      local names = table.concat(NAMES, ", ")
      return nil, ("`%s` is not name=value with one of these names: %s."):format(word, names)
    end
    local value = option.path and M.absolute(text) or tonumber(text)
    if not value then
      return nil, ("`%s` needs a number, not `%s`."):format(name, text)
    elseif option.least and (value < option.least or value % 1 ~= 0) then
      return nil, ("`%s` needs a whole number from %d up."):format(name, option.least)
    end
    if name == "data" then
      options.data = vim.list_extend(options.data or {}, { value })
    else
      options[option.field] = value
    end
  end
  return options
end

---@param typed string
---@return string[]
function M.complete(typed)
  local name, text = typed:match("^([^=]+)=(.*)$")
  if not name then
    return vim
      .iter(NAMES)
      :map(function(known)
        return vim.startswith(known, typed) and known .. "=" or nil
      end)
      :totable()
  end
  local kind = vim.tbl_get(OPTIONS, name, "path")
  return vim.tbl_map(function(path)
    return name .. "=" .. vim.fn.escape(path, " ")
  end, kind and vim.fn.getcompletion(text, kind) or {})
end

return M
