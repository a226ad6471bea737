-- What a check looks for, and in which groups.

local errors = require "gpulua.errors"
local maps = require "gpulua.maps"

local scope = { keys = { kinds = true, groups = true, threshold = true } }

---In the order of a report, which has causes before what they may lead to.
---@type gpulua.FindingKind[]
scope.kinds = { "out_of_bounds", "race", "uninitialized", "infinity", "nan", "cancellation" }

-- Half the digits of an f32.
local DEFAULT_THRESHOLD = 4096

---@class gpulua.check.Scope
---@field kinds table<gpulua.FindingKind, true>
---@field is_explicit boolean whether the user named the kinds
---@field threshold number
---@field timeout number
---@field groups? gpulua.check.Groups

---@class gpulua.check.Groups
---@field launch gpulua.Range has just those groups, in a row
---@field chosen integer[] three coordinates for each
---@field counts integer[] of the whole launch

---@param value any
---@param what string
---@param least integer
---@return integer[] axes with `least` for those that it lacks
local function three_axes(value, what, least)
  local given = type(value) == "table" and value or { value }
  errors.check_type(given[4], what .. "[4]", "nil")
  local axes = {}
  for axis = 1, 3 do
    axes[axis] = errors.check_integer(given[axis] or axis > 1 and least or nil, what, least)
  end
  return axes
end

---@param group any its number, or its coordinates
---@param counts integer[]
---@return integer[]
local function coordinates_of(group, counts)
  local at = three_axes(group, "a group", 0)
  if type(group) ~= "table" then
    at = { at[1] % counts[1], at[1] // counts[1] % counts[2], at[1] // (counts[1] * counts[2]) }
  end
  if at[1] >= counts[1] or at[2] >= counts[2] or at[3] >= counts[3] then
    local shown = type(group) == "table" and ("(%s)"):format(table.concat(at, ", ")) or group
    local layout = "there is no group %s: the launch has %s, which are counted from 0"
    errors.usage(layout, shown, table.concat(counts, " by "))
  end
  return at
end

---@param list any
---@param range gpulua.Range?
---@return gpulua.check.Groups
local function read_groups(list, range)
  errors.check_type(list, "groups", "table")
  local given = range and (range.block or range.group)
  if not range or not given then
    error(errors.new("usage", "`groups` needs one kernel, and a launch with `group` or `block`"))
  elseif #list == 0 then
    errors.usage("groups must list some, such as { 0, 17 } or { { 3, 5 } }")
  end
  local size = three_axes(given, "the size of a group", 1)
  local counts = three_axes(range.grid or range.global, "the size of the launch", 1)
  for axis = 1, range.grid and 0 or 3 do
    if counts[axis] % size[axis] ~= 0 then
      errors.usage("the launch's `group` does not divide its `global`")
    end
    counts[axis] = counts[axis] // size[axis]
  end
  local chosen, seen = {}, {}
  for _, group in ipairs(list) do
    local at = coordinates_of(group, counts)
    local key = table.concat(at, " ")
    chosen[#chosen + 1], seen[key] = not seen[key] and at or nil, true
  end
  local whole = range.grid or range.global
  local axes =
    math.max(type(whole) == "table" and #whole or 1, type(given) == "table" and #given or 1)
  local launch = maps.merge(range, { grid = { table.unpack({ #chosen, 1, 1 }, 1, axes) } })
  launch.block, launch.global, launch.group = { table.unpack(size, 1, axes) }, nil, nil
  return { launch = launch, chosen = maps.flatten(chosen), counts = counts }
end

---@param given any
---@return table<gpulua.FindingKind, true>
local function read_kinds(given)
  errors.check_type(given, "kinds", "table")
  local kinds = {}
  for _, kind in ipairs(given) do
    errors.check_type(kind, "each of kinds", "string")
    kinds[kind:lower()] = true
  end
  errors.check_keys(kinds, "kinds", scope.kinds)
  if not next(kinds) then
    errors.usage("kinds must list some of %s", table.concat(scope.kinds, ", "))
  end
  return kinds
end

---@param given gpulua.CheckScope
---@param launch gpulua.Range? nil for a pipeline
---@param timeout number
---@return gpulua.check.Scope
function scope.read(given, launch, timeout)
  errors.check_keys(given, "check", maps.sorted_keys(scope.keys))
  local threshold = given.threshold == nil and DEFAULT_THRESHOLD or given.threshold
  if type(threshold) ~= "number" or threshold < 0 or threshold ~= threshold then
    errors.usage("threshold must be a number of ULP, at least 0")
  end
  return {
    kinds = read_kinds(given.kinds == nil and scope.kinds or given.kinds),
    is_explicit = given.kinds ~= nil,
    threshold = threshold,
    timeout = timeout,
    groups = given.groups ~= nil and read_groups(given.groups, launch) or nil,
  }
end

return scope
