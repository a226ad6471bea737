-- Checks a pipeline's definition and turns it into a plan. Nothing here touches the device.

local accumulators = require "gpulua.stock.accumulators"
local builder = require "gpulua.builder"
local core = require "gpulua.core"
local errors = require "gpulua.errors"
local gpu = require "gpulua"
local maps = require "gpulua.maps"
local operator = require "gpulua.builder.operator"
local place = require "gpulua.pipeline.place"
local sum = require "gpulua.stock.sum"
local work = require "gpulua.stock.work"

local DEFAULT_ROUND_LIMIT = 10000

---@class gpulua.Planner
---@field context gpulua.Context
---@field definition gpulua.PipelineDefinition
---@field plan gpulua.PipelinePlan
---@field operands table<string, gpulua.Operand> The user's buffers.
---@field stage_names table<string, boolean>
---@field programs table<string, integer> Positions in the plan's programs, by their settings.
---@field is_portable boolean Whether the plan must suit every device.
---@field is_specialized? boolean Whether it has come to suit only the context's.

---@param value any
---@param what string
---@return any[] value
local function check_list(value, what)
  errors.check_type(value, what, "table")
  local count = 0
  for _ in pairs(value) do
    count = count + 1
  end
  for index = 1, count do
    if value[index] == nil then
      errors.usage("%s must be a list with no gaps and no other keys", what)
    end
  end
  return value
end

