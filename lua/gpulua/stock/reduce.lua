-- The stock reduce. Each tile of 8192 elements is folded in half until one is left: element i takes
-- element i + 4096, then i + 2048 and so on, where that one exists. The tiles' results are reduced
-- in the same way. Results depend on this order, so it can never change.

local errors = require "gpulua.errors"
local gpu = require "gpulua"
local operator = require "gpulua.builder.operator"
local work = require "gpulua.stock.work"

local TILE = 8192

local SOURCE = [[
#if defined(gpulua_b)
#define GPULUA_LOAD(i) gpulua_map(a[i], b[i])
#elif defined(gpulua_a)
#define GPULUA_LOAD(i) gpulua_map(a[i])
#else
#define gpulua_a gpulua_type
#define GPULUA_LOAD(i) a[i]
#endif

// The first five folds of a whole tile, for one work-item. As one expression they have no branch,
// so all 32 coalesced loads can be in flight together.
#define GPULUA_2(i) gpulua_reduce(GPULUA_LOAD(i), GPULUA_LOAD(i + 4096))
#define GPULUA_4(i) gpulua_reduce(GPULUA_2(i), GPULUA_2(i + 2048))
#define GPULUA_8(i) gpulua_reduce(GPULUA_4(i), GPULUA_4(i + 1024))
#define GPULUA_16(i) gpulua_reduce(GPULUA_8(i), GPULUA_8(i + 512))
#define GPULUA_32(i) gpulua_reduce(GPULUA_16(i), GPULUA_16(i + 256))

GPU_KERNEL void reduce_tiles(GPU_GLOBAL gpulua_type *output, gpu_u64 count,
                             GPU_GLOBAL const gpulua_a *GPU_RESTRICT a
#ifdef gpulua_b
                             , GPU_GLOBAL const gpulua_b *GPU_RESTRICT b
#endif
) {
  GPU_SHARED gpulua_type columns[256];
  const unsigned item = (unsigned)gpu_local_id(0);
  const size_t start = gpu_group_id(0) * 8192;
  const size_t first = start + item;
  const unsigned size = count - start < 8192 ? (unsigned)(count - start) : 8192;

  if (size == 8192) {
    columns[item] = GPULUA_32(first);
  } else if (item < size) {
    gpulua_type rows[32];
    const unsigned height = (size - item + 255) / 256;
    for (unsigned row = 0; row < height; row++)
      rows[row] = GPULUA_LOAD(first + row * 256);
    for (unsigned step = 16; step > 0; step /= 2)
      for (unsigned row = 0; row < step && row + step < height; row++)
        rows[row] = gpulua_reduce(rows[row], rows[row + step]);
    columns[item] = rows[0];
  }

  for (unsigned step = 128; step > 0; step /= 2) {
    gpu_barrier();
    if (item < step && item + step < size)
      columns[item] = gpulua_reduce(columns[item], columns[item + step]);
  }
  if (item == 0)
    output[gpu_group_id(0)] = columns[0];
}
]]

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
    source = SOURCE,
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
