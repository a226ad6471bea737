-- The device times of one run, as totals by stage and as a trace.

local core = require "gpulua.core"
local errors = require "gpulua.errors"
local terminal = require "gpulua.terminal"

---@class gpulua.Recorder
---@field steps { stage: string, action: string, start: number, seconds: number }[]
---@field rounds { stage: string, first: integer, last: integer }[] Each is a range of `steps`.

---@class gpulua.ProfileDetails
---@field recorder gpulua.Recorder
---@field title string
---@field depths table<string, integer> How many repeating stages are around each stage.

---@type table<gpulua.Profile, gpulua.ProfileDetails>
local details = setmetatable({}, { __mode = "k" })

local methods = {}
local metatable = { __name = "profile", __index = methods }

function metatable.__tostring(self)
  ---@type gpulua.Column[], gpulua.Cell[][]
  local columns, rows = { "stage" }, {}
  for index, title in ipairs { "runs", "ms", "share" } do
    columns[index + 1] = { title, align = "right" }
  end
  for index, stage in ipairs(self.stages) do
    rows[index] = {
      ("  "):rep(details[self].depths[stage.name]) .. stage.name,
      stage.runs,
      ("%.3f"):format(stage.seconds * 1e3),
      ("%.1f%%"):format(self.seconds > 0 and 100 * stage.seconds / self.seconds or 0),
    }
  end
  return (terminal.table(columns, rows):gsub("\n$", ""))
end

---The steps' first and last nanoseconds. Perfetto drops a span that overlaps its neighbour, and may
---round a start down, so each begins after the last has ended.
---@param steps { start: number, seconds: number }[]
---@return { from: integer, to: integer }[]
local function lay_out(steps)
  local spans, origin, earliest = {}, nil, 0
  for index, step in ipairs(steps) do
    local from = earliest
    -- A step with nothing to do has no time of its own.
    if step.seconds > 0 then
      origin = origin or step.start
      from = math.max(math.floor((step.start - origin) * 1e9 + 0.5), earliest)
    end
    spans[index] = { from = from, to = from + math.floor(step.seconds * 1e9 + 0.5) }
    earliest = spans[index].to + 1
  end
  return spans
end

---Steps go on the first track, and the rounds of each repeating stage on a track of its own.
---@param detail gpulua.ProfileDetails
---@return table[]
local function trace_events(detail)
  local steps, events, tracks, track_count = detail.recorder.steps, {}, {}, 0
  local spans = lay_out(steps)

  local function add_span(track, name, first, last, args)
    if not tracks[track] then
      track_count = track_count + 1
      tracks[track] = track_count
      events[#events + 1] =
        { ph = "M", pid = 1, tid = track_count, name = "thread_name", args = { name = track } }
    end
    local from, to = spans[first].from, spans[last].to
    local span = { ph = "X", pid = 1, tid = tracks[track], name = name, args = args }
    span.ts, span.dur = from / 1e3, (to - from) / 1e3
    events[#events + 1] = span
  end

  events[1] = { ph = "M", pid = 1, name = "process_name", args = { name = detail.title } }
  for index, step in ipairs(steps) do
    add_span("stages", step.stage, index, index, { action = step.action })
  end
  for _, round in ipairs(detail.recorder.rounds) do
    if round.first <= round.last then
      add_span("rounds of " .. round.stage, round.stage, round.first, round.last)
    end
  end
  return events
end

function methods:save_trace(path)
  if not details[self] then
    errors.usage("save_trace is a method of a profile; call it with ':'")
  end
  errors.check_type(path, "the path", "string")
  -- Times are in microseconds. Some versions of Perfetto take `displayTimeUnit` for their unit.
  local trace = { traceEvents = trace_events(details[self]) }
  local ok, reason = core.save(path, require("gpulua.json").encode(trace) .. "\n")
  if not ok then
    errors.usage("cannot write the trace: %s", reason)
  end
end

---@param plan gpulua.PipelinePlan
---@param recorder gpulua.Recorder
---@param device gpulua.Device
---@return gpulua.Profile
return function(plan, recorder, device)
  local seconds, counts = {}, {}
  for _, step in ipairs(recorder.steps) do
    seconds[step.stage] = (seconds[step.stage] or 0) + step.seconds
    counts[step.stage] = (counts[step.stage] or 0) + 1
  end
  for _, round in ipairs(recorder.rounds) do
    counts[round.stage] = (counts[round.stage] or 0) + 1
  end

  local times, depths = {}, {}
  local function total(stages, depth)
    local sum = 0.0
    for _, stage in ipairs(stages) do
      local runs = (counts[stage.name] or 0) // (stage.steps and #stage.steps or 1)
      local time = { name = stage.name, runs = runs }
      times[#times + 1], times[stage.name], depths[stage.name] = time, time, depth
      time.seconds = stage.stages and total(stage.stages, depth + 1) or seconds[stage.name] or 0.0
      sum = sum + time.seconds
    end
    return sum
  end

  local profile = setmetatable({ seconds = total(plan.stages, 0), stages = times }, metatable)
  local title = ("%s on %s"):format(plan.name, device.name)
  details[profile] = { recorder = recorder, title = title, depths = depths }
  return profile
end
