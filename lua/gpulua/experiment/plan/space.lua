-- The configurations of a space, numbered from 0 so that a huge one is never written out. Axes are
-- in the order of their names, and the last varies fastest.

local codec = require "gpulua.experiment.codec"
local errors = require "gpulua.errors"
local variant = require "gpulua.experiment.plan.variant"

---@class gpulua.lab.Axis
---@field name string
---@field values any[]
---@field stride integer
---@field order integer[] the positions in `values`, from 0: numbers by size, and others as listed
---@field ranks table<integer, integer> where each position is in `order`
---@field near number how alike two different values are expected to perform, at most
---@field slope number how much less so with each step in `order`

---@class gpulua.lab.Space
---@field size integer before the constraint
---@field private axes gpulua.lab.Axis[]
---@field private allows fun(params: table): any
local Space = {}
Space.__index = Space

local MOST_POINTS = 1 << 53
-- How many configurations a search may put to the constraint.
Space.MOST_TRIES = 1000000
-- A point's neighbours reach this far along an axis in single steps, and then in doubling ones.
local SINGLE_STEPS = 16
-- The correlation between the merits of adjacent values, and of the two ends of an axis. The order
-- of words or lists may mean nothing, and so counts for less.
local NUMBERS, OTHERS = { near = 0.92, far = 0.56 }, { near = 0.85, far = 0.7 }
local SWITCH = { near = 0.78, far = 0.78 }

---@param name string
---@param values any[]
---@param stride integer
---@return gpulua.lab.Axis
local function new_axis(name, values, stride)
  local order, ranks, numbers, is_numeric = {}, {}, {}, true
  for index, value in ipairs(values) do
    local number = tonumber(value)
    order[index], numbers[index - 1] = index - 1, number
    is_numeric = is_numeric and number ~= nil and number == number
  end
  if is_numeric then
    table.sort(order, function(a, b)
      return numbers[a] < numbers[b] or (numbers[a] == numbers[b] and a < b)
    end)
  end
  for rank, position in ipairs(order) do
    ranks[position] = rank
  end
  local kind = #values <= 2 and SWITCH or is_numeric and NUMBERS or OTHERS
  local axis = { name = name, values = values, stride = stride, order = order, ranks = ranks }
  axis.near, axis.slope = kind.near, (kind.near - kind.far) / math.max(#values - 1, 1)
  return axis
end

---@param definition table<string, any[]>
---@param allows fun(params: table): any
---@return gpulua.lab.Space
function Space.new(definition, allows)
  errors.check_type(definition, "space", "table")
  local self = setmetatable({ axes = {}, size = 1, allows = allows }, Space)
  local names = codec.sorted_keys(definition)
  for index = #names, 1, -1 do
    local name, values = names[index], definition[names[index]]
    errors.check_type(name, "a key of space", "string")
    errors.check_type(values, "space." .. name, "table")
    if #values == 0 or #codec.sorted_keys(values) ~= #values then
      errors.usage("space.%s must be a list of one value or more", name)
    elseif self.size > MOST_POINTS // #values then
      errors.raise("limit", "the space has more than 2^53 configurations")
    end
    self.axes[index] = new_axis(name, values, self.size)
    self.size = self.size * #values
  end
  if #names == 0 then
    errors.usage("space must have a key, such as TILE = { 8, 16 }")
  end
  return self
end

---@param point integer
---@return table<string, any>
function Space:params(point)
  local params = {}
  for _, axis in ipairs(self.axes) do
    params[axis.name] = axis.values[point // axis.stride % #axis.values + 1]
  end
  return params
end

---@param point integer
---@return table<string, any>? params nil if the constraint rules it out
function Space:at(point)
  local params = self:params(point)
  return self.allows(params) and params or nil
end

---@return table<string, any> params
function Space:first()
  for point = 0, math.min(self.size, Space.MOST_TRIES) - 1 do
    local params = self:at(point)
    if params then
      return params
    end
  end
  if self.size > Space.MOST_TRIES then
    errors.usage("the constraint rules out the first million configurations; give a `baseline`")
  end
  error(errors.new("usage", "the constraint rules out every configuration of the space"))
end

---@return gpulua.lab.Variant[]
function Space:all()
  if self.size > Space.MOST_TRIES then
    errors.raise("limit", "a space of %d configurations needs a `budget`", self.size)
  end
  local variants = {}
  for point = 0, self.size - 1 do
    local params = self:at(point)
    variants[#variants + 1] = params and variant.of(params)
  end
  return variants
end

---The point's rank along each axis.
---@param point integer
---@return integer[]
function Space:places(point)
  local places = {}
  for index, axis in ipairs(self.axes) do
    places[index] = axis.ranks[point // axis.stride % #axis.values]
  end
  return places
end

---The correlation that is expected between the merits of two points, given their places.
---@param a integer[]
---@param b integer[]
---@return number
function Space:likeness(a, b)
  local product, axes = 1.0, self.axes
  for index = 1, #a do
    local steps = a[index] - b[index]
    if steps ~= 0 then
      local axis = axes[index]
      product = product * (axis.near - axis.slope * (steps < 0 and -steps or steps))
    end
  end
  return product
end

---Points that differ from this one along one axis.
---@param point integer
---@return integer[]
function Space:neighbours(point)
  local points = {}
  for _, axis in ipairs(self.axes) do
    local position, steps = point // axis.stride % #axis.values, 1
    while steps < #axis.values do
      for way = -1, 1, 2 do
        local other = axis.order[axis.ranks[position] + way * steps]
        points[#points + 1] = other and point + (other - position) * axis.stride
      end
      steps = steps < SINGLE_STEPS and steps + 1 or 2 * steps
    end
  end
  return points
end

return Space
