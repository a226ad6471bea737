-- Finds the smallest set of options that changes a result.

local errors = require "gpulua.errors"
local maps = require "gpulua.maps"
local options = require "gpulua.experiment.plan.options"
local variant = require "gpulua.experiment.plan.variant"

-- The most sets of one size that are all tried.
local MOST_SETS = 128

---Every choice of `size` items, in order; or none if there are too many.
---@param items any[]
---@param size integer
---@return any[][]
local function subsets(items, size)
  local count = 1
  for taken = 1, size do
    count = count * (#items - taken + 1) / taken
  end
  local sets = {}
  local function extend(chosen, from)
    if #chosen == size then
      sets[#sets + 1] = chosen
      return
    end
    for index = from, #items - (size - #chosen) + 1 do
      local longer = { table.unpack(chosen) }
      longer[#longer + 1] = items[index]
      extend(longer, index + 1)
    end
  end
  if count <= MOST_SETS or count == #items then
    extend({}, 1)
  end
  return sets
end

---On a compile-only target, the result is the machine code.
---@param row gpulua.Row
---@return boolean
local function is_changed(row)
  return row.within_tolerance == false
    or (row.code ~= nil and row.code.added + row.code.removed > 0)
end

---@param words string[]
---@param evaluate gpulua.lab.Evaluate
---@return gpulua.Row? culprit nil if all the options together change nothing
return function(words, evaluate)
  local rows = {}

  ---The first of these sets that changes the result, and its row.
  ---@param sets string[][][]
  ---@return string[][]?, gpulua.Row?
  local function first_changing(sets)
    for _, set in ipairs(sets) do
      local candidate = variant.of { options = maps.flatten(set) }
      rows[candidate.name] = rows[candidate.name] or evaluate({ candidate })[1].row
      if is_changed(rows[candidate.name]) then
        return set, rows[candidate.name]
      end
    end
  end

  local units = options.units(words)
  local found, culprit = first_changing { units }
  local whole = select(2, next(rows)) --[[@as gpulua.Row]]
  if whole.status ~= "ok" then
    errors.raise(whole.kind, "bisect needs all its options to run together: %s", whole.message)
  end
  if not found then
    return nil
  end
  local single, single_row = first_changing(subsets(units, 1))
  if single then
    return single_row
  end
  -- Dropping one at a time gives a set in which each is needed, though a smaller one may exist.
  while #found > 2 do
    local smaller, row = first_changing(subsets(assert(found), #found - 1))
    if not smaller then
      break
    end
    found, culprit = smaller, row
  end
  for size = 2, #found - 1 do
    local smaller, row = first_changing(subsets(units, size))
    if smaller then
      return row
    end
  end
  return culprit
end
