-- A sum that is not rounded yet, on the host. Its number is a two's complement integer in 32-bit
-- limbs, whose unit is the square of the least subnormal. docs/internals/formats.md has the format.

local class = require "gpulua.class"
local core = require "gpulua.core"
local errors = require "gpulua.errors"
local gpu = require "gpulua"
local words = require "gpulua.stock.words"

local MAGIC, VERSION = "GPULUSUM", 1
local HEADER, CHECK_BYTES = "<c8 I2 I1 I1", 4
local LIMB = 1 << 32
-- There is room for 2^64 of the largest products.
local LIMBS = { f32 = 20, f64 = 134 }

---@class gpulua.PartialState
---@field type string
---@field flags integer
---@field limbs integer[] From the lowest. Only the last is signed.

local partial = {}
local methods = {}

local Partial = class {
  name = "partial",
  methods = methods,
  fields = { "type" },
  describe = function(state)
    return ("sum of %s, near %.17g"):format(state.type, partial.round(state))
  end,
}

---@param type string
---@return integer[]
local function zero(type)
  return gpu.array("i64", LIMBS[type]):totable()
end

---@param limbs integer[]
---@return integer[] limbs
local function carry(limbs)
  for index = 1, #limbs - 1 do
    limbs[index], limbs[index + 1] = limbs[index] % LIMB, limbs[index + 1] + limbs[index] // LIMB
  end
  return limbs
end

---Gives each sum one form, so that its bytes do not depend on how it was made.
---@param type string
---@param flags integer
---@param limbs integer[]
---@return gpulua.Partial
local function new(type, flags, limbs)
  if flags & words.NAN ~= 0 then
    flags, limbs = flags & words.NAN, zero(type)
  end
  local last = carry(limbs)[#limbs]
  if last < -LIMB // 2 or last >= LIMB // 2 then
    errors.raise("limit", "a partial sum has room for 2^64 terms, and this one has outgrown it")
  end
  return Partial.new { type = type, flags = flags, limbs = limbs }
end

---@param array gpulua.Array The contents of a buffer of sums.
---@param layout gpulua.SumLayout
---@param index integer
---@param flags? integer Flags to add to the sum's own.
---@return gpulua.Partial
function partial.from_words(array, layout, index, flags)
  local limbs, first = zero(layout.type), words.HEADER + index
  flags = array[first] | (flags or 0)
  local lowest = layout.lowest - words.formats[layout.type].least
  for row = 1, flags & words.NAN == 0 and layout.rows or 0 do
    local word = array[first + row * layout.count] --[[@as integer]]
    if word ~= 0 then
      local position = lowest + 8 * (row - 1)
      local at, scale = position // 32 + 1, 1 << position % 32
      local low, high = word % LIMB * scale, word // LIMB * scale
      limbs[at] = limbs[at] + low % LIMB
      limbs[at + 1] = limbs[at + 1] + low // LIMB + high % LIMB
      limbs[at + 2] = limbs[at + 2] + high // LIMB
    end
  end
  return new(layout.type, flags, limbs)
end

---The bits of the nearest float to a number that is not negative, and whether that number is 0.
---@param limbs integer[]
---@param format gpulua.FloatFormat
---@return integer bits, boolean is_zero
local function nearest(limbs, format)
  local function bit(position)
    return limbs[position // 32 + 1] >> position % 32 & 1
  end
  local lowest, highest = 0, 32 * #limbs - 1
  while highest >= 0 and bit(highest) == 0 do
    highest = highest - 1
  end
  while lowest < highest and bit(lowest) == 0 do
    lowest = lowest + 1
  end
  local last, kept = math.max(highest + 1 - format.precision, -format.least), 0
  for position = highest, last, -1 do
    kept = kept << 1 | bit(position)
  end
  local rounds_up = bit(last - 1) & (lowest < last - 1 and 1 or kept)
  local position, one = last + format.least, 1 << format.precision - 1
  return position < format.top and position * one + kept + rounds_up or (format.top + 1) * one,
    highest < 0
end

---@param state gpulua.PartialState
---@return number
function partial.round(state)
  if state.flags & words.NAN ~= 0 then
    local infinity = state.flags == words.PLUS_INFINITY and math.huge or -math.huge
    return state.flags == words.NAN and gpu.from_bits("f32", { 0x7fc00000 })[1] or infinity
  end
  local format, is_negative, size = words.formats[state.type], state.limbs[#state.limbs] < 0, {}
  for index, limb in ipairs(state.limbs) do
    size[index] = is_negative and -limb or limb
  end
  local bits, is_zero = nearest(carry(size), format)
  if is_negative or (is_zero and state.flags == words.HAS_TERMS) then
    bits = bits | 1 << format.bits - 1
  end
  return gpu.from_bits(state.type, { bits })[1]
end

---@param body string
---@return string
local function check_of(body)
  return string.pack(">I4", tonumber(core.digest(body):sub(1, 2 * CHECK_BYTES), 16))
end

---@param type string
---@return string
local function layout_of_limbs(type)
  return "<" .. ("I4"):rep(LIMBS[type] - 1) .. "i4"
end

---@param bytes string
---@return gpulua.PartialState
local function decode(bytes)
  if #bytes < HEADER:packsize() or bytes:sub(1, #MAGIC) ~= MAGIC then
    errors.usage("the string is not a partial sum, as partial:bytes() gives")
  end
  local _, version, bits, flags, start = HEADER:unpack(bytes)
  if version ~= VERSION then
    errors.usage("the partial sum has version %d, and this gpulua reads %d", version, VERSION)
  end
  local type, body = "f" .. bits, bytes:sub(1, -CHECK_BYTES - 1)
  if not LIMBS[type] or #body ~= start - 1 + 4 * LIMBS[type] or body .. check_of(body) ~= bytes then
    errors.usage("the partial sum is damaged: its length or its checksum is wrong")
  end
  local limbs = { layout_of_limbs(type):unpack(body, start) }
  limbs[#limbs] = nil
  return { type = type, flags = flags, limbs = limbs }
end

---`gpu.merge_sums`.
---@param parts (gpulua.Partial|string)[]
---@return gpulua.Partial
function partial.merge(parts)
  errors.check_type(parts, "the partial sums", "table")
  local type, flags, limbs = nil, 0, {}
  -- The order makes no difference, so no key is passed over.
  for key, part in pairs(parts) do
    if not Partial.is(part) and core.type(part) ~= "string" then
      errors.usage("item %s must be a partial sum or its bytes, not %s", key, core.type(part))
    end
    local state = Partial.is(part) and Partial.state(part) or decode(part --[[@as string]])
    if type and state.type ~= type then
      errors.usage("cannot merge partial sums of f32 with those of f64")
    end
    type, flags = state.type, flags | state.flags
    for index, limb in ipairs(state.limbs) do
      limbs[index] = (limbs[index] or 0) + limb
    end
  end
  if not type then
    errors.usage("merge_sums needs a list of at least one partial sum")
  end
  return new(type --[[@as string]], flags, limbs)
end

function methods:round()
  return partial.round(Partial.state(self))
end

function methods:bytes()
  local state = Partial.state(self)
  local body = HEADER:pack(MAGIC, VERSION, words.formats[state.type].bits, state.flags)
    .. layout_of_limbs(state.type):pack(table.unpack(state.limbs))
  return body .. check_of(body)
end

return partial
