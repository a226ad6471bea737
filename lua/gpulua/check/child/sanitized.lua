-- In a child process that compute-sanitizer has started: runs the debug builds of a case.

local core = require "gpulua.core"
local work = require "gpulua.check.child.work"

local sanitized = {}

---Every program's files have the same names, in the directory "work". This gives each program's
---directory a number of the same length, which then shows in the log.
---@param context gpulua.Context
---@param program gpulua.check.Program
---@param index integer
---@return gpulua.Build
local function numbered_build(context, program, index)
  local build = work.debug_build(program)
  local binary = assert(build:binary()):gsub("(/gpulua%-%w+/)work", ("%%1%04d"):format(index))
  return core.import_build(context, core.export_build(build), binary)
end

---@param job gpulua.check.Job
---@return gpulua.check.Reply
function sanitized.handle(job)
  local context, builds = work.context(job.device, job.arch), {}
  for index, program in ipairs(job.programs) do
    builds[index] = numbered_build(context, program, index)
  end
  return { outputs = work.run(job.work, { builds = builds, allocator = work.exact }) }
end

---The sanitizer starts this process itself, so the job and the reply go through a file.
---@param file string
function sanitized.serve(file)
  core.end_with_parent()
  local utils = require "pl.utils"
  local request = assert(utils.readfile(file, true))
  local reply = require("gpulua.experiment.run.child").answer(request, function() end)
  assert(utils.writefile(file, reply, true))
end

return sanitized
