-- Shares tasks among child processes. That uses every core, and a driver that aborts on a random
-- kernel loses only one task.

local codec = require "gpulua.experiment.codec"
local core = require "gpulua.core"
local errors = require "gpulua.errors"

---What every task of one check needs.
---@class gpulua.DeepJob
---@field device string
---@field plan gpulua.DeepPlan
---@field dialect? gpulua.DeepDialect once the survey has found it

local processes = {}

local PROGRAM = 'require "gpulua" require("gpulua.doctor.deep.processes").serve()'
local REDIRECT = 'exec "$@" >"$0" 2>&1'
local MOST_SECONDS_A_TASK = 1800

---The child's side: answers each task in turn.
function processes.serve()
  local parent <close> = core.join_parent()
  local request = codec.decode(assert(parent:receive(math.huge)))
  -- Random kernels would only push the user's own out of the drivers' caches.
  core.setenv("POCL_CACHE_DIR", request.directory)
  core.setenv("CUDA_CACHE_DISABLE", "1")
  local tester = require("gpulua.doctor.deep.tester").new(request.job)
  local perform = require("gpulua.doctor.deep.tasks")[request.kind]
  for _, task in ipairs(request.tasks) do
    local ok, result = pcall(perform, tester, task)
    parent:send(codec.encode(ok and { result } or { error = tostring(result) }), math.huge)
    collectgarbage()
  end
  parent:receive(math.huge)
end

---@param tasks table[]
---@param first integer
---@param step integer
---@return table[]
local function every(tasks, first, step)
  local share = {}
  for index = first, #tasks, step do
    share[#share + 1] = tasks[index]
  end
  return share
end

---@param path string
---@return string
local function last_line(path)
  local file <close> = io.open(path)
  return file and file:read("a"):sub(-500):match("([^\n]*)%s*$") or ""
end

---Calls `receive` for each task, in order, with its result or with why there is none.
---@param job gpulua.DeepJob
---@param kind string a function of tasks.lua
---@param tasks table[]
---@param receive fun(task: table, result: any, message: string?)
---@param deadline? number by `core.clock`. The first round of tasks to end after it is the last.
function processes.run(job, kind, tasks, receive, deadline)
  -- A driver loads code from here, so only mktemp's private directory will do.
  local mktemp <close> = assert(io.popen("mktemp -d --tmpdir gpulua-deep-XXXXXX"))
  local directory = mktemp:read("l") or errors.raise("unavailable", "cannot write to TMPDIR")
  local jobs, channels = math.min(job.plan.jobs, #tasks), {}
  local _ <close> = setmetatable({}, {
    __close = function()
      for _, channel in ipairs(channels) do
        channel:close()
      end
      require("pl.dir").rmtree(directory)
    end,
  })
  -- A child's warnings are about kernels that the user never sees, so they go to a file.
  local function log_of(slot)
    return ("%s/%d.log"):format(directory, slot)
  end
  local function start(slot, first)
    channels[slot] =
      core.spawn { "/bin/sh", "-c", REDIRECT, log_of(slot), core.executable, "-e", PROGRAM }
    local share = every(tasks, first, jobs)
    local request = { job = job, kind = kind, tasks = share, directory = directory }
    channels[slot]:send(codec.encode(request), MOST_SECONDS_A_TASK)
  end

  for slot = 1, jobs do
    start(slot, slot)
  end
  for index, task in ipairs(tasks) do
    local slot = (index - 1) % jobs + 1
    local message, _, ending = channels[slot]:receive(MOST_SECONDS_A_TASK)
    local reply = message and codec.decode(message)
      or { error = ("a process ended with %s: %s"):format(ending, last_line(log_of(slot))) }
    -- After a kernel's fault, a driver may refuse all further work in that process.
    if reply.error and tasks[index + jobs] then
      channels[slot]:close()
      start(slot, index + jobs)
    end
    receive(task, reply[1], reply.error)
    if deadline and slot == jobs and core.clock() > deadline then
      return
    end
  end
end

return processes
