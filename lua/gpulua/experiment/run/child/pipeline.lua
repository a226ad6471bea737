-- Measures a pipeline: the sum of its stages' device times.

local timing = require "gpulua.experiment.run.child.timing"
local transfer = require "gpulua.pipeline.transfer"

---@param job gpulua.lab.Job
---@param session gpulua.lab.Session
---@return gpulua.lab.Reply
return function(job, session)
  local pipeline <close> =
    transfer.rebuild(session.context, job.work.plan, { builds = session.builds })
  session.running = true
  session.beat()

  local function run()
    transfer.reset(pipeline)
    local seconds = pipeline:profile().seconds
    session.beat()
    return seconds
  end

  return timing.measure(job, run, function()
    local outputs = {}
    for index, name in ipairs(job.work.outputs) do
      outputs[index] = pipeline:read(name)
    end
    return outputs
  end)
end
