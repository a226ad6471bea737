-- What an experiment studies, a kernel or a pipeline, behind one interface.

local arguments = require "gpulua.experiment.plan.arguments"
local codec = require "gpulua.experiment.codec"
local core = require "gpulua.core"
local errors = require "gpulua.errors"
local gpu = require "gpulua"
local maps = require "gpulua.maps"
local options = require "gpulua.experiment.plan.options"

local subject = {}

---What a variant runs, on any target.
---@class gpulua.lab.Task
---@field work gpulua.lab.Work
---@field digest string
---@field inputs_digest string of just what a reference function sees
---@field inputs gpulua.Array[]
---@field output_types gpulua.ScalarType[]
---@field has_domain? boolean whether gpu.every() sets the size of the launch
---@field call fun(reference: function): any calls it with copies of the inputs

---@class gpulua.lab.Subject
---@field name string
---@field context gpulua.Context
---@field content string a digest of the sources, though not of the files that they include
---@field location string a digest of where those files are looked for
---@field requests fun(context: gpulua.Context, changes: gpulua.PlanChanges, params: table): table[]
---@field task fun(params: table): gpulua.lab.Task

---@param definitions gpulua.ProgramDefinition[]
---@return string
local function location_of(definitions)
  local places = {}
  for index, definition in ipairs(definitions) do
    places[index] = { include_dirs = definition.include_dirs }
    for position, part in ipairs(definition.sources) do
      places[index][position] = part.file
    end
  end
  return codec.digest(places)
end

---@param value any a setting, or a function that gives it
---@param params table
---@return any
local function resolve(value, params)
  if type(value) == "function" then
    return (value(maps.merge(params)))
  end
  return value
end

---@param given gpulua.Range?
---@param params table
---@param size integer? the work-items, where a domain settles them
---@return gpulua.Range
local function range_of(given, params, size)
  errors.check_type(given, "launch", "table", size and "nil" or "table")
  local range = maps.merge(given)
  errors.check_keys(range, "launch", core.range_keys)
  if size and (range.global or range.grid or range.block or range.offset) then
    errors.usage("gpu.every() sets the size of the launch, which may give only `group`")
  elseif params.group and range.grid then
    errors.usage("a variant's `group` needs a launch with `global`, not `grid`")
  end
  range.global, range.group = size or range.global, params.group or range.group
  return range
end