---@param name string
---@param given any
---@return gpulua.PlanBuffer
local function plan_buffer(name, given)
  given = accumulators.is(given) and given.buffer or given
  errors.check_type(given, "it", "table", "array", "buffer")
  if core.type(given) == "buffer" then
    return { name = name, type = given.type, count = #given, borrowed = given }
  elseif core.type(given) == "table" then
    if #check_list(given, "it") ~= 2 then
      errors.usage('it must be a type and a count or a list, such as { "f32", 1024 }')
    end
    local element = core.type(given[1]) == "record" and given[1]
      or operator.check_scalar_type(given[1], "its type")
    if type(given[2]) == "number" then
      return { name = name, type = element, count = errors.check_integer(given[2], "its count", 0) }
    end
    given = gpu.array(element, given[2])
  end
  return { name = name, type = given.type, count = #given, initial = given }
end

---@param planner gpulua.Planner
---@param name any
---@param what string
---@return gpulua.Operand
local function find_operand(planner, name, what)
  if type(name) ~= "string" then
    errors.usage("%s must be the name of a buffer, not %s", what, core.type(name))
  end
  return place.look_up(planner.operands, name, "buffer")
end

---Gives the position of the stage's program in the plan, where stages with the same settings share
---one.
---@param planner gpulua.Planner
---@param stage gpulua.Stage
---@param key string Tells the program apart from others.
---@param make fun(): gpulua.Program|gpulua.Builder
---@return integer
local function plan_program(planner, stage, key, make)
  errors.check_type(stage.options, "options", "string", "table", "nil")
  errors.check_type(stage.defines, "defines", "table", "nil")
  errors.check_type(stage.policy, "policy", "policy", "table", "nil")
  key = ("%s %p %p %p"):format(key, stage.options, stage.defines, stage.policy)
  if planner.programs[key] then
    return planner.programs[key]
  end
  local program, options, policy = make(), nil, nil
  if builder.is(program) then
    program, options, policy = builder.request(program --[[@as gpulua.Builder]])
  end
  errors.check_type(program, "program", "program", "builder")
  if program.context ~= planner.context then
    errors.usage("the program belongs to another context")
  end
  local definition, programs = planner.definition, planner.plan.programs
  programs[#programs + 1] = {
    stage = stage.name,
    program = program --[[@as gpulua.Program]],
    options = { definition.options or {}, options or {}, stage.options or {} },
    defines = maps.merge(definition.defines, stage.defines),
    policy = stage.policy or policy or definition.policy,
  }
  planner.programs[key] = #programs
  return #programs
end

---@param planner gpulua.Planner
---@param stage gpulua.Stage
---@return gpulua.PlanStage
local function plan_launch(planner, stage)
  errors.check_type(stage.kernel, "kernel", "string")
  errors.check_keys(stage.launch, "launch", core.range_keys)
  local args = {}
  for index, argument in ipairs(check_list(stage.args == nil and {} or stage.args, "args")) do
    if type(argument) == "string" then
      find_operand(planner, argument, "an argument")
    end
    args[index] = accumulators.is(argument) and argument.buffer or argument
  end
  local program = plan_program(planner, stage, ("%p"):format(stage.program), function()
    return stage.program
  end)
  local step = { program = program, kernel = stage.kernel, launch = stage.launch, args = args }
  return { name = stage.name, steps = { step } }
end

---@param planner gpulua.Planner
---@param stage gpulua.Stage
---@return gpulua.PlanStage
local function plan_copy(planner, stage)
  local from = find_operand(planner, stage.copy, "copy")
  local to = find_operand(planner, stage.output, "output")
  if from.type ~= to.type or from.count ~= to.count then
    local layout = "cannot copy '%s' (%d of %s) to '%s' (%d of %s)"
    errors.usage(layout, stage.copy, from.count, from.type, stage.output, to.count, to.type)
  end
  return { name = stage.name, steps = { { copy = stage.copy, output = stage.output } } }
end

---@param planner gpulua.Planner
---@param stage gpulua.Stage
---@return gpulua.PlanStage
local function plan_fill(planner, stage)
  if find_operand(planner, stage.fill, "fill").layout then
    errors.usage("'%s' holds accumulators, which take clear and not fill", stage.fill)
  end
  errors.check_type(stage.value, "value", "number", "boolean", "value")
  return { name = stage.name, steps = { { fill = stage.fill, value = stage.value } } }
end

---@param planner gpulua.Planner
---@param stage gpulua.Stage
---@param steps gpulua.PlanStep[] Gets the launches.
---@return gpulua.Work
local function planned_work(planner, stage, steps)
  local queue, buffers = { device = planner.context.devices[1] }, planner.plan.buffers

  function queue.may_specialize()
    planner.is_specialized = not planner.is_portable
    return planner.is_specialized
  end

  function queue.launch(recipe, kernel, range, ...)
    local program = plan_program(planner, stage, work.key(recipe), function()
      return work.builder(planner.context, recipe)
    end)
    planner.plan.programs[program].is_stock = true
    steps[#steps + 1] = { program = program, kernel = kernel, launch = range, args = { ... } }
  end

  function queue.copy(to, from)
    steps[#steps + 1] = { copy = from.argument, output = to.argument }
  end

  function queue.scratch(type, count)
    local name = "scratch " .. #buffers
    while planner.operands[name] do
      name = name .. "'"
    end
    buffers[#buffers + 1] = { name = name, type = type, count = count, scratch = true }
    return { type = type, count = count, argument = name }
  end

  return queue
end

---@param planner gpulua.Planner
---@param stage gpulua.Stage
---@param kind string
---@return gpulua.PlanStage
local function plan_stock(planner, stage, kind)
  local kernel = require("gpulua.stock." .. kind) --[[@as gpulua.StockKernel]]
  local names = type(stage.input) == "table" and stage.input or { stage.input }
  local call = { operator = stage[kind], inputs = {}, map = stage.map, exclusive = stage.exclusive }
  for index, name in ipairs(check_list(names, "input")) do
    call.inputs[index] = find_operand(planner, name, "input")
  end
  call.output = find_operand(planner, stage.output, "output")
  work.check_operand(call.output, "the output", kernel.check(call))
  local steps = {}
  work.lay_out(planned_work(planner, stage, steps), kernel, call)
  return { name = stage.name, steps = steps }
end

---@param planner gpulua.Planner
---@param stage gpulua.Stage
---@param kind "sum"|"dot"
---@return gpulua.PlanStage
local function plan_sum(planner, stage, kind)
  local names = kind == "dot" and check_list(stage.dot, "dot") or { stage.sum }
  if kind == "dot" and #names ~= 2 then
    errors.usage("dot must name two buffers, not %d", #names)
  end
  local inputs, output, steps = {}, find_operand(planner, stage.output, "output"), {}
  for index, name in ipairs(names) do
    inputs[index] = find_operand(planner, name, kind)
  end
  sum.check(inputs, output)
  sum.lay_out(planned_work(planner, stage, steps), inputs, output)
  return { name = stage.name, steps = steps }
end

---@param planner gpulua.Planner
---@param stage gpulua.Stage
---@param kind "clear"|"round"
---@return gpulua.PlanStage
local function plan_accumulators(planner, stage, kind)
  local sums, steps = find_operand(planner, stage[kind], kind), {}
  if not sums.layout then
    errors.usage("%s needs accumulators, and '%s' is a plain buffer", kind, stage[kind])
  end
  local output = kind == "round" and find_operand(planner, stage.output, "output") or nil
  accumulators[kind](planned_work(planner, stage, steps), sums, output)
  return { name = stage.name, steps = steps }
end

---@param planner gpulua.Planner
---@param stop any
---@return gpulua.StopCondition
local function plan_stop(planner, stop)
  errors.check_type(stop, "stop", "table", "function")
  if type(stop) == "function" then
    return stop
  end
  errors.check_keys(stop, "stop", { "buffer", "at_most" })
  errors.check_type(stop.at_most, "stop.at_most", "number")
  local tested = find_operand(planner, stop.buffer, "stop.buffer")
  local kind = core.element_types[tested.type].kind
  if tested.count ~= 1 then
    errors.usage("stop tests a buffer of one element, and '%s' has %d", stop.buffer, tested.count)
  elseif kind == "record" or kind == "complex" then
    errors.usage("stop tests a real number, and '%s' holds %s", stop.buffer, tested.type)
  end
  return { buffer = stop.buffer, at_most = stop.at_most }
end

local plan_stages

---@param planner gpulua.Planner
---@param stage gpulua.Stage
---@return gpulua.PlanStage
local function plan_loop(planner, stage)
  local planned = { name = stage.name }
  if stage.stop ~= nil and stage.times == nil then
    planned.stop = plan_stop(planner, stage.stop)
    planned.times = errors.check_integer(stage.limit or DEFAULT_ROUND_LIMIT, "limit", 1)
  elseif stage.times ~= nil and stage.stop == nil and stage.limit == nil then
    planned.times = errors.check_integer(stage.times, "times", 0)
  else
    errors.usage("a repeating stage takes either times, or stop and perhaps limit")
  end
  planned.stages = plan_stages(planner, stage.stages)
  return planned
end

---Each kind of stage: the key that marks it, its planner, and its other keys. The order matters,
---since a reduce can have a `map`.
---@type { key: string, plan: function, others: string[], builds: boolean? }[]
local kinds = {
  { key = "kernel", plan = plan_launch, others = { "program", "launch", "args" }, builds = true },
  { key = "copy", plan = plan_copy, others = { "output" } },
  { key = "fill", plan = plan_fill, others = { "value" } },
  { key = "reduce", plan = plan_stock, others = { "input", "output", "map" }, builds = true },
  { key = "scan", plan = plan_stock, others = { "input", "output", "exclusive" }, builds = true },
  { key = "map", plan = plan_stock, others = { "input", "output" }, builds = true },
  { key = "sum", plan = plan_sum, others = { "output" }, builds = true },
  { key = "dot", plan = plan_sum, others = { "output" }, builds = true },
  { key = "clear", plan = plan_accumulators, others = {}, builds = true },
  { key = "round", plan = plan_accumulators, others = { "output" }, builds = true },
  { key = "stages", plan = plan_loop, others = { "times", "stop", "limit" } },
}

---@param planner gpulua.Planner
---@param stage gpulua.Stage
---@return gpulua.PlanStage
local function plan_stage(planner, stage)
  if planner.stage_names[stage.name] then
    errors.usage("an earlier stage has the same name")
  end
  planner.stage_names[stage.name] = true
  for _, kind in ipairs(kinds) do
    if stage[kind.key] ~= nil then
      local keys = { "name", kind.key, table.unpack(kind.others) }
      if kind.builds then
        table.move({ "options", "defines", "policy" }, 1, 3, #keys + 1, keys)
      end
      errors.check_keys(stage, "the stage", keys)
      return kind.plan(planner, stage, kind.key)
    end
  end
  error(errors.new("usage", "it needs one of " .. table.concat(maps.pluck(kinds, "key"), ", ")))
end

---@param planner gpulua.Planner
---@param stages any
---@return gpulua.PlanStage[]
function plan_stages(planner, stages)
  local planned = {}
  for index, stage in ipairs(check_list(stages, "stages")) do
    errors.check_type(stage, "stage " .. index, "table")
    errors.check_type(stage.name, "the name of stage " .. index, "string")
    planned[index] = place.in_stage(stage.name, plan_stage, planner, stage)
  end
  if #planned == 0 then
    errors.usage("stages is empty")
  end
  return planned
end

---@param context gpulua.Context
---@param definition any
---@param is_portable? boolean
---@return gpulua.PipelinePlan
local function make_plan(context, definition, is_portable)
  local keys = { "name", "buffers", "stages", "options", "defines", "policy" }
  errors.check_keys(definition, "the pipeline", keys)
  errors.check_type(definition.name, "the pipeline's name", "string", "nil")
  errors.check_type(definition.buffers, "buffers", "table")
  errors.check_type(definition.options, "options", "string", "table", "nil")
  errors.check_type(definition.defines, "defines", "table", "nil")
  for name in pairs(definition.buffers) do
    errors.check_type(name, "each key of buffers", "string")
  end

  local plan = { name = definition.name or "pipeline", programs = {}, buffers = {} }
  local operands = {}
  for index, name in ipairs(maps.sorted_keys(definition.buffers)) do
    local given = definition.buffers[name]
    local buffer = place.in_buffer(name, plan_buffer, name, given)
    local layout = accumulators.is(given) and accumulators.operand(given).layout or nil
    plan.buffers[index] = buffer
    operands[name] = { type = buffer.type, count = buffer.count, argument = name, layout = layout }
    operands[name].is_unaligned = buffer.borrowed and core.is_unaligned(buffer.borrowed)
  end
  local planner = {
    context = context,
    definition = definition,
    plan = plan,
    operands = operands,
    stage_names = {},
    programs = {},
    is_portable = is_portable or false,
  }
  plan.stages = plan_stages(planner, definition.stages)
  plan.portable = planner.is_specialized and make_plan(context, definition, true) or nil
  return plan
end

return make_plan
