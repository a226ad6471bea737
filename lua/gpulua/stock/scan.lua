-- The stock scan, in Brent and Kung's order. With w the largest power of two that divides n, result
-- n is result n - w combined with the balanced tree of the last w elements. The tile's size has no
-- part in that. Results depend on this order, so it can never change.

local core = require "gpulua.core"
local errors = require "gpulua.errors"
local gpu = require "gpulua"
local maps = require "gpulua.maps"
local work = require "gpulua.stock.work"

local TILE = 2048
-- In words. It keeps the posts off the cache line that says whether a group gave up.
local BOARD_HEADER = 16
-- For an element of each chunk. NVIDIA's GPUs give a group 48 KiB unasked.
local MOST_LOCAL_BYTES = 32768

---@class gpulua.StockScan: gpulua.StockKernel
local scan = { options = { "output", "exclusive" } }

---Of the scan in one pass. A group needs a work-item for each digit of each of the board's levels.
---The patience counts reads of one post, and comes to tens of milliseconds.
scan.shape = { GPULUA_GROUP = 128, GPULUA_CHUNKS = 32, GPULUA_DIGIT = 4, GPULUA_PATIENCE = 1 << 16 }

---@param call gpulua.StockCall
function scan.check(call)
  local op, inputs = call.operator, call.inputs
  work.check_closed_operator(op, "scan")
  work.check_inputs(inputs, op.a)
  if op.a ~= "bool" or type(call.exclusive) ~= "boolean" then
    errors.check_type(call.exclusive, "exclusive, the first result,", "number", "value", "nil")
  end
  return op.a, inputs[1].count
end

---@param call gpulua.StockCall
---@return gpulua.Value shift, gpulua.Value initial
local function start_of(call)
  return gpu.u32(call.exclusive ~= nil and 1 or 0), gpu[call.operator.a](call.exclusive or 0)
end

---@param queue gpulua.Work
---@param call gpulua.StockCall
local function in_two_passes(queue, call)
  local op, inputs, output = call.operator, call.inputs, call.output
  local recipe = { name = "scan", operators = { scan = op }, types = { type = op.a } }
  local input, count = inputs[1].argument, output.count
  local ends = inputs[1]
  if count > TILE then
    ends = queue.scratch(op.a, count // TILE)
    queue.launch(recipe, "total_tiles", work.range(ends.count), ends.argument, input)
    in_two_passes(queue, { operator = op, inputs = { ends }, output = ends })
  end
  local range = work.range(work.tiles(count, TILE))
  local arguments = { output.argument, input, ends.argument, gpu.u64(count), start_of(call) }
  queue.launch(recipe, "scan_tiles", range, table.unpack(arguments))
end

---@param queue gpulua.Work
---@param call gpulua.StockCall
local function in_one_pass(queue, call)
  local op, count = call.operator, call.output.count
  local size, width = core.element_types[op.a].size, work.chunk_width(op.a)
  local shape = maps.merge(scan.shape, { GPULUA_WIDTH = width, GPULUA_HEADER = BOARD_HEADER })
  shape.GPULUA_CHUNKS =
    math.min(shape.GPULUA_CHUNKS, MOST_LOCAL_BYTES // size // shape.GPULUA_GROUP)
  local recipe = {
    name = "one_pass",
    library = "board",
    operators = { scan = op },
    types = { type = op.a },
    defines = shape,
  }
  local tile = shape.GPULUA_GROUP * shape.GPULUA_CHUNKS * width
  local tiles = count // tile
  local board = queue.scratch("u64", BOARD_HEADER + 2 * tiles * work.tiles(size, 4))
  local arguments = {
    call.output.argument,
    call.inputs[1].argument,
    board.argument,
    gpu.u32(tiles),
    start_of(call),
  }
  if tiles > 0 then
    local range = work.range(work.tiles(board.count, work.GROUP))
    queue.launch(recipe, "clear_board", range, board.argument, gpu.u64(board.count))
    range = { grid = tiles, block = shape.GPULUA_GROUP }
    queue.launch(recipe, "scan_tiles", range, table.unpack(arguments))
  end
  arguments[#arguments + 1] = gpu.u32(count % tile)
  local range = { grid = 1, block = shape.GPULUA_GROUP }
  queue.launch(recipe, "finish_tiles", range, table.unpack(arguments))
end

---@param queue gpulua.Work
---@param call gpulua.StockCall
function scan.lay_out(queue, call)
  local lay_out = work.takes_tuned_kernels(queue) and in_one_pass or in_two_passes
  lay_out(queue, call)
end

return scan