---@param list gpulua.lab.Argument[]
---@param reference function
---@return any
local function call_with_arguments(list, reference)
  local values = {}
  for position, argument in ipairs(list) do
    if argument.kind == "alias" then
      values[position] = values[argument.value]
    elseif argument.type then
      values[position] = gpu.array(argument.type, assert(argument.data or argument.count))
    else
      values[position] = argument.value
    end
  end
  return reference(table.unpack(values, 1, #list))
end

---@param captured gpulua.lab.Arguments
---@param kernel string
---@param launch gpulua.Range
---@return gpulua.lab.Task
local function kernel_task(captured, kernel, launch)
  local task = { inputs = {}, output_types = {}, has_domain = captured.size ~= nil }
  task.work = { kernel = kernel, launch = launch, args = captured.list, domain = captured.domain }
  task.work.kind = captured.domain and "exhaustive" or "kernel"
  task.digest, task.inputs_digest =
    codec.digest { kernel, launch, captured.digest }, captured.digest
  for _, argument in ipairs(captured.list) do
    task.inputs[#task.inputs + 1] = argument.data
    task.output_types[#task.output_types + 1] = argument.output and argument.type or nil
  end
  function task.call(reference)
    return call_with_arguments(captured.list, reference)
  end
  return task
end

---@param settings gpulua.lab.Settings
---@return gpulua.lab.Subject
function subject.of_kernel(settings)
  -- A copy, so that the script's own program does not answer with a variant's binary or log.
  local definition = settings.program:definition()
  local program = settings.program.context:program(definition)
  local on_host = settings.is_check or settings.compare ~= nil or not settings.reference_is_build
  local function capture(params)
    return arguments.capture(resolve(settings.args, params), on_host, settings.is_check)
  end
  local fixed = type(settings.args) == "table" and capture {}
  local programs = { [program.context] = program }
  return {
    name = settings.kernel or definition.name,
    context = program.context,
    content = codec.digest { program.source, definition.defines, definition.headers },
    location = location_of { definition },
    requests = function(context, changes, params)
      programs[context] = programs[context] or context:program(definition)
      local kernel = params.kernel or settings.kernel
      local is_template = type(kernel) == "string" and kernel:find("<")
      return {
        maps.merge(changes, { programs[context], kernels = is_template and { kernel } or nil }),
      }
    end,
    task = function(params)
      local kernel = params.kernel or settings.kernel
      errors.check_type(kernel, "kernel", "string")
      local captured = fixed or capture(params)
      local launch = params.launch or resolve(settings.launch, params)
      return kernel_task(captured, assert(kernel), range_of(launch, params, captured.size))
    end,
  }
end

---@param plan gpulua.PipelinePlan
---@param portable gpulua.PipelinePlan
---@param outputs string[]
---@return gpulua.lab.Task
local function pipeline_task(plan, portable, outputs)
  local task = { work = { kind = "pipeline", plan = plan, outputs = outputs } }
  task.inputs, task.output_types = {}, {}
  local by_name = {}
  for _, buffer in ipairs(plan.buffers) do
    by_name[buffer.name] = buffer
    task.inputs[#task.inputs + 1] = buffer.initial
  end
  for index, name in ipairs(outputs) do
    if not by_name[name] then
      errors.usage("outputs[%d]: the pipeline has no buffer '%s'", index, tostring(name))
    end
    task.output_types[index] = by_name[name].type
  end
  task.digest = codec.digest { portable.buffers, portable.stages, outputs }
  task.inputs_digest = task.digest
  function task.call(reference)
    local inputs = {}
    for name, buffer in pairs(by_name) do
      inputs[name] = buffer.initial and gpu.array(buffer.type, buffer.initial)
    end
    return reference(inputs)
  end
  return task
end

---@param settings gpulua.lab.Settings
---@return gpulua.lab.Subject
function subject.of_pipeline(settings)
  local transfer = require "gpulua.pipeline.transfer"
  if not transfer.is_pipeline(settings.pipeline) then
    errors.usage("pipeline must be what ctx:pipeline() gives")
  elseif #(settings.outputs or {}) == 0 and not settings.is_check then
    errors.usage("outputs must list the buffers of the pipeline that are to be compared")
  end
  local context = settings.pipeline.context
  -- The portable plan names the work, so that ranks on unlike devices meet.
  local portable = transfer.describe(settings.pipeline, settings.inputs, true)
  local stays = not (settings.is_check or settings.targets)
  local plan = stays
      and transfer.is_specialized(settings.pipeline)
      and transfer.describe(settings.pipeline, settings.inputs)
    or portable
  local every = {}
  for _, buffer in ipairs(plan.buffers) do
    every[#every + 1] = not buffer.scratch and buffer.name or nil
  end
  local task = pipeline_task(plan, portable, settings.outputs or every)
  local sources, definitions = {}, {}
  for index, request in ipairs(transfer.requests(context, portable)) do
    local planned = portable.programs[index]
    local words = options.join(context.device.backend, table.unpack(planned.options))
    local definition = planned.definition or {}
    sources[index] = { request[1].source, definition.defines, definition.headers, planned.defines }
    sources[index].options, definitions[index] = words, definition
  end
  return {
    name = plan.name,
    context = context,
    content = codec.digest(sources),
    location = location_of(definitions),
    requests = function(target, changes)
      return transfer.requests(target, plan, changes)
    end,
    task = function(params)
      if params.group or params.launch or params.kernel then
        errors.usage("`group`, `launch` and `kernel` vary one kernel, not a pipeline")
      end
      return task
    end,
  }
end

return subject
