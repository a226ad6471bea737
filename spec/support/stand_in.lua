-- Scripts on the stand-in for CUDA's driver, spec/fixtures/faulty_gpu.c.

local support = require "spec.support"

local stand_in = {}

local PRELUDE = [[
  local context = gpu.context("cuda:0")
  local function failure(...) local _, err = pcall(...) print(err.kind, err.code, err.message) end
]]

-- Adds what makes a process load the stand-in.
function stand_in.environment(env)
  local inherited = os.getenv "LD_LIBRARY_PATH"
  env = env or {}
  env.LD_LIBRARY_PATH = support.build_dir
    .. "/fixtures/cuda"
    .. (inherited and ":" .. inherited or "")
  return env
end

-- Gives what the script and the driver print, and the warnings. It has `context` and `failure`.
function stand_in.cuda(code, env)
  local output, warnings = support.script(PRELUDE .. code, { env = stand_in.environment(env) })
  -- The context is set once, however much follows.
  return (assert(output:match("^set context\n?(.*)$"), output)), warnings
end

return stand_in
