-- gpu.check: reads what an experiment takes, and makes a case of its strict row.

local builder = require "gpulua.builder"
local core = require "gpulua.core"
local errors = require "gpulua.errors"
local gpu = require "gpulua"
local maps = require "gpulua.maps"
local options = require "gpulua.experiment.plan.options"
local places = require "gpulua.check.places"
local read_settings = require "gpulua.experiment.plan.settings"
local result = require "gpulua.check.result"
local scope = require "gpulua.check.scope"
local subject = require "gpulua.experiment.plan.subject"
local tools = require "gpulua.check.tools"
local variant = require "gpulua.experiment.plan.variant"

local check = {}

---Other targets all lead to the simulator, so only a CUDA GPU is worth preferring.
---@param settings gpulua.lab.Settings
---@param own gpulua.Context
---@return gpulua.Context
local function choose_context(settings, own)
  local first
  for _, target in ipairs(settings.targets or {}) do
    local context = core.type(target) == "context" and target --[[@as gpulua.Context]]
      or gpu.context {
        device = target --[[@as string]],
        policy = own.policy,
      }
    if tools.is_cuda_gpu(context.device) then
      return context
    end
    first = first or context
  end
  return first or own
end

---A pipeline's kernel templates are instantiated at their launches, which is too late for a check.
---@param stages gpulua.PlanStage[]
---@param requests table[]
local function add_instances(stages, requests)
  places.each_launch(stages, function(_, step)
    local request = requests[step.program]
    if step.kernel:find("<") then
      request.kernels = maps.flatten { request.kernels or {}, { step.kernel } }
    end
  end)
end

---An experiment rounds the inputs of `gpu.every` up with zeros, whose faults are not the user's.
---@param work gpulua.lab.Work
local function drop_padding(work)
  for _, argument in ipairs(work.args or {}) do
    if argument.padding then
      local group = work.launch.group
      local size = type(group) == "table" and group[1] or group
      local fits = type(size) ~= "number" or size < 1 or argument.count % size == 0
      work.launch = maps.merge(work.launch, { global = argument.count })
      work.launch.group = fits and group or nil
    end
  end
end

---Raises what the target's own compiler, or the policy, has against the source.
---@param settings gpulua.lab.Settings
---@param studied gpulua.lab.Subject
---@return gpulua.check.Case
local function case_of(settings, studied)
  local context, params = choose_context(settings, studied.context), settings.strict.params
  local policy = gpu.policy(settings.policy or context.policy)
  local work = studied.task(params).work
  drop_padding(work)
  local requests = studied.requests(context, {
    options = options.join(context.device.backend, settings.options),
    defines = maps.merge(settings.defines, variant.defines(params)),
    policy = policy,
  }, params)
  add_instances(work.plan and work.plan.stages or {}, requests)
  local builds, failures = gpu.build_all(requests)
  local case = { name = settings.name or studied.name, work = work, programs = {} }
  for index, request in ipairs(requests) do
    if not builds[index] then
      error(failures[index])
    end
    case.programs[index] = tools.describe_program(request[1], request, context.device.backend)
  end
  case.device, case.builds = context.device, builds
  return case
end

---Checks the strict row of an experiment.
---@param settings gpulua.lab.Settings
---@param wishes gpulua.CheckScope
---@return gpulua.check.Report
function check.report(settings, wishes)
  local own = maps.merge(settings, { is_check = true })
  local studied = own.program and subject.of_kernel(own) or subject.of_pipeline(own)
  local case = case_of(own, studied)
  return tools.run(case, scope.read(wishes, case.work.launch, settings.timeout))
end

---@param given gpulua.CheckSettings
---@return gpulua.Check
function check.run(given)
  errors.check_type(given, "the settings of gpu.check", "table")
  local plain, wishes = {}, {}
  for key, value in next, given do
    (scope.keys[key] and wishes or plain)[key] = value
  end
  if builder.is(plain.program) then
    local program, own_options, policy = builder.request(plain.program --[[@as any]])
    plain.program, plain.policy = program, plain.policy or policy
    plain.options = options.join(program.context.device.backend, own_options, plain.options)
  end
  local settings = read_settings(plain, "gpu.check", maps.sorted_keys(scope.keys))
  return result.new(check.report(settings, wishes))
end

return check
