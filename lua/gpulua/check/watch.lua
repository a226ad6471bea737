-- Checks each launch that a script makes, before it runs: `gpulua check`. It wraps the methods that
-- build and launch, so a script that is not being checked pays nothing.

local arguments = require "gpulua.experiment.plan.arguments"
local core = require "gpulua.core"
local errors = require "gpulua.errors"
local gpu = require "gpulua"
local maps = require "gpulua.maps"
local pipeline = require "gpulua.pipeline"
local places = require "gpulua.check.places"
local runner = require "gpulua.experiment.run.runner"
local scope = require "gpulua.check.scope"
local tools = require "gpulua.check.tools"

local watch = {}

---@class gpulua.check.Watcher
---@field wishes gpulua.CheckScope
---@field timeout number
---@field on_report fun(report: gpulua.check.Report)

---How a build or a kernel was made.
---@class gpulua.check.Origin
---@field program gpulua.check.Program
---@field device gpulua.Device
---@field source string
---@field headers table<string, string> their digests
---@field variables string[] those that the script has asked for; a build shares it with its kernels
---@field builds? gpulua.Build[]
---@field name? string of the kernel, as the script spelled it

---@type table<gpulua.Build|gpulua.Kernel, gpulua.check.Origin?>
local origins = setmetatable({}, { __mode = "k" })

---@param owner table
---@param name string
---@param wrapper fun(original: function, ...: any): ...
local function wrap(owner, name, wrapper)
  local original = owner[name]
  owner[name] = function(...)
    return wrapper(original, ...)
  end
end

---@param build gpulua.Build
---@param program gpulua.Program
---@param settings gpulua.BuildSettings?
local function remember(build, program, settings)
  origins[build] = program.has_source
      and {
        program = tools.describe_program(program, settings or {}, build.device.backend),
        device = build.device,
        source = program.source,
        headers = core.included_files(build),
        variables = {},
      }
    or nil
end

local function watch_builds()
  local of_program = core.classes.program.methods
  wrap(of_program, "build", function(original, program, settings)
    local build = original(program, settings)
    remember(build, program, settings)
    return build
  end)
  wrap(of_program, "build_devices", function(original, program, settings)
    local builds, failures = original(program, settings)
    for _, build in pairs(builds) do
      remember(build, program, settings)
    end
    return builds, failures
  end)
  wrap(gpu, "build_all", function(original, items, settings)
    local builds, failures = original(items, settings)
    for index, build in pairs(builds) do
      local item = type(items[index]) == "table" and items[index] or { items[index] }
      remember(build, item.program or item[1], item)
    end
    return builds, failures
  end)
  wrap(core.classes.build.methods, "kernel", function(original, build, name)
    local kernel = original(build, name)
    origins[kernel] = origins[build] and maps.merge(origins[build], { name = name })
    return kernel
  end)
  wrap(core.classes.build.methods, "global", function(original, build, name, type)
    local buffer = original(build, name, type)
    table.insert(origins[build] and origins[build].variables or {}, name)
    return buffer
  end)
end

---What the check refuses is reported as not checked. The launch itself then says what is wrong.
---@param watcher gpulua.check.Watcher
---@param name string
---@param action fun(): gpulua.check.Report
local function attempt(watcher, name, action)
  local ok, report = pcall(action)
  local failure = report --[[@as gpulua.Error]]
  if not ok and (not errors.is(failure) or failure.kind == "interrupted") then
    error(failure, 0)
  elseif not ok then
    report = { name = name, findings = {}, ran = {}, skipped = {}, notes = {}, complete = false }
    for kind in pairs(scope.read(watcher.wishes, nil, 1).kinds) do
      report.skipped[kind] = failure.message
    end
  end
  watcher.on_report(report)
end

---@param watcher gpulua.check.Watcher
---@param kernel gpulua.Kernel
---@param range gpulua.Range
---@param values any[]
---@return gpulua.check.Report
local function check_launch(watcher, kernel, range, values)
  local origin = origins[kernel]
  if not origin then
    error(errors.new("usage", "its program was made from a binary"))
  elseif origin.variables[1] then
    errors.usage("the check's own build would lack the values of '%s'", origin.variables[1])
  end
  local context =
    gpu.context { device = origin.device.id, arch = runner.chosen_arch(origin.device) }
  local current = context:program(origin.program.definition)
  if current.source ~= origin.source or not places.are_unchanged(origin.headers) then
    errors.usage("its files have changed since it was built")
  end
  local program = maps.merge(origin.program)
  program.settings =
    maps.merge(program.settings, { kernels = origin.name:find("<") and { origin.name } or nil })
  local work =
    { kernel = origin.name, launch = range, args = arguments.capture(values, true, true).list }
  local case = { name = origin.name, device = origin.device, programs = { program }, work = work }
  -- The script may have closed its own build, and that lacks a template's instance.
  origin.builds = origin.builds
    or { tools.is_cuda_gpu(origin.device) and current:build(program.settings) or nil }
  case.builds = origin.builds
  return tools.run(case, scope.read(watcher.wishes, range, watcher.timeout))
end

---@param watcher gpulua.check.Watcher
---@param settings gpulua.ExperimentSettings
---@return gpulua.check.Report
local function check_settings(watcher, settings)
  local read = require "gpulua.experiment.plan.settings"(settings, "gpu.experiment")
  read.timeout = watcher.timeout
  return require("gpulua.check").report(read, watcher.wishes)
end

---@param live gpulua.Pipeline
---@param inputs table?
---@return gpulua.ExperimentSettings
local function next_run_of(live, inputs)
  local contents = {}
  for name in pairs(pipeline.state(live).declared) do
    contents[name] = live:read(name)
  end
  return {
    pipeline = live,
    inputs = maps.merge(contents, type(inputs) == "table" and inputs or nil),
  }
end

---@param watcher gpulua.check.Watcher
function watch.begin(watcher)
  watch_builds()
  wrap(core.classes.kernel.methods, "launch", function(original, kernel, range, ...)
    local values = { ... }
    attempt(watcher, core.type(kernel) == "kernel" and kernel.name or "a launch", function()
      return check_launch(watcher, kernel, range, values)
    end)
    return original(kernel, range, ...)
  end)
  for _, name in ipairs { "run", "profile" } do
    wrap(core.classes.pipeline.methods, name, function(original, live, inputs)
      attempt(watcher, pipeline.state(live).name, function()
        return check_settings(watcher, next_run_of(live, inputs))
      end)
      return original(live, inputs)
    end)
  end
  wrap(gpu, "experiment", function(original, settings)
    attempt(watcher, "an experiment", function()
      return check_settings(watcher, settings)
    end)
    return original(settings)
  end)
end

return watch
