-- gpu.replay: the launches of a capture, as the settings of experiments.

local arguments = require "gpulua.experiment.plan.arguments"
local codec = require "gpulua.experiment.codec"
local core = require "gpulua.core"
local errors = require "gpulua.errors"
local gpu = require "gpulua"
local maps = require "gpulua.maps"
local program = require "gpulua.replay.program"
local record = require "gpulua.replay.record"
local runner = require "gpulua.experiment.run.runner"
local values = require "gpulua.replay.values"

local replay = {}

local DEFAULT_TIMEOUT = 60

---What the launches of one call share.
---@class gpulua.capture.Reader
---@field settings gpulua.ReplaySettings
---@field contexts table<string, gpulua.Context>
---@field programs table<string, gpulua.capture.Program>

---@param launch gpulua.ReplayedLaunch
---@param timeout? number
---@return gpulua.Array[]
local function run(launch, timeout)
  errors.check_type(launch, "self", "table")
  errors.check_type(timeout, "the timeout", "number", "nil")
  local kernels = launch.kernel:find("<") and { launch.kernel } or nil
  local build <close> = launch.program:build { options = launch.options, kernels = kernels }
  local work = { kind = "kernel", kernel = launch.kernel, launch = launch.launch }
  work.args = arguments.capture(launch.args, true).list
  local job = { device = build.device.id, work = work, warmup = 1, repeats = 0 }
  job.builds = { core.export_build(build) }
  local reply = runner.run(job, timeout or DEFAULT_TIMEOUT)
  if reply.error then
    errors.raise(reply.error.kind, "kernel %s: %s", launch.kernel, reply.error.message)
  end
  return reply.outputs
end

---The one that the user chose, or else one of the captured name, or else the back end's first.
---@param launch gpulua.capture.Record
---@param chosen string|gpulua.Device|nil
---@return string|gpulua.Device
local function device_for(launch, chosen)
  local variable = (os.getenv("GPULUA_DEVICE") or ""):lower()
  if chosen or variable:match("^%l*") == launch.backend then
    return chosen or variable
  end
  for _, device in ipairs(gpu.devices()) do
    if device.backend == launch.backend and device.name == launch.device then
      return device
    end
  end
  return launch.backend
end

---@param reader gpulua.capture.Reader
---@param launch gpulua.capture.Record
---@return gpulua.Context
---@return string key
local function context_for(reader, launch)
  local settings, saved = reader.settings, launch.policy
  local policy = { waive = saved.waive, reason = saved.reason, trust = saved.trust }
  policy.on_conflict, policy.reproducible = saved.on_conflict, saved.reproducible == true
  local key = codec.digest { launch.backend, launch.device, policy }
  reader.contexts[key] = reader.contexts[key]
    or settings.context
    or gpu.context {
      device = device_for(launch, settings.device),
      policy = settings.policy or policy,
    }
  return reader.contexts[key], key
end

---@param launch gpulua.capture.Record
---@return gpulua.Range
local function range_of(launch)
  local range = launch.range
  for axis, size in ipairs(range.group or {}) do
    if range.global[axis] % size ~= 0 then
      errors.raise("unavailable", "its groups are not all of one size, as gpulua's must be")
    end
  end
  local shared = range.shared > 0 and range.shared or nil
  return { global = range.global, group = range.group, offset = range.offset, shared = shared }
end

---@param build gpulua.Build
---@param kernel string
---@return gpulua.Parameter[]
local function parameters_of(build, kernel)
  for _, symbol in ipairs(build:symbols()) do
    if symbol.name:gsub("%s", "") == kernel:gsub("%s", "") then
      return symbol.args
    end
  end
  error(errors.new("unavailable", "its source has no kernel of that name"))
end

---Raises for damage, and for settings that no launch could use.
---@param reader gpulua.capture.Reader
---@param launch gpulua.capture.Record
---@return gpulua.ReplayedLaunch?
---@return string? problem
local function revive(reader, launch)
  local definition, outside = program.read(launch)
  local regions = values.read(launch)
  local context, place = context_for(reader, launch)
  if context.device.backend ~= launch.backend then
    return nil, ("it is %s code, and %s cannot run that"):format(launch.backend, context.device.id)
  end
  local instance = launch.kernel:find("<") and launch.kernel
  local key = codec.digest { place, launch.source, launch.headers, launch.options, instance }
  local ok, result = pcall(function()
    local range = range_of(launch)
    local made = reader.programs[key] or program.build(launch, context, definition, outside)
    reader.programs[key] = made
    local parameters = parameters_of(made.build, launch.kernel)
    local args, expected =
      values.make(context, launch, regions, parameters, reader.settings.types or {})
    -- gpu.experiment refuses keys that it does not know, but does not see these.
    local facts = { number = launch.number, device = launch.device, expected = expected, run = run }
    facts.parameters, facts.overridden = parameters, maps.merge(made.overridden)
    local settings = { program = made.program, kernel = launch.kernel, launch = range, args = args }
    settings.options = maps.merge(made.options)
    return setmetatable(settings, { __index = facts })
  end)
  local failure = result --[[@as gpulua.Error]]
  if ok then
    return result
  elseif not errors.is(failure) or failure.kind == "interrupted" then
    error(failure, 0)
  end
  return nil, failure.message
end

---@param settings gpulua.ReplaySettings
local function check_settings(settings)
  errors.check_keys(settings, "gpu.replay", { "context", "device", "kernel", "policy", "types" })
  errors.check_type(settings.context, "context", "context", "nil")
  errors.check_type(settings.kernel, "kernel", "string", "nil")
  errors.check_type(settings.types, "types", "table", "nil")
  if settings.context and (settings.device or settings.policy) then
    errors.usage("gpu.replay takes a `context`, or else `device` and `policy`")
  end
  for _, type in pairs(settings.types or {}) do
    gpu.array(type, 1):close()
  end
end

---@param directory string
---@param settings? gpulua.ReplaySettings
---@return gpulua.Replay
function replay.read(directory, settings)
  errors.check_type(directory, "the folder of the capture", "string")
  local reader = { settings = settings == nil and {} or settings, contexts = {}, programs = {} }
  check_settings(reader.settings)
  local launches, skipped, lines = {}, {}, {}
  for _, launch in ipairs(record.list(directory)) do
    if launch.kernel == (reader.settings.kernel or launch.kernel) then
      local revived, problem = nil, launch.problem
      if not problem then
        revived, problem = revive(reader, launch)
      end
      launches[#launches + 1] = revived
      if problem then
        skipped[#skipped + 1] = { number = launch.number, kernel = launch.kernel, reason = problem }
        local format = "launch %d, of %s, cannot be replayed: %s"
        lines[#skipped] = format:format(launch.number, launch.kernel, problem)
      end
    end
  end
  if #launches == 0 and #skipped > 0 then
    errors.raise("unavailable", "%s: %s", directory, table.concat(lines, "\n  "))
  elseif #launches == 0 then
    local name = reader.settings.kernel and " of " .. reader.settings.kernel or ""
    core.warn(("%s holds no launch%s"):format(directory, name))
  end
  for _, line in ipairs(lines) do
    core.warn(line)
  end
  return setmetatable(launches, { __index = { skipped = skipped } })
end

return replay
