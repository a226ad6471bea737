-- The exact sum of one input, or dot product of two. No number here is part of a result.

local errors = require "gpulua.errors"
local gpu = require "gpulua"
local words = require "gpulua.stock.words"
local work = require "gpulua.stock.work"

local MOST_TERMS = 512

---How kernels/stock/sum.h splits its work. A group's bins fit the 32 KiB that OpenCL promises.
---@class gpulua.SumShape
---@field digit integer The bits from one bin to the next: 16 for a sum of f32, or else 53.
---@field spill integer The further bins that a term reaches.
---@field group integer
---@field batch integer The terms that a work-item loads at once.
---@field groups integer A work-item takes more batches until there are at most this many groups.

local sum = {
  ---By type, and then by the number of inputs. bench/stock.lua tries others.
  ---@type table<string, gpulua.SumShape[]>
  shapes = {
    f32 = {
      { digit = 16, spill = 0, group = 128, batch = 16, groups = 8192 },
      { digit = 53, spill = 1, group = 128, batch = 8, groups = 8192 },
    },
    f64 = {
      { digit = 53, spill = 1, group = 64, batch = 16, groups = 4096 },
      { digit = 53, spill = 2, group = 32, batch = 16, groups = 8192 },
    },
  },
}

---@param inputs gpulua.Operand[]
---@param output? gpulua.Operand
function sum.check(inputs, output)
  local x, y = inputs[1], inputs[2]
  words.check_type(x.type, "the type of an exact sum's input")
  if y and (y.type ~= x.type or y.count ~= x.count) then
    local layout = "the inputs of dot must be alike, not %d of %s and %d of %s"
    errors.usage(layout, x.count, x.type, y.count, y.type)
  end
  if output then
    work.check_output(output, x.type, 1)
  end
end

---@param queue gpulua.Work
---@param inputs gpulua.Operand[]
---@param output? gpulua.Operand
---@return gpulua.Operand words
local function add_up(queue, inputs, output)
  local type, count = inputs[1].type, inputs[1].count
  local format, shape = words.formats[type], sum.shapes[type][#inputs]
  local bin_rows = #inputs * format.top // shape.digit + 1 + shape.spill
  local recipe = words.recipe(type)
  recipe.name, recipe.library, recipe.types.b = "sum", recipe.name, inputs[2] and type
  recipe.defines.GPULUA_DIGIT, recipe.defines.GPULUA_ROWS = shape.digit, bin_rows
  recipe.defines.GPULUA_GROUP, recipe.defines.GPULUA_BATCH = shape.group, shape.batch

  local rows = words.rows_for((bin_rows - 1) * shape.digit + 32)
  local layout = { type = type, count = 1, rows = rows, lowest = (#inputs - 1) * format.least }
  local total = queue.scratch("u64", words.size(layout))
  total.layout = layout
  words.clear(queue, recipe, total)

  local batches = math.max(work.tiles(count, shape.groups * shape.group * shape.batch), 1)
  local terms = math.min(batches * shape.batch, MOST_TERMS)
  local range = { grid = work.tiles(count, shape.group * terms), block = shape.group }
  local sizes = { total.argument, gpu.u64(count), gpu.u32(terms), work.arguments(inputs) }
  queue.launch(recipe, "sum_tiles", range, table.unpack(sizes))
  if output then
    words.round(queue, recipe, total, output)
  end
  return total
end

---@param queue gpulua.Work
---@param inputs gpulua.Operand[]
---@param output? gpulua.Operand Without it, the sum is not rounded.
---@return gpulua.Operand words
function sum.lay_out(queue, inputs, output)
  return work.aligned(queue, inputs, output, function(...)
    return add_up(queue, ...)
  end) --[[@as gpulua.Operand]]
end

return sum
