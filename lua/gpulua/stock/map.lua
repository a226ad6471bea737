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
    operators = { map = op },
    types = { a = op.a, b = op.b, out = output.type },
  }
  local range = work.range(work.tiles(output.count, work.GROUP))
  local count = gpu.u64(output.count)
  queue.launch(recipe, "map_elements", range, output.argument, count, work.arguments(inputs))
end

return map
