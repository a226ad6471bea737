-- The stock map.

local gpu = require "gpulua"
local operator = require "gpulua.builder.operator"
local work = require "gpulua.stock.work"

-- Up to here each element has a work-item, which fills a GPU and lets gpu.check name the element.
local MOST_UNBATCHED = 1 << 20

---@class gpulua.StockMap: gpulua.StockKernel
local map = { options = { "output" } }

---@param call gpulua.StockCall
function map.check(call)
  local op, inputs, output = call.operator, call.inputs, call.output
  operator.check(op, "the operator of map")
  work.check_inputs(inputs, op.a, op.b)
  return op.result or (output and output.type) or "u8", inputs[1].count
end

---@param queue gpulua.Work
---@param call gpulua.StockCall
function map.lay_out(queue, call)
  local op, inputs, output = call.operator, call.inputs, call.output
  local width = work.chunk_width(op.a)
  local recipe = {
    name = "map",
    operators = { map = operator.into(op, output.type) },
    types = { a = op.a, b = op.b, out = output.type },
    defines = { GPULUA_WIDTH = width },
  }
  local tile = work.GROUP * (output.count > MOST_UNBATCHED and width or 1)
  local range = work.range(work.tiles(output.count, tile))
  local arguments =
    { output.argument, gpu.u64(output.count), gpu.u32(tile), work.arguments(inputs) }
  queue.launch(recipe, "map_elements", range, table.unpack(arguments))
end

return map
