-- The parent's side of the process in which variants run. One child serves job after job, and is
-- replaced after any fault that may have damaged it.

local codec = require "gpulua.experiment.codec"
local core = require "gpulua.core"
local gpu = require "gpulua"
local maps = require "gpulua.maps"

local runner = {}

local PROGRAM = 'require "gpulua" require("gpulua.experiment.run.child").serve()'
-- Starting a driver and loading a build are not the variant's time.
local SETUP_SECONDS = 120
-- SIGHUP, SIGKILL and SIGTERM come from a scheduler, a person or a lack of memory.
local FROM_OUTSIDE = { ["1"] = true, ["9"] = true, ["15"] = true }

---@type gpulua.Channel?
local idle
---@type string?
local idle_device

---@param channel gpulua.Channel
---@param request string
---@param timeout number for each run
---@return gpulua.lab.Reply
local function exchange(channel, request, timeout)
  local patience = math.max(timeout, SETUP_SECONDS)
  ---@type any, string?, string?
  local message, kind, ending = channel:send(request, patience)
  while message do
    message, kind, ending = channel:receive(patience)
    if message and message ~= "" then
      local ok, reply = pcall(codec.decode, message)
      return ok and reply or { error = { kind = "crash", message = "it damaged its process" } }
    end
    patience = message and timeout or patience
  end
  local why = kind == "timeout" and ("a run took more than %g s"):format(patience)
    or "its process ended with " .. ending
  local was_killed = kind == "crash" and FROM_OUTSIDE[tostring(ending):match("^signal (%d+)")]
  return { error = { kind = kind, message = why, was_killed = was_killed } }
end

---@param command string[]
---@param request string
---@param timeout number
---@return gpulua.lab.Reply
local function attempt(command, request, timeout)
  local channel = idle or core.spawn(command)
  idle = nil
  -- This also runs after Ctrl-C, when the child is in the middle of a job.
  local _ <close> = setmetatable({}, {
    __close = function()
      if idle ~= channel then
        channel:close()
      end
    end,
  })
  local reply = exchange(channel, request, timeout)
  idle = (not reply.error or reply.error.kind == "usage") and channel or nil
  return reply
end

---@param device gpulua.Device
---@return string? arch unless it is the device's own
function runner.chosen_arch(device)
  for _, real in ipairs(device.arch and gpu.devices() or {}) do
    if real == device then
      return nil
    end
  end
  return device.arch
end

---@param job gpulua.lab.Job|gpulua.check.Job
---@param timeout number the most seconds that one run may take
---@param wrapper? string[] a command that goes on to run the child in its own process
---@return gpulua.lab.Reply
function runner.run(job, timeout, wrapper)
  local command = maps.flatten { wrapper or {}, { core.executable, "-e", PROGRAM } }
  local device = codec.digest { job.device, job.arch, command }
  if idle and device ~= idle_device then
    idle:close()
    idle = nil
  end
  idle_device = device
  local request, was_used = codec.encode(job), idle ~= nil
  local reply = attempt(command, request, timeout)
  local kind = reply.error and reply.error.kind
  -- An earlier variant may have done the damage, so only a fresh process can lay the blame.
  if was_used and (kind == "crash" or kind == "timeout") then
    return attempt(command, request, timeout)
  end
  return reply
end

return runner
