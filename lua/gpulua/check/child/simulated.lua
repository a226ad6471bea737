-- In a child process that Oclgrind has started: runs a case there, under gpulua's plug-in.

local errors = require "gpulua.errors"
local maps = require "gpulua.maps"
local options = require "gpulua.experiment.plan.options"
local places = require "gpulua.check.places"
local ranges = require "gpulua.check.child.ranges"
local work = require "gpulua.check.child.work"

local simulated = {}

---The Lua module in src/bind/simulator/module.c.
---@class gpulua.check.Simulator
---@field begin fun(seconds: number, threshold: number, chosen: integer[]?, counts: integer[]?)
---@field set_stage fun(number: integer)
---@field read_outputs fun() what the host reads from now on is judged for cancellation
---@field progress fun(): integer, string?, boolean the groups that have begun, why it gave up, and
---whether Oclgrind has taken the plug-in
---@field findings fun(): table[]

-- Unoptimised code does just what the source says, on the line that says it. Oclgrind cannot run
-- the question that it then leaves of __builtin_constant_p.
local OWN_OPTIONS = { "-cl-opt-disable", "-D__builtin_constant_p(x)=0" }

---The options that decide which text is compiled, as Clang spells them.
local spellings = {
  { "-D", "-D" },
  { "-U", "-U" },
  { "-I", "-I" },
  { "-isystem", "-I" },
  { "-cl-std=", "-cl-std=" },
  { "-include", "-include" },
  { "--pre-include", "-include" },
  { "--include-path", "-I" },
  { "--define-macro", "-D" },
  { "--undefine-macro", "-U" },
}

---@param program gpulua.check.Program
---@return gpulua.Build
local function build(program)
  local kept = {}
  for _, unit in
    ipairs(options.units(program.settings.options --[[@as string[] ]]))
  do
    for _, row in ipairs(spellings) do
      if unit[1]:sub(1, #row[1]) == row[1] then
        local value = unit[2] or unit[1]:sub(#row[1] + 1):gsub("^=", "")
        kept[#kept + 1] = row[2] == "-include" and { row[2], value } or { row[2] .. value }
      end
    end
  end
  kept[#kept + 1] = OWN_OPTIONS
  program.definition.compiler, program.settings.kernels = nil, nil
  return work.build(program, maps.flatten(kept))
end

---@param job gpulua.check.Job
---@param finding table
---@param builds gpulua.Build[]
local function place(job, finding, builds)
  local own = builds[1]
  places.each_launch(job.work.plan and job.work.plan.stages or {}, function(stage, step)
    own = stage == finding.stage and step.kernel == finding.kernel and builds[step.program] or own
  end)
  places.resolve(finding, own)
  local other = finding.other
  if other then
    places.resolve(other, own)
    finding.other =
      { file = other.file, line = other.line, text = other.text, work_item = other.work_item }
  end
end

---@param job gpulua.check.Job
---@param simulator gpulua.check.Simulator
---@return string?
local function problem_of(job, simulator)
  local groups, failure, is_attached = simulator.progress()
  if not is_attached then
    return "Oclgrind has not taken gpulua's plug-in, which was built for another version of it"
  elseif failure == "timeout" then
    local advice = job.work.plan and "smaller buffers" or "`groups`"
    local layout = "Oclgrind stopped after %g s, in group number %d: give %s, or a longer `timeout`"
    return layout:format(job.scope.timeout, groups, advice)
  elseif failure then
    return "Oclgrind cannot run this kernel: " .. failure
  end
end

---@param job gpulua.check.Job
---@return gpulua.check.Reply
function simulated.handle(job)
  local open, message = package.loadlib(job.plugin, "luaopen_gpulua_simulator")
  if not open then
    return { problem = "gpulua's plug-in does not suit this Oclgrind: " .. message }
  end
  local simulator = open() --[[@as gpulua.check.Simulator]]
  -- Oclgrind takes its plug-ins when a device is opened, as the first buffer does.
  work.context("opencl"):buffer("u8", 1):close()
  local builds, groups, stages = maps.convert(job.programs, build), job.scope.groups, {}
  local run = { builds = builds, allocator = work.exact, before_reading = simulator.read_outputs }
  job.work.launch = groups and groups.launch or job.work.launch
  function run.before_stage(name)
    if select(2, simulator.progress()) then
      errors.raise("timeout", "the simulator has stopped")
    elseif not stages[name] then
      stages[#stages + 1], stages[name] = name, #stages + 1
    end
    simulator.set_stage(stages[name])
  end
  simulator.begin(
    job.scope.timeout,
    job.scope.threshold,
    groups and groups.chosen,
    groups and groups.counts
  )
  local note, ok, outputs = ranges.with_groups(job.work, function()
    return work.run(job.work, run)
  end)
  local reply = { findings = simulator.findings(), outputs = ok and outputs or nil }
  if not ok and not work.is_endless(outputs) and not select(2, simulator.progress()) then
    error(outputs, 0)
  end
  reply.problem = problem_of(job, simulator) or not ok and tostring(outputs) or nil
  reply.note = groups and ("Oclgrind ran %d of the groups"):format(#groups.chosen // 3) or note
  for _, finding in ipairs(reply.findings) do
    finding.stage = stages[finding.stage]
    place(job, finding, builds)
  end
  return reply
end

return simulated
