-- `ctx:map`, `ctx:reduce`, `ctx:scan`, `ctx:sum` and `ctx:dot`: the stock kernels, run at once.

local errors = require "gpulua.errors"
local immediate = require "gpulua.stock.immediate"
local maps = require "gpulua.maps"
local work = require "gpulua.stock.work"

local operand = immediate.operand

local stock = {}

---@param name string
---@param context gpulua.Context
---@param op any
---@param input any
---@param options any
---@return gpulua.Buffer output
local function run(name, context, op, input, options)
  local kernel = require("gpulua.stock." .. name) --[[@as gpulua.StockKernel]]
  local queue = immediate.work(context)
  options = options == nil and {} or options
  errors.check_keys(options, "the options of " .. name, kernel.options)
  local call = { operator = op, map = options.map, exclusive = options.exclusive }
  call.inputs = maps.convert(type(input) == "table" and input or { input }, operand, "the input")
  call.output = options.output ~= nil and operand(options.output, "the output") or nil
  local element, count = kernel.check(call)
  if call.output then
    work.check_operand(call.output, "the output", element, count)
  elseif name == "reduce" then
    call.output = queue.scratch(element, 1)
  else
    call.output = operand(context:buffer(element, count), "the output")
  end
  work.tuned_or_plain(function()
    work.lay_out(queue, kernel, call)
  end, function()
    work.lay_out(immediate.work(context, true), kernel, call)
  end)
  return call.output.argument --[[@as gpulua.Buffer]]
end

function stock.map(context, op, input, options)
  return run("map", context, op, input, options)
end

function stock.reduce(context, op, input, options)
  local output = run("reduce", context, op, input, options)
  return options and options.output or output:read()[1]
end

function stock.scan(context, op, input, options)
  return run("scan", context, op, input, options)
end

---@param result gpulua.Operand
---@return gpulua.Array
local function read(result)
  local buffer = result.argument --[[@as gpulua.Buffer]]
  return buffer:read()
end

---@param name string
---@param context gpulua.Context
---@param inputs gpulua.Operand[]
---@param options any
---@return number|gpulua.Buffer|gpulua.Partial
local function run_exact(name, context, inputs, options)
  local sum, queue = require "gpulua.stock.sum", immediate.work(context)
  options = options == nil and {} or options
  errors.check_keys(options, "the options of " .. name, { "output", "partial" })
  errors.check_type(options.partial, "partial", "boolean", "nil")
  local output = options.output ~= nil and operand(options.output, "the output") or nil
  sum.check(inputs, output)
  if options.partial then
    if output then
      errors.usage("%s takes output or partial, not both", name)
    end
    local total = sum.lay_out(queue, inputs)
    return require("gpulua.stock.partial").from_words(read(total), total.layout, 1)
  end
  output = output or queue.scratch(inputs[1].type, 1)
  sum.lay_out(queue, inputs, output)
  return options.output or read(output)[1]
end

function stock.sum(context, x, options)
  errors.check_type(context, "the context", "context")
  return run_exact("sum", context, { operand(x, "the input") }, options)
end

function stock.dot(context, x, y, options)
  errors.check_type(context, "the context", "context")
  local inputs = { operand(x, "the first input"), operand(y, "the second input") }
  return run_exact("dot", context, inputs, options)
end

return stock
