-- In a child process: builds a case's programs for a check, and runs it once.

local Memory = require "gpulua.experiment.run.child.memory"
local codec = require "gpulua.experiment.codec"
local core = require "gpulua.core"
local errors = require "gpulua.errors"
local gpu = require "gpulua"
local lfs = require "lfs"
local maps = require "gpulua.maps"
local places = require "gpulua.check.places"
local transfer = require "gpulua.pipeline.transfer"

local work = {}

-- `gpulua check` meets the same few programs launch after launch.
local MOST_KEPT = 64
---@type table<string, gpulua.Build>
local kept, kept_count = {}, 0

---@type gpulua.Context?
local context

---No build of a check goes into the cache, where `explain` would compare later builds with it.
---@param device string
---@param arch string?
---@return gpulua.Context
function work.context(device, arch)
  core.skip_probing()
  core.silence_warnings()
  context = context or gpu.context { device = device, arch = arch, cache = false }
  return context
end

---A call must stay a call, or the inside of a library could not be told from the line that uses it.
---@param program gpulua.check.Program
---@param options string[] in place of its own
---@return gpulua.Build
function work.build(program, options)
  options = maps.flatten { options, { "-Dalways_inline=unused", "-D__always_inline__=unused" } }
  assert(lfs.chdir(program.directory))
  local made = assert(context):program(program.definition)
  local key = codec.digest { made.source, program, options }
  if not kept[key] or not places.are_unchanged(core.included_files(kept[key])) then
    if kept_count == MOST_KEPT then
      kept, kept_count = {}, 0
    end
    kept[key] = made:build(maps.merge(program.settings, { options = options }))
    kept_count = kept_count + 1
  end
  return kept[key]
end

---For CUDA.
---@param program gpulua.check.Program
---@return gpulua.Build
function work.debug_build(program)
  local own = program.settings.options --[[@as string[] ]]
  return work.build(program, maps.flatten { own, { "-G" } })
end

---Buffers with no guard zones, so that a tool sees where each one ends.
work.exact = {
  buffer = function(_, _, type, count)
    return assert(context):buffer(type, count)
  end,
}

---@class gpulua.check.Run
---@field builds gpulua.Build[]
---@field allocator gpulua.lab.Guards|table
---@field before_stage? fun(name: string) called when all earlier work has ended
---@field before_reading? fun()

---@param given gpulua.lab.Work
---@param run gpulua.check.Run
---@return fun(): gpulua.Array[] read_outputs
local function start_pipeline(given, run)
  local own = assert(context)
  local pipeline = transfer.rebuild(own, given.plan, {
    builds = run.builds,
    before_stage = run.before_stage and function(name)
      own:finish()
      run.before_stage(name)
    end,
    allocate = function(planned)
      return run.allocator:buffer(planned.name, planned.type, planned.count)
    end,
  })
  pipeline:run()
  return function()
    return maps.convert(given.outputs, function(name)
      return pipeline:read(name)
    end)
  end
end

---@param given gpulua.lab.Work
---@param run gpulua.check.Run
---@return fun(): gpulua.Array[] read_outputs
local function start_kernel(given, run)
  local kernel <close> = run.builds[1]:kernel(given.kernel)
  local memory = Memory.new(assert(context), given.args, nil, run.allocator)
  memory:reset()
  kernel:launch(assert(given.launch), table.unpack(memory.args))
  return function()
    return maps.convert(memory.outputs, function(output)
      return output:read()
    end)
  end
end

---@param given gpulua.lab.Work
---@param run gpulua.check.Run
---@return gpulua.Array[] outputs
function work.run(given, run)
  local read_outputs = (given.plan and start_pipeline or start_kernel)(given, run)
  assert(context):finish()
  if run.before_reading then
    run.before_reading()
  end
  return read_outputs()
end

---Whether `work.run` raised because a loop did not converge, which a finding may explain.
---@param failure any
---@return boolean
function work.is_endless(failure)
  return errors.is(failure)
    and failure.message:find("the stop condition does not hold", 1, true) ~= nil
end

return work
