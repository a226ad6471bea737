-- Lists of compiler options, taken apart without parting an option from its argument.

local core = require "gpulua.core"
local maps = require "gpulua.maps"

local options = {}

---What a replayed program is built with, in an experiment that names no `options`.
---@type table<gpulua.Program, string[]>
options.of_program = setmetatable({}, { __mode = "k" })

---@param backend string
---@param ... any each in a form that `program:build` takes
---@return string[]
function options.join(backend, ...)
  local lists = {}
  for index = 1, select("#", ...) do
    lists[index] = core.split_options((select(index, ...)), backend)
  end
  return maps.flatten(lists)
end

---@param words string[]
---@return string[][] units each an option with its argument, if it has one
function options.units(words)
  local units, is_open = {}, false
  for _, word in ipairs(words) do
    if #units > 0 and (is_open or not word:find("^[-@]")) then
      table.insert(units[#units], word)
      is_open = false
    else
      units[#units + 1] = { word }
      -- The argument of one of these may itself start with a dash.
      is_open = word == "-mllvm" or word:find("^%-X%a[%w_]*$") ~= nil
    end
  end
  return units
end

---@param backend string
---@param words string[]
---@return string[] words those that relax no rule
function options.without_relaxing(backend, words)
  local kept = {}
  for _, unit in ipairs(options.units(words)) do
    kept[#kept + 1] = #core.rules_relaxed_by(backend, unit) == 0 and unit or nil
  end
  return maps.flatten(kept)
end

return options
