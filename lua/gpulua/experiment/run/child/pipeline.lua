-- Measures a pipeline: the sum of its stages' device times.

local Guards = require "gpulua.experiment.run.child.guards"
local place = require "gpulua.pipeline.place"
local timing = require "gpulua.experiment.run.child.timing"
local transfer = require "gpulua.pipeline.transfer"

---@param job gpulua.lab.Job
---@param session gpulua.lab.Session
---@param guards gpulua.lab.Guards
---@param after_stage? fun(name: string)
---@return gpulua.Pipeline
local function guarded_pipeline(job, session, guards, after_stage)
  return transfer.rebuild(session.context, job.work.plan, {
    builds = session.builds,
    after_stage = after_stage,
    allocate = function(planned)
      return guards:buffer(("buffer '%s'"):format(planned.name), planned.type, planned.count)
    end,
  })
end

---Runs the pipeline again, and raises `crash` for the first stage that writes outside a buffer.
---@param job gpulua.lab.Job
---@param session gpulua.lab.Session
local function blame_a_stage(job, session)
  local guards = Guards.new(session.context)
  local pipeline <close> = guarded_pipeline(job, session, guards, function(name)
    place.in_stage(name, guards.check, guards)
    session.beat()
  end)
  pipeline:run()
end

---@param job gpulua.lab.Job
---@param session gpulua.lab.Session
---@return gpulua.lab.Reply
return function(job, session)
  local guards = Guards.new(session.context)
  local pipeline <close> = guarded_pipeline(job, session, guards)
  session.running = true
  session.beat()

  local function run()
    transfer.reset(pipeline)
    local seconds = pipeline:profile().seconds
    session.beat()
    return seconds
  end

  return timing.measure(job, run, function()
    local intact, overrun = pcall(guards.check, guards)
    if not intact then
      blame_a_stage(job, session)
      error(overrun, 0)
    end
    local outputs = {}
    for index, name in ipairs(job.work.outputs) do
      outputs[index] = pipeline:read(name)
    end
    return outputs
  end)
end
