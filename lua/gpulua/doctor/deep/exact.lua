-- The operations that f64 arithmetic and one more rounding would get wrong.
--
-- The others need nothing special. A sum, product, quotient or root that is rounded to f64 and
-- then to a format of at most 25 bits is correctly rounded.

local exact = {}

---@param x number
---@param y number
---@return number sum
---@return number error what rounding the sum lost
local function two_sum(x, y)
  local sum = x + y
  local part = sum - x
  return sum, (x - (sum - part)) + (y - part)
end

---Dekker's product, for factors that are far from overflow and underflow.
---@param x number
---@param y number
---@return number product
---@return number error
local function two_product(x, y)
  local product, x_scaled, y_scaled = x * y, x * 0x8000001, y * 0x8000001
  local x_high, y_high = x_scaled - (x_scaled - x), y_scaled - (y_scaled - y)
  local x_low, y_low = x - x_high, y - y_high
  return product, x_high * y_high - product + x_high * y_low + x_low * y_high + x_low * y_low
end

---An inexact sum becomes the neighbour whose last bit is 1, which no later rounding takes for a tie.
---@param x number
---@param y number
---@return number
local function sum_to_odd(x, y)
  local sum, lost = two_sum(x, y)
  if lost == 0 or lost ~= lost then
    return sum
  end
  local bits = string.unpack("i8", string.pack("d", sum))
  bits = ((lost > 0) == (sum > 0) and bits or bits - 1) | 1
  return (string.unpack("d", string.pack("i8", bits)))
end

---@param x number finite, and not zero
---@return number significand with a magnitude from 1 to 2
---@return integer exponent
local function split(x)
  local shift = math.abs(x) < 0x1p-1022 and 64 or 0
  local bits = string.unpack("i8", string.pack("d", x * 2.0 ^ shift))
  local significand = string.unpack("d", string.pack("i8", bits & ~(0x7ff << 52) | 1023 << 52))
  return significand, (bits >> 52 & 0x7ff) - 1023 - shift
end

---Scales `high + low`, where `high` is that sum rounded, by a power of two with one rounding.
---@param high number
---@param low number
---@param exponent integer
---@return number
local function scale(high, low, exponent)
  local significand, own = split(high)
  exponent = exponent + own
  if exponent >= -1022 then
    return significand * 2.0 ^ exponent
  end
  -- A subnormal is a whole number of the least one, and `low` decides a tie.
  local units = math.abs(significand) * 2.0 ^ math.max(exponent + 1074, -2)
  local whole = units + 0x1p52 - 0x1p52
  if low ~= 0 and math.abs(whole - units) == 0.5 then
    whole = units + ((low > 0) == (high > 0) and 0.5 or -0.5)
  end
  return whole * (high > 0 and 0x1p-1074 or -0x1p-1074)
end

---Boldo and Melquiond's emulation, on significands so that nothing overflows on the way.
---@param x number
---@param y number
---@param z number
---@return number
local function fma_f64(x, y, z)
  if x == 0 or y == 0 or x - x ~= 0 or y - y ~= 0 then
    return x * y + z
  elseif z == 0 then
    return x * y
  elseif z - z ~= 0 then
    return z
  end
  local x_significand, x_exponent = split(x)
  local y_significand, y_exponent = split(y)
  local z_significand, z_exponent = split(z)
  local exponent = x_exponent + y_exponent
  if z_exponent - exponent > 60 then
    return z
  end
  -- Below the product's last bit, only the sign of z matters.
  local addend = z_significand * 2.0 ^ math.max(z_exponent - exponent, -200)
  local product, product_error = two_product(x_significand, y_significand)
  local sum, sum_error = two_sum(addend, product)
  local high, low = two_sum(sum, sum_to_odd(sum_error, product_error))
  return high == 0 and 0.0 or scale(high, low, exponent)
end

---@param format gpulua.DeepFormat
---@param x number
---@param y number
---@param z number
---@return number
function exact.fma(format, x, y, z)
  -- The product of two narrower floats is exact in f64.
  return format.size == 8 and fma_f64(x, y, z) or format.round(sum_to_odd(x * y, z))
end

---@param format gpulua.DeepFormat a float
---@param from gpulua.DeepFormat an integer
---@param value integer
---@return number
function exact.from_integer(format, from, value)
  local high = from.signed and value // 0x100000000 or value >> 32
  local x, y = high * 0x1p32, (value & 0xffffffff) + 0.0
  return format.size == 8 and x + y or format.round(sum_to_odd(x, y))
end

---The floats strictly between these convert to an integer format.
---@param format gpulua.DeepFormat
---@return number low
---@return number high
function exact.range(format)
  local high = 2.0 ^ (8 * format.size - (format.signed and 1 or 0))
  return format.signed and -high or -1.0, high
end

---@param format gpulua.DeepFormat an integer
---@param value number
---@return integer? nil where C leaves the conversion undefined
function exact.to_integer(format, value)
  local low, high = exact.range(format)
  if value > low and value < high then
    return math.tointeger((math.modf(value >= 0x1p63 and value - 0x1p64 or value)))
  end
end

return exact
