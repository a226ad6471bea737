-- The pipeline object: a plan with its builds, its buffers and its schedule.

local class = require "gpulua.class"
local compile = require "gpulua.pipeline.compile"
local core = require "gpulua.core"
local errors = require "gpulua.errors"
local gpu = require "gpulua"
local make_plan = require "gpulua.pipeline.plan"
local maps = require "gpulua.maps"
local place = require "gpulua.pipeline.place"
local schedule = require "gpulua.pipeline.schedule"
local work = require "gpulua.stock.work"

---@class gpulua.PipelineState
---@field name string
---@field context gpulua.Context
---@field plan gpulua.PipelinePlan
---@field builds gpulua.Build[]
---@field stage_builds table<string, gpulua.Build>
---@field declared table<string, gpulua.PlanBuffer> The user's buffers.
---@field buffers table<string, gpulua.Buffer>
---@field owned (gpulua.Buffer|gpulua.Sequence)[]
---@field blocks? gpulua.Block[] None on a compile-only target.
---@field rounds table<string, integer>
---@field before_stage? fun(name: string)
---@field after_stage? fun(name: string)

local pipeline = {}
local methods = {}

---@param state gpulua.PipelineState
local function release(state)
  for _, object in ipairs(state.owned) do
    object:close()
  end
end

local Pipeline = class {
  name = "pipeline",
  methods = methods,
  fields = { "name", "context", "rounds" },
  release = release,
  describe = function(state)
    return ("%s (%s)"):format(state.name, table.concat(maps.pluck(state.plan.stages, "name"), ", "))
  end,
}

---@param self gpulua.Pipeline
---@return gpulua.PipelineState
local function runnable(self)
  local state = Pipeline.state(self)
  if not state.blocks then
    local layout = "the pipeline '%s' is built, but %s is a compile-only target and cannot run it"
    errors.raise("unavailable", layout, state.name, state.context.devices[1].id)
  end
  return state
end

---@param declared gpulua.PlanBuffer
---@param input any
---@return gpulua.Array
local function check_input(declared, input)
  errors.check_type(input, "the input", "array", "table")
  local array = core.type(input) == "array" and input or gpu.array(declared.type, input)
  if array.type ~= declared.type or #array ~= declared.count then
    local layout = "it holds %d of %s, and the input has %d of %s"
    errors.usage(layout, declared.count, declared.type, #array, array.type)
  end
  return array
end

---@param state gpulua.PipelineState
---@param inputs any
---@return table<string, gpulua.Array>
function pipeline.check_inputs(state, inputs)
  errors.check_type(inputs, "the inputs", "table")
  local arrays = {}
  for name, input in pairs(inputs) do
    local declared = place.look_up(state.declared, name, "buffer")
    arrays[name] = place.in_buffer(name, check_input, declared, input)
  end
  return arrays
end

---@param self gpulua.Pipeline
---@param inputs any
---@param recorder? gpulua.Recorder
local function run(self, inputs, recorder)
  local state = runnable(self)
  if inputs ~= nil then
    for name, array in pairs(pipeline.check_inputs(state, inputs)) do
      state.buffers[name]:write(array)
    end
  end
  for name in next, state.rounds do
    state.rounds[name] = 0
  end
  schedule.run(self, state, state.blocks, recorder)
end

function methods:run(inputs)
  run(self, inputs)
  return self
end

function methods:profile(inputs)
  local recorder, state = { steps = {}, rounds = {} }, Pipeline.state(self)
  run(self, inputs, recorder)
  return require "gpulua.pipeline.profile"(state.plan, recorder, state.context.devices[1])
end

function methods:buffer(name)
  local state = runnable(self)
  place.look_up(state.declared, name, "buffer")
  return state.buffers[name]
end

function methods:read(name)
  return methods.buffer(self, name):read()
end

function methods:wait()
  runnable(self).context:finish()
  return self
end

function methods:build(stage)
  return place.look_up(Pipeline.state(self).stage_builds, stage, "stage with a kernel named")
end

---What can be known of a launch without a device. A name expression is left to the compiler.
---@param build gpulua.Build
---@param step gpulua.PlanStep
local function check_symbol(build, step)
  local names = {}
  for index, symbol in ipairs(build:symbols()) do
    names[index] = symbol.name
    if symbol.name == step.kernel then
      return
    end
  end
  if not step.kernel:find("[<:]") then
    errors.usage(
      "there is no kernel '%s'; the program has %s",
      step.kernel,
      table.concat(names, ", ")
    )
  end
end

---@param state gpulua.PipelineState
---@param stages gpulua.PlanStage[]
local function index_builds(state, stages)
  for _, stage in ipairs(stages) do
    local step = stage.steps and stage.steps[1]
    if not step then
      index_builds(state, stage.stages)
    elseif step.program then
      state.stage_builds[stage.name] = state.builds[step.program]
      if state.context.devices[1].type == "target" then
        place.in_stage(stage.name, check_symbol, state.builds[step.program], step)
      end
    end
  end
end

---@param state gpulua.PipelineState
---@param allocate? fun(planned: gpulua.PlanBuffer): gpulua.Buffer
local function bind(state, allocate)
  ---@param planned gpulua.PlanBuffer
  local function make(planned)
    if not allocate then
      return state.context:buffer(planned.type, planned.initial or planned.count)
    end
    local buffer = allocate(planned)
    return planned.initial and buffer:write(planned.initial) or buffer
  end
  for _, planned in ipairs(state.plan.buffers) do
    local buffer = planned.borrowed
    if not buffer then
      buffer = place.in_buffer(planned.name, make, planned)
      state.owned[#state.owned + 1] = buffer
    end
    state.buffers[planned.name] = buffer
  end
  state.blocks = schedule.bind(state, state.plan.stages)
end

---@param context gpulua.Context
---@param plan gpulua.PipelinePlan
---@param changes? gpulua.PlanChanges
---@return gpulua.Pipeline
function pipeline.from_plan(context, plan, changes)
  ---@type gpulua.PipelineState
  local state = {
    name = plan.name,
    context = context,
    plan = plan,
    builds = changes and changes.builds or compile.builds(context, plan, changes),
    stage_builds = {},
    declared = {},
    buffers = {},
    owned = {},
    rounds = {},
    before_stage = changes and changes.before_stage,
    after_stage = changes and changes.after_stage,
  }
  for _, planned in ipairs(plan.buffers) do
    state.declared[planned.name] = not planned.scratch and planned or nil
  end
  index_builds(state, plan.stages)
  if context.devices[1].type ~= "target" then
    local ok, err = pcall(bind, state, changes and changes.allocate)
    if not ok then
      release(state)
      error(err, 0)
    end
  end
  return Pipeline.new(state)
end

---@param context gpulua.Context
---@param definition gpulua.PipelineDefinition
---@return gpulua.Pipeline
function pipeline.new(context, definition)
  errors.check_type(context, "the context", "context")
  local plan = make_plan(context, definition)
  local function planned()
    return pipeline.from_plan(context, plan)
  end
  if not plan.portable then
    return planned()
  end
  return work.tuned_or_plain(planned, function()
    return pipeline.from_plan(context, plan.portable)
  end)
end

pipeline.is = Pipeline.is
pipeline.state = Pipeline.state

return pipeline
