-- Random expressions. Each depends only on the seed, its number and what the toolchain can build.

local formats = require "gpulua.doctor.deep.formats"
local inputs = require "gpulua.doctor.deep.inputs"
local new_random = require "gpulua.doctor.deep.random"
local syntax = require "gpulua.doctor.deep.syntax"

local f16, bf16, f32, f64 = formats.f16, formats.bf16, formats.f32, formats.f64

-- In each of these lists, what is repeated is more likely.
local TYPES = { f32, f32, f32, f32, f32, f64, f64, f64, f16, f16, bf16 }
local SIZES = { 1, 1, 1, 2, 2, 2, 2, 2, 2, 3, 3, 3, 4, 4, 6 }
local ARITHMETIC = { "+", "+", "+", "-", "-", "-", "*", "*", "*", "*", "/" }
local COMPARISONS = { "<", "<", "<=", ">", ">", ">=", "==", "!=" }
local STEPS = { "add", "add", "add", "subtract", "multiply", "horner", "least", "greatest" }
local WIDTHS = { 2, 2, 2, 2, 4, 4, 8 }
local GROUPS = { 1, 3, 32, 96 }

local EXPRESSIONS_PER_STOCK = 1000

---@class gpulua.DeepGenerator
---@field random gpulua.DeepRandom
---@field new_input fun(random: gpulua.DeepRandom, format: gpulua.DeepFormat, tame: boolean?): gpulua.DeepNode
---@field made gpulua.DeepNode[] what the expression may use again
---@field vector boolean
---@field nested boolean inside a loop or a helper
---@field tame boolean
local Generator = {}
Generator.__index = Generator

---@alias gpulua.DeepShape fun(self: gpulua.DeepGenerator, type: gpulua.DeepFormat, size: integer): gpulua.DeepNode?

---Each makes a node with about `size` operations below it, or nil where it does not fit.
---@type gpulua.DeepShape[]
local shapes = {}

