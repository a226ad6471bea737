-- Binds a plan's stages to kernels and buffers, and runs them. Each stretch of stages that needs no
-- decision from the host is one sequence, so a run costs one call for each stretch.

local core = require "gpulua.core"
local errors = require "gpulua.errors"
local gpu = require "gpulua"
local place = require "gpulua.pipeline.place"

---Either a stretch, with `sequence` and `steps`, or a repeating stage.
---@class gpulua.Block
---@field sequence? gpulua.Sequence
---@field steps? { stage: string, action: string }[] What each step of the sequence is.
---@field loop? gpulua.PlanStage
---@field body? gpulua.Block[]
---@field tested? gpulua.Array Receives the element that the loop's condition tests.

local schedule = {}

---@param state gpulua.PipelineState
---@param sequence gpulua.Sequence
---@param step gpulua.PlanStep
---@return string action
local function bind_step(state, sequence, step)
  local buffers = state.buffers
  if step.copy then
    sequence:copy(buffers[step.output], buffers[step.copy])
    return "copy"
  elseif step.fill then
    sequence:fill(buffers[step.fill], step.value)
    return "fill"
  end
  local args = {}
  for index, argument in ipairs(step.args) do
    args[index] = type(argument) == "string" and buffers[argument] or argument
  end
  local kernel <close> = state.builds[step.program]:kernel(step.kernel)
  sequence:launch(kernel, step.launch, table.unpack(args))
  return step.kernel
end

---@param state gpulua.PipelineState
---@param blocks gpulua.Block[]
---@param stage gpulua.PlanStage
local function bind_steps(state, blocks, stage)
  if #blocks == 0 or blocks[#blocks].loop or state.before_stage or state.after_stage then
    blocks[#blocks + 1] = { sequence = core.sequence(state.context), steps = {} }
    state.owned[#state.owned + 1] = blocks[#blocks].sequence
  end
  local block = blocks[#blocks]
  for _, step in ipairs(stage.steps) do
    local action = bind_step(state, block.sequence, step)
    block.steps[#block.steps + 1] = { stage = stage.name, action = action }
  end
end

---@param state gpulua.PipelineState
---@param stages gpulua.PlanStage[]
---@return gpulua.Block[]
function schedule.bind(state, stages)
  local blocks = {}
  for _, stage in ipairs(stages) do
    if stage.steps then
      place.in_stage(stage.name, bind_steps, state, blocks, stage)
    else
      local stop = stage.stop
      local tested = type(stop) == "table" and gpu.array(state.buffers[stop.buffer].type, 1) or nil
      blocks[#blocks + 1] =
        { loop = stage, body = schedule.bind(state, stage.stages), tested = tested }
    end
  end
  return blocks
end

---@param pipeline gpulua.Pipeline
---@param state gpulua.PipelineState
---@param block gpulua.Block
---@param rounds integer
---@return boolean
local function should_stop(pipeline, state, block, rounds)
  local stop = block.loop.stop
  if type(stop) == "function" then
    return stop(pipeline, rounds)
  end
  ---@cast stop -nil
  local value = state.buffers[stop.buffer]:read(block.tested)[1]
  value = value == true and 1 or value or 0
  -- Lua sees the upper half of u64 as negative.
  return (value < 0 and block.tested.type == "u64" and value + 2.0 ^ 64 or value) <= stop.at_most
end

---@param block gpulua.Block
local function raise_limit(block)
  local loop = block.loop --[[@as gpulua.PlanStage]]
  local message = ("the stop condition does not hold after %d rounds, the limit"):format(loop.times)
  if block.tested then
    local layout = "%s: '%s' is %s, which is not at most %s"
    message = layout:format(message, loop.stop.buffer, block.tested[1], loop.stop.at_most)
  end
  error(place.mark(errors.new("limit", message), "stage", loop.name))
end

---@param pipeline gpulua.Pipeline
---@param state gpulua.PipelineState
---@param block gpulua.Block
---@param recorder? gpulua.Recorder
local function run_loop(pipeline, state, block, recorder)
  local loop = block.loop --[[@as gpulua.PlanStage]]
  for round = 1, loop.times do
    core.interrupt_check()
    local first = recorder and #recorder.steps + 1 or 0
    schedule.run(pipeline, state, block.body, recorder)
    if recorder then
      recorder.rounds[#recorder.rounds + 1] =
        { stage = loop.name, first = first, last = #recorder.steps }
    end
    if loop.stop then
      state.rounds[loop.name] = (state.rounds[loop.name] or 0) + 1
      if should_stop(pipeline, state, block, round) then
        return
      end
    end
  end
  if loop.stop then
    raise_limit(block)
  end
end

---@param block gpulua.Block
---@param recorder gpulua.Recorder
local function run_timed(block, recorder)
  for index, time in ipairs(block.sequence:run_timed()) do
    local step = block.steps[index]
    recorder.steps[#recorder.steps + 1] =
      { stage = step.stage, action = step.action, start = time.start, seconds = time.seconds }
  end
end

---@param pipeline gpulua.Pipeline
---@param state gpulua.PipelineState
---@param blocks gpulua.Block[]
---@param recorder? gpulua.Recorder With one, every step is timed.
function schedule.run(pipeline, state, blocks, recorder)
  for index = 1, #blocks do
    local block = blocks[index]
    local stage = block.steps and block.steps[1] and block.steps[1].stage
    if stage and state.before_stage then
      state.before_stage(stage)
    end
    if block.loop then
      run_loop(pipeline, state, block, recorder)
    elseif recorder then
      run_timed(block, recorder)
    else
      block.sequence:run()
    end
    if stage and state.after_stage then
      state.after_stage(stage)
    end
  end
end

return schedule
