-- The stock reduce. Each tile of 8192 elements is folded in half until one is left: element i takes
-- element i + 4096, then i + 2048 and so on, where that one exists. The tiles' results are reduced
-- in the same way. Results depend on this order, so it can never change.

local errors = require "gpulua.errors"
local gpu = require "gpulua"
local operator = require "gpulua.builder.operator"
local work = require "gpulua.stock.work"

local TILE = 8192

---@class gpulua.StockReduce: gpulua.StockKernel
local reduce = { options = { "output", "map" } }

---@param call gpulua.StockCall
function reduce.check(call)
  local op, inputs, map = call.operator, call.inputs, call.map
  work.check_closed_operator(op, "reduce")
  if map == nil then
    work.check_inputs(inputs, op.a)
  else
    operator.check(map, "the map of reduce")
    work.check_inputs(inputs, map.a, map.b)
    if map.result and map.result ~= op.a then
      errors.usage("the map gives %s, where the operator needs %s", map.result, op.a)
    end
  end
  if inputs[1].count == 0 then
    errors.usage("reduce needs at least one element")
  end
  return op.a, 1
end

---@param queue gpulua.Work
---@param call gpulua.StockCall
function reduce.lay_out(queue, call)
  local op, map, count = call.operator, call.map, call.inputs[1].count
  local recipe = {
    name = "reduce",
    operators = { reduce = op, map = map },
    types = { type = op.a, a = map and map.a, b = map and map.b },
  }
  local tiles = work.tiles(count, TILE)
  local results = tiles == 1 and call.output or queue.scratch(op.a, tiles)
  local range = work.range(tiles)
  queue.launch(
    recipe,
    "reduce_tiles",
    range,
    results.argument,
    gpu.u64(count),
    work.arguments(call.inputs)
  )
  if tiles > 1 then
    reduce.lay_out(queue, { operator = op, inputs = { results }, output = call.output })
  end
end

return reduce
