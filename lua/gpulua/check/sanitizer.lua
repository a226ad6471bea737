-- Runs a case under NVIDIA's compute-sanitizer, and reads its log.

local codec = require "gpulua.experiment.codec"
local core = require "gpulua.core"
local maps = require "gpulua.maps"
local places = require "gpulua.check.places"
local utils = require "pl.utils"

local sanitizer = {}

-- Starting the sanitizer and building are not the kernel's time.
local SETUP_SECONDS = 120
-- The log has a paragraph for each fault, so it needs a bound.
local MOST_FAULTS = 1000

---A line of the log that names a place in the source.
---@class gpulua.check.Frame
---@field file string
---@field line integer
---@field access? string "read" or "write", for a party to a race

---@param line string
---@return gpulua.check.Frame?
local function frame_of(line)
  local file, number = line:match(" in (.-):(%d+)")
  return file and { file = file, line = math.tointeger(tonumber(number)) }
end

---@class gpulua.check.Fault
---@field kind gpulua.FindingKind
---@field heading string
---@field frames gpulua.check.Frame[] the innermost first; for a race, its parties
---@field count integer
---@field thread? integer[] within its block
---@field block? integer[]

---@param text string?
---@return integer[]?
local function coordinates(text)
  return text and maps.convert(utils.split(text, ","), math.tointeger)
end

---@param log string
---@return gpulua.check.Fault[] faults
---@return integer? total as its summary counts them; nil if it has none
function sanitizer.read(log)
  local faults, fault = {}, nil
  for line in log:gmatch("=========([^\n]*)") do
    local invalid = line:match("^ (Invalid __%a+__ .*)") or line:match("^ (Invalid %a+ of size.*)")
    if invalid or line:find("^ %a+: Race reported") then
      fault = { kind = invalid and "out_of_bounds" or "race", heading = invalid, frames = {} }
      faults[#faults + 1], fault.count = fault, invalid and 1 or 0
    elseif not line:find("^  +%S") then
      fault = nil
    end
    local frame = fault and not line:find("Host Frame") and frame_of(line)
    if fault and frame then
      frame.access = (line:match("(%a+) access") or ""):lower()
      table.insert(fault.frames, frame)
      fault.count = fault.count + (math.tointeger(line:match("%[(%d+) hazard")) or 0)
    elseif fault and line:find("by thread") then
      fault.thread = coordinates(line:match("thread %((.-)%)"))
      fault.block = coordinates(line:match("block %((.-)%)"))
    end
  end
  return faults,
    math.tointeger(log:match("ERROR SUMMARY: (%d+)") or log:match("RACECHECK SUMMARY: (%d+)"))
end

---@param job gpulua.check.Job
---@param frame gpulua.check.Frame
---@param builds gpulua.Build[]
---@return table? place nil if it is not in the user's code
local function place_of(job, frame, builds)
  local index = math.tointeger(tonumber(frame.file:match("/gpulua%-%w+/(%d+)/") or 1))
  if not builds[index] or not places.file(builds[index], frame.file) then
    return nil
  end
  local place, stages = { file = frame.file, line = frame.line, access = frame.access }, {}
  places.resolve(place, builds[index])
  places.each_launch(job.work.plan and job.work.plan.stages or {}, function(stage, step)
    stages[stage] = step.program == index or nil
  end)
  place.stage = next(stages) and table.concat(maps.sorted_keys(stages), "' or '")
  return place
end

---A race between a read and a write is the read's, as it is in the simulator.
---@param job gpulua.check.Job
---@param fault gpulua.check.Fault
---@param builds gpulua.Build[]
---@return table? finding
local function finding_of(job, fault, builds)
  local own = {}
  for _, frame in ipairs(fault.frames) do
    own[#own + 1] = place_of(job, frame, builds)
  end
  local is_swapped = fault.kind == "race" and own[2] and own[2].access == "read"
  local finding, other = own[is_swapped and 2 or 1], own[is_swapped and 1 or 2] or own[1]
  if not finding then
    return nil
  end
  finding.kind, finding.count = fault.kind, math.max(fault.count, 1)
  if fault.kind == "race" then
    finding.other = { file = other.file, line = other.line, text = other.text }
    finding.memory, finding.operation = "shared", finding.access
    return finding
  end
  finding.complaint = fault.heading:gsub("^I", "i"):gsub("__", "")
  finding.operation = fault.heading:match("(%a+) of size")
  local size = job.work.launch and (job.work.launch.block or job.work.launch.group)
  if size and fault.thread and fault.block then
    size, finding.work_item = type(size) == "table" and size or { size }, {}
    local offset = job.work.launch.offset
    offset = type(offset) == "table" and offset or { offset }
    for axis = 1, 3 do
      local id = fault.block[axis] * (size[axis] or 1) + fault.thread[axis]
      finding.work_item[axis] = (offset[axis] or 0) + id
    end
  end
  return finding
end

---@return { path: string } file removed when it is closed
local function temporary_file()
  return setmetatable({ path = os.tmpname() }, {
    __close = function(file)
      os.remove(file.path)
    end,
  })
end

---@param command string[] ends with the sanitizer's path
---@param tool string
---@param job gpulua.check.Job
---@param builds gpulua.Build[] the script's own of the same programs, which know their files
---@return gpulua.check.Reply
function sanitizer.run(command, tool, job, builds)
  local exchange <close> = temporary_file()
  local log <close> = temporary_file()
  local request = codec.encode(maps.merge(job, { handler = "gpulua.check.child.sanitized" }))
  assert(utils.writefile(exchange.path, request, true))
  local program = 'require "gpulua" require("gpulua.check.child.sanitized").serve(%q)'
  -- stylua: ignore
  local child <close> = core.spawn(maps.flatten { command, {
    "--tool", tool, "--log-file", log.path, "--print-limit", tostring(MOST_FAULTS),
    "--target-processes", "application-only", "--strip-paths", "no", "--show-backtrace", "device",
    "--report-api-errors", "no", "--destroy-on-device-error", "kernel",
    core.executable, "-e", program:format(exchange.path),
  } })
  local _, how = child:receive(job.scope.timeout + SETUP_SECONDS)
  local text, answer = utils.readfile(log.path, true) or "", utils.readfile(exchange.path, true)
  local is_whole, reply = pcall(codec.decode, answer ~= request and answer)
  local faults, total = sanitizer.read(text)
  local findings = {}
  for _, fault in ipairs(faults) do
    findings[#findings + 1] = finding_of(job, fault, builds)
  end
  reply = is_whole and reply or {}
  if #findings > 0 then
    -- A kernel that the sanitizer stops is a driver's error to the child.
    reply = { findings = findings }
  end
  if how == "timeout" or not total or not is_whole or (total > 0 and #findings == 0) then
    local said = how == "timeout" and "it took too long" or text:match("\n========= ([^\n]+)")
    reply.problem = "compute-sanitizer did not finish: " .. (said or "it gave no log")
  elseif total > MOST_FAULTS then
    reply.note = ("compute-sanitizer listed only %d of %d faults"):format(MOST_FAULTS, total)
  elseif tool == "racecheck" then
    reply.note = "compute-sanitizer looks for races in shared memory only"
  end
  return reply
end

return sanitizer
