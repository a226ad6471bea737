-- The stock map.

local gpu = require "gpulua"
local operator = require "gpulua.builder.operator"
local work = require "gpulua.stock.work"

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
  local recipe = {
    name = "map",
    operators = { map = operator.into(op, output.type) },
    types = { a = op.a, b = op.b, out = output.type },
  }
  local width = 1
  if work.takes_tuned_kernels(queue) then
    width = work.chunk_width(op.a)
    recipe.name, recipe.defines = "map_chunks", { GPULUA_WIDTH = width }
  end
  local range = work.range(work.tiles(output.count, work.GROUP * width))
  local count = gpu.u64(output.count)
  queue.launch(recipe, "map_elements", range, output.argument, count, work.arguments(inputs))
end

return map
