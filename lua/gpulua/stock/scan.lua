-- The stock scan, in Brent and Kung's order. With w the largest power of two that divides n, result
-- n is result n - w combined with the balanced tree of the last w elements. The tile's size has no
-- part in that. Results depend on this order, so it can never change.

local errors = require "gpulua.errors"
local gpu = require "gpulua"
local work = require "gpulua.stock.work"

local TILE = 2048

---@class gpulua.StockScan: gpulua.StockKernel
local scan = { options = { "output", "exclusive" } }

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

---@param queue gpulua.Work
---@param call gpulua.StockCall
function scan.lay_out(queue, call)
  local op, inputs, output = call.operator, call.inputs, call.output
  local recipe = { name = "scan", operators = { scan = op }, types = { type = op.a } }
  local input, count = inputs[1].argument, output.count
  local shift, initial = gpu.u32(call.exclusive ~= nil and 1 or 0), gpu[op.a](call.exclusive or 0)
  local ends = inputs[1]
  if count > TILE then
    ends = queue.scratch(op.a, count // TILE)
    queue.launch(recipe, "total_tiles", work.range(ends.count), ends.argument, input)
    scan.lay_out(queue, { operator = op, inputs = { ends }, output = ends })
  end
  local range = work.range(work.tiles(count, TILE))
  local arguments = { output.argument, input, ends.argument, gpu.u64(count), shift, initial }
  queue.launch(recipe, "scan_tiles", range, table.unpack(arguments))
end

return scan
