-- Warm-up and repeated runs.

local core = require "gpulua.core"

local timing = {}

-- Without `repeats`, a quick kernel gets more runs than a slow one.
local LEAST_RUNS, MOST_RUNS, ENOUGH_SECONDS = 5, 25, 0.05

---@param repeats integer?
---@param run fun(): number gives its device time
---@return number[]
function timing.sample(repeats, run)
  local samples, deadline = {}, core.clock() + ENOUGH_SECONDS
  while #samples < (repeats or core.clock() < deadline and MOST_RUNS or LEAST_RUNS) do
    samples[#samples + 1] = run()
  end
  return samples
end

---The outputs of the first run, the times of those after the warm-up, and whether the last gave the
---same outputs.
---@param job gpulua.lab.Job
---@param run fun(): number runs once from fresh inputs, and gives its device time
---@param read fun(): gpulua.Array[]
---@return gpulua.lab.Reply
function timing.measure(job, run, read)
  run()
  local reply = { outputs = read(), repeatable = true }
  for _ = 2, job.warmup do
    run()
  end
  reply.samples = timing.sample(job.repeats, run)
  local outputs = read()
  for index, last in ipairs(outputs) do
    reply.repeatable = reply.repeatable and last:bytes() == reply.outputs[index]:bytes()
  end
  reply.last_outputs = not reply.repeatable and outputs or nil
  return reply
end

return timing
