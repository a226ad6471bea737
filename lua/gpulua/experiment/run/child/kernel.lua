-- Measures one kernel.

local Memory = require "gpulua.experiment.run.child.memory"
local timing = require "gpulua.experiment.run.child.timing"

---@param job gpulua.lab.Job
---@param session gpulua.lab.Session
---@return gpulua.lab.Reply
return function(job, session)
  local kernel <close> = session.builds[1]:kernel(job.work.kernel)
  local memory = Memory.new(session.context, job.work.args)
  session.beat()

  local function run()
    memory:reset()
    local event <close> = kernel:launch(job.work.launch, table.unpack(memory.args))
    session.running = true
    local seconds = event:seconds()
    session.beat()
    return seconds
  end

  return timing.measure(job, run, function()
    memory:check_guards()
    local outputs = {}
    for index, output in ipairs(memory.outputs) do
      outputs[index] = output:read()
    end
    return outputs
  end)
end
