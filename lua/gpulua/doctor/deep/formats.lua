-- The number formats of the random kernels. A float of any format is held as the Lua float of the
-- same value, and a u64 of 2^63 or more as a negative integer.

---@class gpulua.DeepFormat
---@field name string
---@field size integer in bytes
---@field code string for string.pack
---@field signed? boolean of an integer
---@field precision? integer the bits of a float's significand; nil for an integer
---@field max_exponent integer
---@field largest number
---@field least_normal number
---@field least number the smallest subnormal
---@field round fun(x: number): number to nearest, ties to even
---@field encode? fun(x: number): integer where string.pack lacks the format
---@field decoded? table<integer, number> likewise

local formats = {}

---@param format gpulua.DeepFormat
---@return fun(x: number): number
local function rounding(format)
  local splitter = 2.0 ^ (53 - format.precision) + 1
  local least_normal, shifter = format.least_normal, format.least * 0x1.8p52
  local overflow = format.largest + 2.0 ^ (format.max_exponent - format.precision)
  return function(x)
    local magnitude = x < 0 and -x or x
    if magnitude >= overflow then
      return x * math.huge
    elseif magnitude >= least_normal then
      -- Veltkamp's split, whose high part is rounded to nearest even.
      local scaled = x * splitter
      return scaled - (scaled - x)
    end
    local rounded = (x + shifter) - shifter
    return rounded == 0 and x * 0.0 or rounded
  end
end

---@param format gpulua.DeepFormat one of 16 bits
local function add_coding(format)
  local fraction_bits = format.precision - 1
  local one, infinity = 1 << fraction_bits, 0x7fff >> fraction_bits << fraction_bits
  function format.encode(x)
    local bits = string.unpack("<i8", string.pack("<d", x))
    local sign, magnitude = bits >> 63 << 15, math.abs(x)
    if x ~= x or magnitude == math.huge then
      return x ~= x and infinity | one >> 1 or sign | infinity
    elseif magnitude < format.least_normal then
      return sign | math.tointeger(magnitude / format.least)
    end
    return sign | (bits << 1 >> 53 - fraction_bits) - (1023 - format.max_exponent) * one
  end
  format.decoded = setmetatable({}, {
    __index = function(decoded, bits)
      local exponent, fraction = (bits & 0x7fff) >> fraction_bits, bits & one - 1
      local magnitude = bits & infinity == infinity and (fraction == 0 and math.huge or 0 / 0)
        or exponent == 0 and fraction * format.least
        or (one + fraction) * format.least * 2.0 ^ (exponent - 1)
      decoded[bits] = bits < 0x8000 and magnitude or -magnitude
      return decoded[bits]
    end,
  })
end

---@param name string
---@param code string
---@param precision integer
---@param max_exponent integer
---@return gpulua.DeepFormat
local function float(name, code, precision, max_exponent)
  local format = { name = name, code = code, size = string.packsize(code) }
  format.precision, format.max_exponent = precision, max_exponent
  format.largest = (2 - 2.0 ^ (1 - precision)) * 2.0 ^ max_exponent
  format.least_normal = 2.0 ^ (1 - max_exponent)
  format.least = format.least_normal * 2.0 ^ (1 - precision)
  format.round = precision < 53 and rounding(format) or function(x)
    return x
  end
  if format.size == 2 then
    add_coding(format)
  end
  return format
end

formats.f16 = float("f16", "I2", 11, 15)
formats.bf16 = float("bf16", "I2", 8, 127)
formats.f32 = float("f32", "f", 24, 127)
formats.f64 = float("f64", "d", 53, 1023)
formats.floats = { formats.f16, formats.bf16, formats.f32, formats.f64 }

---@type gpulua.DeepFormat[]
formats.integers = {}
for _, size in ipairs { 1, 2, 4, 8 } do
  for _, signed in ipairs { true, false } do
    local name, code = (signed and "i" or "u") .. 8 * size, (signed and "i" or "I") .. size
    formats[name] = { name = name, code = code, size = size, signed = signed }
    table.insert(formats.integers, formats[name])
  end
end

---The type of a comparison, which is never stored.
formats.bool = { name = "bool" }

---@param format gpulua.DeepFormat
---@param values number[]
---@return string bytes
function formats.pack(format, values)
  if format.encode then
    local encoded = {}
    for index, value in ipairs(values) do
      encoded[index] = format.encode(value)
    end
    values = encoded
  end
  return string.pack("<" .. format.code:rep(#values), table.unpack(values))
end

---@param format gpulua.DeepFormat
---@param bytes string
---@param offset integer from 0
---@param count integer
---@return number[]
function formats.unpack(format, bytes, offset, count)
  local values, decoded =
    { string.unpack("<" .. format.code:rep(count), bytes, offset + 1) }, format.decoded
  values[count + 1] = nil
  if decoded then
    for index = 1, count do
      values[index] = decoded[values[index]]
    end
  end
  return values
end

---@param format gpulua.DeepFormat
---@param value number
---@return string bits in hexadecimal
function formats.bits(format, value)
  local bits = string.unpack("<I" .. format.size, formats.pack(format, { value }))
  return ("%0" .. 2 * format.size .. "x"):format(bits)
end

---Whether two values have the same bits, where any NaN equals any other.
---@param x number
---@param y number
---@return boolean
function formats.same(x, y)
  if x == y then
    return x ~= 0 or 1 / x == 1 / y
  end
  return x ~= x and y ~= y
end

return formats