---@param weight integer
---@param shape gpulua.DeepShape
local function add_shape(weight, shape)
  for _ = 1, weight do
    shapes[#shapes + 1] = shape
  end
end

---@param type gpulua.DeepFormat
---@param size integer about how many operations it has
---@return gpulua.DeepNode
function Generator:value(type, size)
  local random = self.random
  local earlier = size == 0 and self.made[1] and random.chance(30) and random.pick(self.made)
  if earlier and earlier.type == type then
    return earlier
  end
  local node = size == 0 and self.new_input(random, type, self.tame) or nil
  while not node do
    node = random.pick(shapes)(self, type, size - 1)
  end
  if size > 0 and not node.style and random.chance(15) then
    node.style = "named"
  end
  self.made[#self.made + 1] = node
  return node
end

---@param type gpulua.DeepFormat
---@param size integer
---@param constants integer the chance, in percent, that one of them is a constant
---@param zeros integer the chance that such a constant is a zero
---@return gpulua.DeepNode
---@return gpulua.DeepNode
function Generator:pair(type, size, constants, zeros)
  local random = self.random
  if random.chance(constants) then
    local constant = inputs.constant(random, type, zeros)
    local other = size == 0 and random.chance(4) and inputs.constant(random, type, zeros)
      or self:value(type, size)
    if random.chance(35) then
      return constant, other
    end
    return other, constant
  end
  local left = random.below(size + 1)
  return self:value(type, left), self:value(type, size - left)
end

---@param x gpulua.DeepNode
---@param y gpulua.DeepNode
---@return gpulua.DeepNode
function Generator:compare(x, y)
  local node = { op = self.random.pick(COMPARISONS), type = formats.bool, x, y }
  return self.random.chance(12) and { op = "!", type = formats.bool, node } or node
end

---@param condition gpulua.DeepNode
---@param x gpulua.DeepNode
---@param y gpulua.DeepNode
---@return gpulua.DeepNode select with the arms in either order
function Generator:select(condition, x, y)
  if self.random.chance(50) then
    x, y = y, x
  end
  local style = not self.vector and self.random.chance(30) and self.random.pick { "if", "else" }
  return { op = "select", type = x.type, style = style or nil, condition, x, y }
end

---@param type gpulua.DeepFormat
---@param size integer
---@return gpulua.DeepNode
function Generator:other_float(type, size)
  local from = type
  while from == type do
    from = self.random.pick(TYPES)
  end
  return self:value(from, size)
end

---A conversion to an integer, of a value that is first brought into its range.
---@param type gpulua.DeepFormat
---@param x gpulua.DeepNode
---@return gpulua.DeepNode
local function to_integer(type, x)
  local low, high = inputs.bounds(x.type, type)
  local above, below =
    { op = ">", type = formats.bool, x, low }, { op = "<", type = formats.bool, x, high }
  local within = { op = "&&", type = formats.bool, above, below }
  local otherwise = { op = "constant", type = x.type, value = 3.0 }
  return { op = "to_integer", type = type, { op = "select", type = x.type, within, x, otherwise } }
end

---Makes a node in a scope of its own, which has none of the values made so far.
---@param type gpulua.DeepFormat
---@param size integer
---@param tame boolean
---@return gpulua.DeepNode
function Generator:nest(type, size, tame)
  local made = self.made
  self.made, self.nested, self.tame = {}, true, tame
  local node = self:value(type, size)
  self.made, self.nested, self.tame = made, false, false
  return node
end

add_shape(56, function(self, type, size)
  local style = self.random.chance(12) and "compound" or nil
  return {
    op = self.random.pick(ARITHMETIC),
    type = type,
    style = style,
    self:pair(type, size, 35, 25),
  }
end)

add_shape(11, function(self, type, size)
  local op = self.random.pick { "negate", "negate", "negate", "abs", "abs", "sqrt" }
  return { op = op, type = type, self:value(type, size) }
end)

add_shape(4, function(self, type, size)
  local x, y = self:pair(type, size // 2, 30, 20)
  local z = self.random.chance(25) and inputs.constant(self.random, type, 50)
    or self:value(type, size - size // 2)
  return { op = "fma", type = type, x, y, z }
end)

-- A select whose arms are what it compares, as in a minimum, or nearly so.
add_shape(12, function(self, type, size)
  local x, y = self:pair(type, size, 65, 55)
  local condition, variant = self:compare(x, y), self.random.below(10)
  local function negated(node)
    return node.op == "constant" and { op = "constant", type = type, value = -node.value }
      or { op = "negate", type = type, node }
  end
  if variant == 0 then
    y = negated(y)
  elseif variant == 1 then
    x, y = negated(x), negated(y)
  elseif variant == 2 then
    x = x.op == "constant" and y or x
    y = negated(x)
  elseif variant == 3 then
    x = { op = self.random.pick(ARITHMETIC), type = type, x, y }
  end
  return self:select(condition, x, y)
end)

-- A clamp, whose second test reads either the value or the result of the first.
add_shape(3, function(self, type, size)
  local random, x = self.random, self:value(type, size)
  local first, second = inputs.constant(random, type, 70), inputs.constant(random, type, 10)
  local tests = { random.pick { "<", "<=" }, random.pick { ">", ">=" } }
  if random.chance(50) then
    second.value = 1.0
  end
  if random.chance(50) then
    first, second, tests = second, first, { tests[2], tests[1] }
  end
  local function limit(tested, op, bound, otherwise)
    if random.chance(50) then
      return {
        op = "select",
        type = type,
        { op = op, type = formats.bool, tested, bound },
        bound,
        otherwise,
      }
    end
    return {
      op = "select",
      type = type,
      { op = op, type = formats.bool, bound, tested },
      otherwise,
      bound,
    }
  end
  local inner = limit(x, tests[1], first, x)
  return limit(random.chance(50) and x or inner, tests[2], second, inner)
end)

add_shape(4, function(self, type, size)
  local random = self.random
  local compared = (self.vector or random.chance(70)) and type or random.pick(TYPES)
  local condition = self:compare(self:pair(compared, size // 2, 50, 40))
  if random.chance(25) then
    local other = self:compare(self:pair(compared, 0, 50, 40))
    condition = { op = random.pick { "&&", "||" }, type = formats.bool, condition, other }
  end
  if not self.vector and random.chance(20) then
    return { op = "from_bool", type = type, condition }
  end
  return self:select(condition, self:pair(type, size - size // 2, 50, 40))
end)

add_shape(9, function(self, type, size)
  local style = self.random.chance(30) and "implicit" or nil
  return { op = "convert", type = type, style = style, self:other_float(type, size) }
end)

-- An operation in another type, on values of this one, which tempts a compiler to skip conversions.
add_shape(2, function(self, type, size)
  local x, y = self:pair(type, size, 0, 0)
  local wide = self.random.pick { f32, f64 }
  if wide ~= type then
    x = { op = "convert", type = wide, x }
    y = self.random.chance(30) and inputs.constant(self.random, wide, 5)
      or { op = "convert", type = wide, y }
    local op = self.random.pick { "+", "-", "*", "/" }
    return { op = "convert", type = type, { op = op, type = wide, x, y } }
  end
end)

add_shape(1, function(self, type, size)
  if type == f32 and not self.vector then
    return { op = "through_f16", type = type, self:value(self.random.pick { f32, f32, f64 }, size) }
  end
end)

add_shape(4, function(self, type, size)
  local random = self.random
  local from = random.pick(formats.integers)
  local operand = size == 0 and random.chance(70) and self.new_input(random, from)
    or to_integer(
      from,
      random.chance(70) and self:value(type, size) or self:other_float(type, size)
    )
  return { op = "from_integer", type = type, operand }
end)

add_shape(3, function(self, type, size)
  if not self.nested then
    local node = self:nest(type, size + 1, false)
    node.style = self.random.chance(15) and "call" or "helper"
    return node
  end
end)

-- The kernel's argument `n` gives the trips of a long loop, so the compiler does not know them.
-- Loops are rare because one takes as long to compile as twenty other expressions.
add_shape(1, function(self, type, size)
  if not self.nested and not self.vector and self.random.chance(60) then
    local random = self.random
    local step, trips = random.pick(STEPS), random.pick { 2, 5, 35, 35 }
    local first = random.chance(60) and inputs.constant(random, type, 70) or self:value(type, 0)
    local term = self:nest(type, math.min(size, random.below(2)), random.chance(60))
    return { op = "loop", type = type, step = step, trips = trips, first, term }
  end
end)

---@param seed integer
---@param dialect gpulua.DeepDialect
---@return fun(number: integer): gpulua.DeepCase
return function(seed, dialect)
  local self, stock = setmetatable({}, Generator), nil
  return function(number)
    if stock ~= (number - 1) // EXPRESSIONS_PER_STOCK then
      stock = (number - 1) // EXPRESSIONS_PER_STOCK
      self.new_input = inputs.stock(seed, stock)
    end
    local random = new_random(seed, number)
    local case
    repeat
      local width = random.chance(8) and random.pick(WIDTHS) or 1
      self.random, self.made, self.vector = random, {}, width > 1
      local root = self:value(random.pick(TYPES), random.pick(SIZES))
      root = random.chance(2) and to_integer(random.pick(formats.integers), root) or root
      case = { root = root, width = width, group = random.pick(GROUPS), number = number }
    until syntax.can_write(dialect, case)
    return case
  end
end
