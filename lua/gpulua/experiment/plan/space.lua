-- The configurations of a space, numbered from 0 so that a huge one is never written out. Axes are
-- in the order of their names, and the last varies fastest.

local codec = require "gpulua.experiment.codec"
local errors = require "gpulua.errors"
local variant = require "gpulua.experiment.plan.variant"

---@class gpulua.lab.Space
---@field size integer before the constraint
---@field private axes { name: string, values: any[], stride: integer }[]
---@field private allows fun(params: table): any
local Space = {}
Space.__index = Space

local MOST_POINTS = 1 << 53
-- How many configurations a search may put to the constraint.
Space.MOST_TRIES = 1000000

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
    self.axes[index] = { name = name, values = values, stride = self.size }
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

---The points one step away along one axis.
---@param point integer
---@return integer[]
function Space:neighbours(point)
  local points = {}
  for _, axis in ipairs(self.axes) do
    local position = point // axis.stride % #axis.values
    points[#points + 1] = position > 0 and point - axis.stride or nil
    points[#points + 1] = position < #axis.values - 1 and point + axis.stride or nil
  end
  return points
end

return Space
