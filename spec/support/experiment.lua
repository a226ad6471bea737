-- What the specs of experiments share: one program, so that they share its builds too.

local gpu = require "gpulua"
local support = require "spec.support"

local lab = {}

lab.SOURCE = [[
#include <gpulua.h>
GPU_KERNEL void affine(GPU_GLOBAL const float *a, GPU_GLOBAL const float *c, GPU_GLOBAL float *y) {
  size_t i = gpu_global_id(0);
#ifdef BROKEN
  this is no program;
#endif
  y[i] = a[i] * a[i] + c[i] + 0.0f;
}
]]

-- The first input tells a fused multiply-add from two roundings.
function lab.arguments()
  local a = gpu.from_bits("f32", { 0x3f800800, 0x40000000, 0x40400000, 0x40800000 })
  local c = gpu.from_bits("f32", { 0xbf801000, 0, 0, 0 })
  return { a, c, gpu.out("f32", 4) }
end

-- Runs an experiment on that program, with these settings over the usual ones.
function lab.run(settings, device)
  local merged = {
    program = gpu
      .context(device or support.opencl)
      :program { name = "affine.cl", source = lab.SOURCE },
    kernel = "affine",
    launch = { global = 4, group = 1 },
    args = lab.arguments(),
    repeats = 3,
    store = false,
  }
  for key, value in pairs(settings) do
    merged[key] = value
  end
  return gpu.experiment(merged)
end

-- A made-up time: it falls with the size of the group, and by a fifth where the first result is fused.
function lab.seconds(job, reply)
  return 4 / job.work.launch.group * (reply.outputs[1][1] ~= 0 and 0.8 or 1)
end

-- Runs for real, but with the times that `seconds_of` gives, so that a spec knows who wins.
function lab.timed(settings, seconds_of)
  local runner = require "gpulua.experiment.run.runner"
  local run = runner.run
  function runner.run(job, ...)
    local reply = run(job, ...)
    reply.samples = reply.samples and { seconds_of(job, reply) }
    return reply
  end
  -- busted loads modules again for each spec file, and `gpu` may hold an earlier file's copy.
  gpu.experiment = require("gpulua.experiment").run
  local ok, result = pcall(lab.run, settings)
  runner.run = run
  return ok and result or error(result, 0)
end

-- One field of every row, with "-" for nil.
function lab.column(result, field)
  local values = {}
  for index, row in ipairs(result.rows) do
    values[index] = row[field] == nil and "-" or row[field]
  end
  return values
end

lab.sweep = support.root .. "/spec/fixtures/sweep.lua"

-- A directory for that script. Its results go beside it, unless `env` says otherwise.
function lab.project()
  local directory = support.directory {
    ["kernel.cl"] = [[
      #include "value.h"
      kernel void fill(global int *y) { y[get_global_id(0)] = VALUE * SCALE; }]],
    ["value.h"] = "#define VALUE 3\n",
  }
  local project = { directory = directory }

  -- Gives the command's result, with the lines that it added to the log in `runs`.
  function project.run(words, env)
    env = env or {}
    env.GPULUA_DEVICE = env.GPULUA_DEVICE or support.opencl
    if env.GPULUA_RESULTS_DIR == nil then
      env.GPULUA_RESULTS_DIR = directory .. "/results"
    end
    local log = support.write(directory .. "/runs.log", "")
    local result = support.execute(words, { cwd = directory, env = env })
    result.runs = {}
    for line in io.lines(log) do
      table.insert(result.runs, line)
    end
    return result
  end

  function project.edit(name, text)
    support.write(directory .. "/" .. name, support.read(directory .. "/" .. name) .. text)
  end

  return project
end

return lab
