-- The process in which variants run, so that one may crash or hang and cost only its own row. It
-- takes a job, sends a beat after each run, and then sends a reply. Nothing outlives a job but the
-- device's context.

local codec = require "gpulua.experiment.codec"
local core = require "gpulua.core"
local errors = require "gpulua.errors"
local gpu = require "gpulua"

local child = {}

-- A child that stays for the next experiment saves starting a driver, but holds device memory.
local IDLE_SECONDS = 30

---What one variant does, as data.
---@class gpulua.lab.Work
---@field kind "kernel"|"pipeline"|"exhaustive" names the module that runs it
---@field kernel? string
---@field launch? gpulua.Range
---@field args? gpulua.lab.Argument[]
---@field domain? gpulua.Domain
---@field plan? gpulua.PipelinePlan
---@field outputs? string[] the pipeline's buffers to read

---@class gpulua.lab.Job
---@field device string
---@field arch? string in place of the device's own
---@field work gpulua.lab.Work
---@field builds string[] exported
---@field warmup integer
---@field repeats? integer
---@field sweep? gpulua.lab.SweepJob

---@class gpulua.lab.Reply
---@field samples? number[] the device time of each timed run
---@field outputs? gpulua.Array[]
---@field repeatable? boolean
---@field last_outputs? gpulua.Array[] those of the last run, if they are not the same
---@field tallies? gpulua.Array[] in place of `outputs`, after an exhaustive sweep
---@field closeness? gpulua.Array[] the tallies of closeness.h
---@field sweep_seconds? number
---@field error? { kind: string, message: string, was_killed: boolean? }

---What a module gets with its job.
---@class gpulua.lab.Session
---@field context gpulua.Context
---@field builds gpulua.Build[]
---@field beat fun() tells the parent that the job is alive
---@field running? boolean set while a driver's error would be a fault of running code

---The parent starts another child for another device, since drivers clash.
---@type gpulua.Context?
local context

---@param job gpulua.lab.Job
---@param session gpulua.lab.Session
---@return gpulua.lab.Reply
local function perform(job, session)
  context = context or gpu.context { device = job.device, arch = job.arch }
  session.context, session.builds = context, {}
  for index, bytes in ipairs(job.builds) do
    session.builds[index] = core.import_build(session.context, bytes)
  end
  return require("gpulua.experiment.run.child." .. job.work.kind)(job, session)
end

---@param request string an encoded job; a check's names the module that is its `handler`
---@param beat fun()
---@return string reply
function child.answer(request, beat)
  local job, session = codec.decode(request), { beat = beat }
  local ok, reply = pcall(job.handler and require(job.handler).handle or perform, job, session)
  if not ok then
    local failure = errors.is(reply) and reply or { kind = "crash", message = tostring(reply) }
    local kind = session.running and failure.kind ~= "usage" and "crash" or failure.kind
    reply = { error = { kind = kind, message = failure.message } }
  end
  return codec.encode(reply)
end

---@param parent gpulua.Channel
---@return boolean served
local function serve_one(parent)
  local request = parent:receive(IDLE_SECONDS)
  if not request then
    return false
  end
  local reply = child.answer(request, function()
    parent:send("", math.huge)
  end)
  return parent:send(reply, math.huge) == true
end

function child.serve()
  local parent <close> = core.join_parent()
  while serve_one(parent) do
    collectgarbage()
  end
end

return child
