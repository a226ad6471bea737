-- Inputs and constants that lie where compilers go wrong.

local exact = require "gpulua.doctor.deep.exact"
local formats = require "gpulua.doctor.deep.formats"
local new_random = require "gpulua.doctor.deep.random"
local tree = require "gpulua.doctor.deep.tree"

local inputs = {}

local PLAIN = { 1.0, 1.0, 1.0, 2.0, 2.0, 0.5, 4.0, 0.25, 3.0, 0.1, 1.1, 10.0, 255.0, 1 / 3 }

---@param random gpulua.DeepRandom
---@param value number
---@param percent integer the chance that it is negated
---@return number
local function signed(random, value, percent)
  return random.chance(percent) and -value or value
end

---@param random gpulua.DeepRandom
---@param format gpulua.DeepFormat
---@param spread integer the largest magnitude of its exponent
---@param precision? integer
---@return number
local function ordinary(random, format, spread, precision)
  local bits = (precision or format.precision) - 1
  local significand = 1 + (random.bits() >> 64 - bits) * 2.0 ^ -bits
  return format.round(significand * 2.0 ^ (random.below(2 * spread + 1) - spread))
end

---@param random gpulua.DeepRandom
---@param format gpulua.DeepFormat
---@return number
local function extreme(random, format)
  return format.round(random.pick {
    math.huge,
    math.huge,
    0 / 0,
    0 / 0,
    format.least,
    format.least_normal,
    format.least_normal * ordinary(random, format, 2) / 4,
    format.largest,
    2.0 ^ format.max_exponent,
    2.0 ^ -format.max_exponent,
  })
end

---@param random gpulua.DeepRandom
---@param format gpulua.DeepFormat
---@param value number
---@return number value it, or a close neighbour
local function near(random, format, value)
  return format.round(value * (1 + (random.below(3) - 1) * 2.0 ^ (1 - format.precision)))
end

---A value at or beside a tie of a narrower format, where rounding twice shows.
---@param random gpulua.DeepRandom
---@param format gpulua.DeepFormat
---@return number
local function tie(random, format)
  local precision = math.min(random.pick { 8, 11, 24 }, format.precision - 2)
  local value = ordinary(random, format, 0, precision) + 2.0 ^ -precision
  return near(random, format, value * 2.0 ^ (random.chance(80) and 0 or random.below(60) - 30))
end

---Every input of a lane is of one kind, so that operands meet their like.
---@type (fun(random: gpulua.DeepRandom, format: gpulua.DeepFormat, base: number): number)[]
local KINDS = {
  function(random)
    return random.chance(75) and 0.0 or 1.0
  end,
  function(random, format)
    return random.chance(30) and 0.0
      or random.chance(70) and extreme(random, format)
      or format.round(random.pick(PLAIN))
  end,
  function(random, format)
    return random.chance(25) and 0.0
      or random.chance(25) and extreme(random, format)
      or ordinary(random, format, 3)
  end,
  function(random, format, base)
    return near(random, format, random.pick { base, base, base, base * base, 1.0 })
  end,
  function(random, format)
    return ordinary(random, format, 2)
  end,
  function(random, format)
    return ordinary(random, format, random.pick { 12, 64, format.max_exponent })
  end,
  function(random, format)
    return random.chance(50) and tie(random, format)
      or random.chance(50) and near(random, format, 1.0)
      or random.chance(50) and 2.0 ^ -random.below(math.min(format.max_exponent, 60))
      or ordinary(random, format, 0, format.precision // 2 + 1)
  end,
  function(random, format)
    local scale = random.pick { format.least_normal, math.sqrt(format.least_normal), 1.0 }
    return format.round(ordinary(random, format, 4) * scale)
  end,
}

---@param random gpulua.DeepRandom
---@param format gpulua.DeepFormat
---@return integer
local function integer(random, format)
  local bits = 8 * format.size
  local value = random.bits() >> 64 - bits + random.below(bits + 1) * random.below(2)
  if random.chance(50) then
    -- At or beside a tie of a float format.
    local precision = random.pick(formats.floats).precision
    value = (random.bits() >> 63 - precision | 1 << precision | 1)
      << random.below(math.max(bits - precision, 1))
    value = value + random.below(3) - 1
  end
  value = random.chance(10) and random.below(3) - 1 or random.chance(30) and -value or value
  return (string.unpack("<" .. format.code, string.pack("<i8", value)))
end

---@param random gpulua.DeepRandom
---@param format gpulua.DeepFormat a float
---@param zeros integer the chance of a zero, in percent
---@return gpulua.DeepNode
function inputs.constant(random, format, zeros)
  local value = random.chance(zeros) and 0.0
    or random.chance(70) and format.round(random.pick(PLAIN))
    or random.chance(70) and extreme(random, format)
    or ordinary(random, format, 12)
  return { op = "constant", type = format, value = signed(random, value, 35) }
end

---The constants between which a float converts to an integer format.
---@param format gpulua.DeepFormat
---@param target gpulua.DeepFormat
---@return gpulua.DeepNode low
---@return gpulua.DeepNode high
function inputs.bounds(format, target)
  local low, high = exact.range(target)
  return { op = "constant", type = format, value = format.round(low) }, {
    op = "constant",
    type = format,
    value = format.round(high),
  }
end

local ROWS = 12

---Makes a stock of values, from which each new input takes a row. A tame row has only ordinary
---values, so that a long sum of them is not NaN.
---@param seed integer
---@param stock integer which of the seed's stocks
---@return fun(chooser: gpulua.DeepRandom, format: gpulua.DeepFormat, tame: boolean?): gpulua.DeepNode
function inputs.stock(seed, stock)
  local bases, rows, random = {}, {}, new_random(seed, stock, 0)
  for lane = 1, tree.LANES do
    bases[lane] = ordinary(random, formats.f64, 3, random.pick { 6, 13, 27, 53 })
  end
  return function(chooser, format, tame)
    local row = tame and ROWS + chooser.below(4) or chooser.below(ROWS)
    local key = format.name .. " " .. row
    if not rows[key] then
      -- A row must not depend on which rows were made before it.
      random = new_random(seed, stock, row, format.name:byte(1, -1))
      local values = {}
      for lane, base in ipairs(bases) do
        -- The kinds shift against the elements of a vector.
        local kind = KINDS[tame and 5 or (lane + lane // #KINDS) % #KINDS + 1]
        values[lane] = format.precision and signed(random, kind(random, format, base), 50)
          or integer(random, format)
      end
      rows[key] = tree.input(format, values)
    end
    return rows[key]
  end
end

return inputs
