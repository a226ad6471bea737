-- Runs built variants on one device, and compares them with the reference.

local accuracy = require "gpulua.experiment.run.accuracy"
local building = require "gpulua.experiment.run.building"
local codec = require "gpulua.experiment.codec"
local core = require "gpulua.core"
local errors = require "gpulua.errors"
local maps = require "gpulua.maps"
local measurement = require "gpulua.experiment.run.measurement"
local runner = require "gpulua.experiment.run.runner"
local sweep = require "gpulua.experiment.run.sweep"

---@class gpulua.lab.Bench
---@field reference gpulua.lab.Entry the strict build, perhaps with the kernel named as reference
---@field private study gpulua.lab.Study
---@field private context gpulua.Context
---@field private reference_task gpulua.lab.Task
---@field private reference_id string
---@field private reference_outputs? gpulua.Array[]
---@field private measured table<string, gpulua.lab.Measurement> by identity
local Bench = {}
Bench.__index = Bench

---@param study gpulua.lab.Study
---@param entry gpulua.lab.Entry|{ variant: gpulua.lab.Variant }
---@return gpulua.lab.Task
local function task_of(study, entry)
  return study.subject.task(maps.merge(study.settings.defines, entry.variant.params))
end

---The user's reference for these inputs. A function is called again only when they change.
---@param study gpulua.lab.Study
---@param task gpulua.lab.Task
---@return { arrays: gpulua.Array[], digest: string }
local function given_reference(study, task)
  local given, known = study.settings.reference, study.expected
  if not known or (type(given) == "function" and known.inputs ~= task.inputs_digest) then
    local value = type(given) == "function" and table.pack(task.call(given)) or { given }
    local arrays = accuracy.reference_arrays(#value > 1 and value or value[1], task.output_types)
    known = { arrays = arrays, digest = codec.digest(arrays), inputs = task.inputs_digest }
    study.expected = known
  end
  return known
end

---Names what a variant runs and is compared with, alike on every device.
---@param study gpulua.lab.Study
---@param subject gpulua.lab.Variant
---@return any data
function Bench.describe(study, subject)
  local task = task_of(study, { variant = subject })
  local settings = study.settings
  return {
    task.digest,
    settings.reference_is_build and (settings.reference or "")
      or given_reference(study, task).digest,
  }
end

---@param study gpulua.lab.Study
---@param context gpulua.Context
---@param reference gpulua.lab.Entry
---@return gpulua.lab.Bench
function Bench.new(study, context, reference)
  local self = { study = study, context = context, reference = reference, measured = {} }
  self.reference_task = task_of(study, reference)
  self.reference_id =
    codec.digest { reference.keys, self.reference_task.digest, reference.device.key }
  return setmetatable(self, Bench)
end

---An exhaustive sweep compares on the device, so each target has its own reference.
---@return boolean
function Bench:is_exhaustive()
  return self.reference_task.work.domain ~= nil
end

---@param entry gpulua.lab.Entry
---@param task gpulua.lab.Task
---@param changes? table to the job
---@return gpulua.lab.Reply
function Bench:visit(entry, task, changes)
  local settings, device = self.study.settings, self.context.device
  local job = { device = device.id, arch = runner.chosen_arch(device), work = task.work }
  job.warmup, job.repeats = settings.warmup, settings.repeats
  job.builds = maps.convert(entry.builds, core.export_build)
  return runner.run(maps.merge(job, changes), settings.timeout)
end

---Runs the reference, unless its own row has been measured in this process.
---@return gpulua.Array[]
function Bench:expected()
  if not self.reference_outputs then
    local reply = self:visit(self.reference, self.reference_task, { warmup = 1, repeats = 0 })
    if reply.error then
      errors.raise(reply.error.kind, "the reference failed to run: %s", reply.error.message)
    end
    self.reference_outputs = reply.outputs
  end
  return self.reference_outputs
end

---@param entry gpulua.lab.Entry
---@param task gpulua.lab.Task
---@return gpulua.lab.SweepJob
function Bench:sweep_job(entry, task)
  local settings, device = self.study.settings, self.context.device
  if settings.allowance and not device.f64 then
    local layout = "gpu.every() needs f64 for an absolute or relative tolerance, which %s lacks"
    errors.raise("unavailable", layout, device.id)
  end
  local job = { tools = {}, closeness = {}, nan = settings.nan, allowance = settings.allowance }
  for index, type in ipairs(task.output_types) do
    job.tools[index] =
      core.export_build(sweep.build_tools(self.context, task.work.domain.type, type))
    job.closeness[index] = core.export_build(sweep.build_closeness(self.context, type))
  end
  if entry ~= self.reference then
    local own, other = task, self.reference_task
    if
      codec.digest { own.work.domain, own.output_types }
      ~= codec.digest { other.work.domain, other.output_types }
    then
      errors.usage("every variant needs the same gpu.every() and outputs as the reference")
    end
    job.reference, job.build = other.work, core.export_build(self.reference.builds[1])
  end
  return job
end

---@param entry gpulua.lab.Entry
---@param task gpulua.lab.Task
---@return gpulua.lab.Measurement
function Bench:run(entry, task)
  local study, domain = self.study, task.work.domain
  local reply = self:visit(entry, task, { sweep = domain and self:sweep_job(entry, task) })
  if reply.error then
    return measurement.of_failure(reply.error, study.settings.timeout)
  elseif domain then
    return measurement.of_sweep(reply, task, self.context.device, study.settings.allowance)
  elseif entry == self.reference and study.settings.reference_is_build then
    self.reference_outputs = reply.outputs
  end
  local expected = study.settings.reference_is_build and study.anchor:expected()
    or given_reference(study, task).arrays
  return measurement.of_outputs(reply, task, expected, study.settings)
end

---@param key string
---@param entry gpulua.lab.Entry
---@return gpulua.lab.Measurement?
function Bench:saved(key, entry)
  local store, settings = self.study.store, self.study.settings
  local found = store and settings.resume ~= false and store:find(key)[1]
  -- A longer limit earns another try, and so does the strict row, on which all others depend.
  local is_retried = found
    and found.fields.kind
    and (entry.variant == settings.strict or (found.timeout or math.huge) < settings.timeout)
  if not found or is_retried then
    return nil
  end
  -- What `compare` counts depends on no setting.
  return settings.compare and found or measurement.under(found, settings.allowance)
end

---Fills the entry from a saved measurement, from one of the same binaries, or else by running it.
---@param entry gpulua.lab.Entry
function Bench:measure(entry)
  local study, task = self.study, task_of(self.study, entry)
  local reference = not study.settings.reference_is_build and given_reference(study, task).digest
    or (task.work.domain and self or study.anchor).reference_id
  local setup = { task.digest, study.method, entry.device.key, reference }
  local key = codec.digest { entry.keys, setup }
  entry.identity = codec.digest { building.code_digest(entry.builds), setup }

  local saved = self:saved(key, entry)
  local result = self.measured[entry.identity]
  if not result then
    result = saved or self:run(entry, task)
    result = maps.merge(result, { is_resumed = saved ~= nil })
    self.measured[entry.identity] = result
  end
  -- A pipeline of copies and fills has no build to say that its context keeps nothing.
  local is_cached = entry.builds[1] ~= nil and entry.builds[1].cache ~= "off"
  local may_save = study.store and (is_cached or study.is_store_wanted)
  if may_save and result.is_lasting and not saved then
    study.store:save(key, maps.merge(result, { allowance = study.settings.allowance }))
  end
  for field, value in pairs(result.fields) do
    entry.row[field] = value
  end
  entry.outputs, entry.row.resumed = result.outputs, result.is_resumed
  entry.row.within_tolerance = accuracy.is_within(entry.row, study.settings.tolerance)
end

return Bench
