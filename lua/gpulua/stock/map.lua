-- The stock map.

local gpu = require "gpulua"
local operator = require "gpulua.builder.operator"
local work = require "gpulua.stock.work"

local SOURCE = [[
GPU_KERNEL void map_elements(GPU_GLOBAL gpulua_out *output, gpu_u64 count,
                             GPU_GLOBAL const gpulua_a *a
#ifdef gpulua_b
                             , GPU_GLOBAL const gpulua_b *b
#endif
) {
  const size_t i = gpu_global_id(0);
  if (i < count) {
#ifdef gpulua_b
    output[i] = gpulua_map(a[i], b[i]);
#else
    output[i] = gpulua_map(a[i]);
#endif
  }
}
]]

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
    source = SOURCE,
    operators = { map = op },
    types = { a = op.a, b = op.b, out = output.type },
  }
  local range = work.range(work.tiles(output.count, work.GROUP))
  local count = gpu.u64(output.count)
  queue.launch(recipe, "map_elements", range, output.argument, count, work.arguments(inputs))
end

return map
