-- One visit to the child process, turned into the measured fields of a row.

local accuracy = require "gpulua.experiment.run.accuracy"
local codec = require "gpulua.experiment.codec"
local gpu = require "gpulua"
local maps = require "gpulua.maps"
local sweep = require "gpulua.experiment.run.sweep"

local measurement = {}

---@class gpulua.lab.Measurement
---@field fields table<string, any> for the row
---@field outputs? string a digest of what the variant computed
---@field timeout? number the limit that it passed
---@field allowance? gpulua.Allowance that by which its outliers were counted
---@field is_lasting boolean false for a fault that may pass, such as a lack of memory

---@param sorted number[]
---@param fraction number
---@return number
local function quantile(sorted, fraction)
  local position = 1 + (#sorted - 1) * fraction
  local below, above = sorted[math.floor(position)], sorted[math.ceil(position)]
  return below + (above - below) * (position % 1)
end

---@param failure { kind: string, message: string, was_killed: boolean? }
---@param timeout number
---@return gpulua.lab.Measurement
function measurement.of_failure(failure, timeout)
  local is_lasting = failure.kind == "crash" or failure.kind == "timeout"
  local status = is_lasting and failure.kind or "launch_error"
  return {
    fields = { status = status, kind = failure.kind, message = failure.message },
    timeout = failure.kind == "timeout" and timeout or nil,
    is_lasting = is_lasting and not failure.was_killed,
  }
end

---@param reply gpulua.lab.Reply
---@param fields table its accuracy
---@param outputs string
---@return gpulua.lab.Measurement
local function of_success(reply, fields, outputs)
  local samples = reply.samples --[[@as number[] ]]
  table.sort(samples)
  fields.status, fields.runs, fields.seconds = "ok", #samples, quantile(samples, 0.5)
  fields.spread = #samples > 1 and quantile(samples, 0.75) - quantile(samples, 0.25) or nil
  fields.repeatable, fields.sweep_seconds = reply.repeatable, reply.sweep_seconds
  return { fields = fields, outputs = outputs, is_lasting = true }
end

---@param reply gpulua.lab.Reply
---@param task gpulua.lab.Task
---@param expected gpulua.Array[]
---@param settings gpulua.lab.Settings
---@return gpulua.lab.Measurement
function measurement.of_outputs(reply, task, expected, settings)
  local fields = accuracy.measure(reply.outputs, expected, task.inputs, settings)
  if reply.last_outputs then
    local last = accuracy.measure(reply.last_outputs, expected, task.inputs, settings)
    fields = accuracy.worse(fields, last)
  end
  return of_success(reply, fields, codec.digest(reply.outputs))
end

---@param reply gpulua.lab.Reply with no tallies, if the variant is the reference itself
---@param task gpulua.lab.Task
---@param device gpulua.Device
---@param allowance gpulua.Allowance?
---@return gpulua.lab.Measurement
function measurement.of_sweep(reply, task, device, allowance)
  local parts, tallies = {}, {}
  for index, type in ipairs(task.output_types) do
    tallies[index] = reply.tallies[index] or gpu.array("u64", #sweep.fields)
    parts[index] = maps.merge(
      sweep.read_tally(tallies[index], task.work.domain, type),
      sweep.read_closeness(reply.closeness[index], task.work.domain, type, device, allowance)
    )
  end
  return of_success(reply, accuracy.combine(parts), codec.digest(tallies))
end

---A saved measurement under other `absolute` and `relative` bounds.
---@param saved gpulua.lab.Measurement
---@param allowance gpulua.Allowance?
---@return gpulua.lab.Measurement? nil if only another run can count its outliers
function measurement.under(saved, allowance)
  local fields = maps.merge(saved.fields)
  if fields.kind or codec.digest(saved.allowance) == codec.digest(allowance) then
    return saved
  end
  local absolute, relative = fields.max_absolute or math.huge, fields.max_relative or math.huge
  -- A quotient that equals its bound may have been rounded down to it.
  local has_none = allowance
    and absolute < math.huge
    and (absolute <= allowance.absolute or relative < allowance.relative)
  if allowance and not has_none then
    return nil
  end
  fields.outliers, fields.first_outlier = allowance and 0, nil
  return maps.merge(saved, { fields = fields })
end

return measurement
