-- Moves a pipeline to another context or process, as plain data.

local compile = require "gpulua.pipeline.compile"
local core = require "gpulua.core"
local errors = require "gpulua.errors"
local pipeline = require "gpulua.pipeline"
local place = require "gpulua.pipeline.place"

local transfer = {
  is_pipeline = pipeline.is,
  requests = compile.requests,
  rebuild = pipeline.from_plan,
}

local on_device = { buffer = true, image = true, sampler = true }

---@param stage gpulua.PlanStage
local function check_is_data(stage)
  if type(stage.stop) == "function" then
    errors.usage("a stop function cannot go to another process; use { buffer =, at_most = }")
  end
  for _, step in ipairs(stage.steps or {}) do
    for index, argument in ipairs(step.args or {}) do
      if on_device[core.type(argument)] then
        local layout = "argument %d (%s) cannot go to another process, as named buffers can"
        errors.usage(layout, index, core.type(argument))
      end
    end
  end
  for _, inner in ipairs(stage.stages or {}) do
    place.in_stage(inner.name, check_is_data, inner)
  end
end

---Whether it runs stock kernels that suit only its own device.
---@param live gpulua.Pipeline
---@return boolean
function transfer.is_specialized(live)
  return pipeline.state(live).plan.portable ~= nil
end

---Buffers start as they were declared, or as `inputs` says; a borrowed one, as it is now. Policies
---are left out. Raises `usage` for what is not data: a `stop` function, an image or a sampler.
---@param live gpulua.Pipeline
---@param inputs? table<string, gpulua.Array|number[]>
---@param is_for_any_device? boolean
---@return gpulua.PipelinePlan
function transfer.describe(live, inputs, is_for_any_device)
  local state = pipeline.state(live)
  local arrays = pipeline.check_inputs(state, inputs or {})
  local own = is_for_any_device and state.plan.portable or state.plan
  check_is_data(own)
  local plan = { name = state.name, programs = {}, buffers = {}, stages = own.stages }
  for index, planned in ipairs(own.programs) do
    plan.programs[index] = {
      stage = planned.stage,
      definition = planned.definition
        or place.in_stage(planned.stage, planned.program.definition, planned.program),
      options = planned.options,
      defines = planned.defines,
      is_stock = planned.is_stock,
    }
  end
  local borrowers = {}
  for index, planned in ipairs(own.buffers) do
    if borrowers[planned.borrowed] then
      local layout = "'%s' and '%s' are one buffer, and would be two in another process"
      errors.usage(layout, borrowers[planned.borrowed], planned.name)
    end
    borrowers[planned.borrowed or planned] = planned.name
    plan.buffers[index] = {
      name = planned.name,
      type = planned.type,
      count = planned.count,
      scratch = planned.scratch,
      initial = arrays[planned.name]
        or planned.initial
        or (planned.borrowed and planned.borrowed:read()),
    }
  end
  return plan
end

---Gives the pipeline's own buffers their first contents again, for a fresh run.
---@param live gpulua.Pipeline
function transfer.reset(live)
  for name, planned in pairs(pipeline.state(live).declared) do
    if planned.initial then
      live:buffer(name):write(planned.initial)
    elseif not planned.borrowed then
      live:buffer(name):fill(0)
    end
  end
end

return transfer
