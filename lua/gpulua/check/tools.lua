-- Gives each kind of check to the first tool that can do it, and gathers what the tools find.

local core = require "gpulua.core"
local errors = require "gpulua.errors"
local gpu = require "gpulua"
local lfs = require "lfs"
local maps = require "gpulua.maps"
local options = require "gpulua.experiment.plan.options"
local places = require "gpulua.check.places"
local rows = require "gpulua.check.rows"
local runner = require "gpulua.experiment.run.runner"
local sanitizer = require "gpulua.check.sanitizer"
local scope = require "gpulua.check.scope"

local tools = {}

---A build as data.
---@class gpulua.check.Program
---@field definition gpulua.ProgramDefinition
---@field directory string where its relative paths start
---@field settings gpulua.BuildSettings its options are a list, and its policy a plain table

---What is checked.
---@class gpulua.check.Case
---@field name string
---@field device gpulua.Device
---@field programs gpulua.check.Program[]
---@field work gpulua.lab.Work
---@field builds gpulua.Build[] the script's own of those programs

---What a child process is given.
---@class gpulua.check.Job
---@field handler string the module that does it
---@field device string
---@field arch? string
---@field builds? string[] the script's own, exported
---@field plugin? string the path of the simulator's
---@field programs gpulua.check.Program[]
---@field work gpulua.lab.Work
---@field scope gpulua.check.Scope

---What one tool gave.
---@class gpulua.check.Reply
---@field findings? gpulua.CheckFinding[] perhaps several for one line
---@field outputs? gpulua.Array[]
---@field note? string a limit of what it looked at
---@field problem? string why it did not finish
---@field error? { kind: string, message: string }

---@class gpulua.check.Report
---@field name string
---@field findings gpulua.CheckFinding[]
---@field ran table<gpulua.FindingKind, string>
---@field skipped table<gpulua.FindingKind, string>
---@field notes string[]
---@field complete boolean
---@field outputs? gpulua.Array[]

-- The simulator stops itself at the timeout, and then needs time to answer.
local GRACE_SECONDS = 30
-- The most that Oclgrind can be told to have, and more than any GPU's share of the others.
local GLOBAL_BYTES, OTHER_BYTES = (1 << 32) - 1, 1 << 20

local OTHER_BACKEND = "Oclgrind built the source as OpenCL C, without what is only for CUDA or HIP"
local NO_OFFSETS = "the checks in the PTX were left out, since they cannot follow an `offset`"

---@param device gpulua.Device
---@return boolean
function tools.is_cuda_gpu(device)
  return device.backend == "cuda" and device.type == "gpu"
end

---@param program gpulua.Program
---@param settings gpulua.BuildSettings
---@param backend string
---@return gpulua.check.Program
function tools.describe_program(program, settings, backend)
  local policy = gpu.policy(settings.policy or program.context.policy)
  local plain = { waive = policy.waive, reason = policy.reason, trust = policy.trust }
  plain.on_conflict, plain.reproducible = policy.on_conflict, policy.reproducible
  return {
    definition = program:definition(),
    directory = assert(lfs.currentdir()),
    settings = {
      options = options.join(backend, settings.options),
      defines = maps.merge(settings.defines),
      headers = maps.merge(settings.headers),
      kernels = settings.kernels,
      policy = plain,
    },
  }
end

