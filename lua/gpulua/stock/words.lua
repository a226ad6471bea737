-- Exact sums in device memory, as kernels/sum/words.h lays them out.

local errors = require "gpulua.errors"
local gpu = require "gpulua"
local work = require "gpulua.stock.work"

---@class gpulua.FloatFormat
---@field bits integer
---@field precision integer The bits of the significand.
---@field least integer The exponent of the least subnormal.
---@field top integer The position of infinities, in powers of two above the least subnormal.

---The shape of a buffer of sums.
---@class gpulua.SumLayout
---@field type string
---@field count integer
---@field rows integer The words of a sum, beside its flags.
---@field lowest integer The first of them counts units of 2^lowest least subnormals.

local words = {
  HEADER = 16,
  ---Positions in the header, from 1.
  COUNT = { f32 = 1, f64 = 2 },
  FAULTS = 3,
  BAD_TYPE = 2,

  PLUS_INFINITY = 1,
  MINUS_INFINITY = 2,
  NAN = 3,
  HAS_TERMS = 4,
  HAS_PLUS_SIGN = 8,

  ---@type table<string, gpulua.FloatFormat>
  formats = {
    f32 = { bits = 32, precision = 24, least = -149, top = 254 },
    f64 = { bits = 64, precision = 53, least = -1074, top = 2046 },
  },
}

---@param type any
---@param what string
---@return gpulua.FloatFormat
function words.check_type(type, what)
  if not words.formats[type] then
    errors.usage("%s must be f32 or f64, not %s", what, tostring(type))
  end
  return words.formats[type]
end

---The rows that `gpulua_sum_add` needs for positions up to this one.
---@param position integer
---@return integer
function words.rows_for(position)
  return position // 8 + 5
end

---@param layout gpulua.SumLayout
---@return integer
function words.size(layout)
  return words.HEADER + (1 + layout.rows) * layout.count
end

---@param type string
---@return gpulua.Recipe
function words.recipe(type)
  local format = words.formats[type]
  return {
    name = "words",
    operators = {},
    types = { type = type, bits_type = "u" .. format.bits },
    defines = { GPULUA_PRECISION = format.precision },
  }
end

---@param queue gpulua.Work
---@param recipe gpulua.Recipe One that has kernels/stock/words.h.
---@param sums gpulua.Operand
function words.clear(queue, recipe, sums)
  local range = work.range(work.tiles(sums.count, work.GROUP))
  local size, count = gpu.u64(sums.count), gpu.u64(sums.layout.count)
  queue.launch(recipe, "clear_words", range, sums.argument, size, count)
end

---@param queue gpulua.Work
---@param recipe gpulua.Recipe
---@param sums gpulua.Operand
---@param output gpulua.Operand
function words.round(queue, recipe, sums, output)
  local layout = sums.layout --[[@as gpulua.SumLayout]]
  local range = work.range(work.tiles(layout.count, work.GROUP))
  local shape = { gpu.u64(layout.count), gpu.i32(layout.rows), gpu.i32(layout.lowest) }
  queue.launch(recipe, "round_words", range, output.argument, sums.argument, table.unpack(shape))
end

return words