---@param name string
---@param ... string? prefixes, to try after PATH
---@return string?
local function find_program(name, ...)
  local directories = { os.getenv("PATH") }
  for _, prefix in pairs { ... } do
    directories[#directories + 1] = prefix .. "/bin"
  end
  for directory in table.concat(directories, ":"):gmatch("[^:]+") do
    if lfs.attributes(directory .. "/" .. name, "mode") == "file" then
      return directory .. "/" .. name
    end
  end
end

-- The script has built every source under the project's policy. The child's builds only differ for
-- the check, and would be refused where the policy takes the simulator's warnings for errors.
local UNBOUND = { "/usr/bin/env", "--unset=GPULUA_POLICY" }

---@param job gpulua.check.Job
---@return gpulua.check.Reply
local function simulate(job)
  local plugin = core.executable:gsub("[^/]*$", "gpulua-check.so", 1)
  local oclgrind = find_program("oclgrind")
  if not lfs.attributes(plugin) then
    local advice = "install oclgrind, liboclgrind-dev and llvm-dev, and build gpulua again"
    return { problem = "gpulua was built without its plug-in for Oclgrind: " .. advice }
  elseif not oclgrind then
    return { problem = "Oclgrind is not on the PATH: install it (on Debian: oclgrind)" }
  end
  local words = { oclgrind, "--plugins", plugin, "--log", "/dev/null", "--max-wgsize", "65536" }
  for memory, bytes in pairs {
    global = GLOBAL_BYTES,
    constant = OTHER_BYTES,
    ["local"] = OTHER_BYTES,
  } do
    words[#words + 1], words[#words + 2] = ("--%s-mem-size"):format(memory), tostring(bytes)
  end
  -- With this, Oclgrind would quietly leave out all but two groups.
  local wrapper = maps.flatten { UNBOUND, { "--unset=OCLGRIND_QUICK" }, words }
  job = maps.merge(job, { handler = "gpulua.check.child.simulated", plugin = plugin })
  job.device, job.arch = "opencl", nil
  return runner.run(job, job.scope.timeout + GRACE_SECONDS, wrapper) --[[@as gpulua.check.Reply]]
end

---@param work gpulua.lab.Work
---@return boolean
local function has_offset(work)
  local found = false
  local function look(_, step)
    local offset = type(step.launch) == "table" and step.launch.offset
    for _, size in ipairs(type(offset) == "table" and offset or { offset or 0 }) do
      found = found or size ~= 0
    end
  end
  places.each_launch(work.plan and work.plan.stages or {}, look)
  look(nil, work)
  return found
end

---@param job gpulua.check.Job
---@param builds gpulua.Build[]
---@return gpulua.check.Reply
local function instrument(job, builds)
  if has_offset(job.work) then
    return { problem = NO_OFFSETS }
  end
  job = maps.merge(job, { handler = "gpulua.check.child.instrumented" })
  job.builds = maps.convert(builds, core.export_build)
  return runner.run(job, job.scope.timeout, UNBOUND) --[[@as gpulua.check.Reply]]
end

---@param tool string
---@return fun(job: gpulua.check.Job, builds: gpulua.Build[]): gpulua.check.Reply
local function sanitize(tool)
  return function(job, builds)
    local homes = { os.getenv("CUDA_HOME"), os.getenv("CUDA_PATH"), "/usr/local/cuda" }
    local program = find_program("compute-sanitizer", table.unpack(homes, 1, 3))
    return program and sanitizer.run(maps.flatten { UNBOUND, { program } }, tool, job, builds)
      or { problem = "compute-sanitizer was not found: it comes with the CUDA toolkit" }
  end
end

---In the order in which they are tried. The sanitizer sees only the races in shared memory.
---@type { name: string, kinds: string[], run: function, needs_cuda: boolean? }[]
local all = {
  {
    name = "checks in the PTX",
    kinds = { "nan", "infinity" },
    run = instrument,
    needs_cuda = true,
  },
  {
    name = "compute-sanitizer",
    kinds = { "out_of_bounds" },
    run = sanitize("memcheck"),
    needs_cuda = true,
  },
  { name = "Oclgrind", kinds = scope.kinds, run = simulate },
  {
    name = "compute-sanitizer",
    kinds = { "race" },
    run = sanitize("racecheck"),
    needs_cuda = true,
  },
}

---@param reply gpulua.check.Reply
---@param tool string
---@param is_native boolean whether the tool runs the source on its own back end
---@return string? problem
local function problem_of(reply, tool, is_native)
  local failure = reply.error
  if failure and failure.kind == "usage" and is_native then
    errors.usage("%s", failure.message)
  end
  return reply.problem or failure and ("%s could not run it: %s"):format(tool, failure.message)
end

---@param case gpulua.check.Case
---@param wanted gpulua.check.Scope
---@return gpulua.check.Report
function tools.run(case, wanted)
  local report = { name = case.name, ran = {}, skipped = {}, notes = {}, complete = true }
  local device, found, is_foreign = case.device, {}, false
  local job = { device = device.id, arch = runner.chosen_arch(device), scope = wanted }
  job.programs, job.work = case.programs, case.work
  for _, tool in ipairs(all) do
    local open = {}
    for _, kind in ipairs(tool.kinds) do
      open[kind] = wanted.kinds[kind] and not report.ran[kind] or nil
    end
    if next(open) and (not tool.needs_cuda or tools.is_cuda_gpu(device)) then
      local reply = tool.run(job, case.builds)
      local is_native = tool.needs_cuda or device.backend == "opencl"
      local problem = problem_of(reply, tool.name, is_native)
      if not is_native and reply.error and reply.error.kind == "compile" then
        is_foreign, problem = true, "the source is not also OpenCL C: " .. reply.error.message
      end
      for _, finding in ipairs(reply.findings or {}) do
        finding.tool, found[#found + 1] = tool.name, wanted.kinds[finding.kind] and finding or nil
      end
      for kind in pairs(open) do
        local earlier = report.skipped[kind]
        report.ran[kind] = not problem and tool.name or nil
        report.skipped[kind] = problem and (earlier and earlier .. "; and " or "") .. problem
      end
      report.notes[#report.notes + 1] = not problem and reply.note or nil
      report.notes[#report.notes + 1] = not problem and not is_native and OTHER_BACKEND or nil
      report.notes[#report.notes + 1] = problem == NO_OFFSETS and problem or nil
      report.outputs = report.outputs or not problem and reply.outputs or nil
    end
  end
  for kind in pairs(report.skipped) do
    local has_no_tool = is_foreign and (kind == "cancellation" or kind == "uninitialized")
    report.complete = report.complete and has_no_tool and not wanted.is_explicit
  end
  report.findings = rows.gather(found)
  for _, kind in ipairs { "nan", "infinity" } do
    report.notes[#report.notes + 1] = rows.unexplained(report, case.work, kind)
  end
  return report
end

return tools
