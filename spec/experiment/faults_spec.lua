local core = require "gpulua.core"
local gpu = require "gpulua"
local lab = require "spec.support.experiment"
local support = require "spec.support"

-- The fault is chosen by the size of the launch, so that one build serves every variant.
local SOURCE = [[
#include <gpulua.h>
GPU_KERNEL void faulty(GPU_GLOBAL int *x, GPU_GLOBAL volatile int *y, GPU_GLOBAL int *null) {
  size_t size = gpu_global_size(0);
  if (gpu_global_id(0) > 0)
    return;
  if (size == 2)
    *null = 1;
  while (size == 3 && y[0] == 0) {
  }
  if (size == 4)
    y[1] = 1;
  y[0] = x[0]++;
}
]]

local function sweep(device)
  local variants = {}
  for index, name in ipairs { "crashes", "hangs", "overruns", "sound" } do
    variants[index] = { name = name, launch = { global = index + 1, group = 1 } }
  end
  local result = gpu.experiment {
    program = gpu.context(device):program(SOURCE),
    kernel = "faulty",
    launch = { global = 1, group = 1 },
    args = { gpu.array("i32", { 7 }), gpu.out("i32", 1), gpu.null },
    variants = variants,
    reference = { 7 },
    timeout = 3,
    store = false,
  }
  assert.are.same({ "ok", "crash", "timeout", "crash", "ok" }, lab.column(result, "status"))
  assert.are.same({ 0, "-", "-", "-", 0 }, lab.column(result, "mismatches"))
  assert.matches("more than 3 s", result.rows[3].message)
  assert.matches("wrote past the end of argument 2", result.rows[4].message)
end

local SHIFT = [[
#include <gpulua.h>
GPU_KERNEL void first(GPU_GLOBAL const float *x, GPU_GLOBAL float *y) { y[FIRST] = x[FIRST]; }
GPU_KERNEL void second(GPU_GLOBAL const float *x, GPU_GLOBAL float *y) { y[SECOND] += x[0]; }
]]

-- The first stage copies, so that it writes one guard's bytes into another.
local function overrun_pipeline(device)
  local ctx <close> = gpu.context(device)
  local program, launch = ctx:program(SHIFT), { global = 1 }
  local function stage(name, ...)
    return { name = name, program = program, kernel = name, launch = launch, args = { ... } }
  end
  local result = gpu.experiment {
    pipeline = ctx:pipeline {
      defines = { FIRST = 0, SECOND = 0 },
      buffers = { x = { "f32", { 3 } }, between = { "f32", 1 }, y = { "f32", 1 } },
      stages = {
        stage("first", "x", "between"),
        { name = "twice", times = 2, stages = { stage("second", "between", "y") } },
      },
    },
    outputs = { "y" },
    reference = { 6 },
    variants = { { defines = { FIRST = 1 } }, { defines = { SECOND = -1 } } },
    store = false,
  }
  assert.are.same({ "ok", "crash", "crash" }, lab.column(result, "status"))
  assert.are.equal(0, result.rows[1].mismatches)
  assert.matches("stage 'first': .* past the end of buffer 'between'", result.rows[2].message)
  assert.matches("stage 'second': .* before the start of buffer 'y'", result.rows[3].message)
end

local function is_running(pid)
  local file <close> = io.open("/proc/" .. pid .. "/stat")
  local state = file and (file:read("a") or ""):match("%) (%a)")
  return state ~= nil and state ~= "Z"
end

local function spawn(code)
  local prelude =
    'require "gpulua" local core = require "gpulua.core" local parent = core.join_parent() '
  return core.spawn { core.executable, "-e", prelude .. code }
end

describe("a sweep", function()
  it("goes on after variants that crash, never end or write out of bounds", function()
    sweep(support.opencl)
  end)

  it("names the stage of a pipeline that writes outside a buffer #opencl", function()
    overrun_pipeline(support.opencl)
  end)

  it("does so on CUDA #gpu", function()
    local cuda = support.gpu("cuda")
    if not cuda then
      return pending("needs an NVIDIA GPU")
    end
    sweep(cuda)
    overrun_pipeline(cuda)
  end)
end)

describe("a child process", function()
  it("exchanges messages of any size", function()
    local child <close> = spawn("while true do parent:send(parent:receive(60):reverse(), 60) end")
    for _, message in ipairs { "", "a\0b", ("0123456789"):rep(500000) } do
      assert.is_true(child:send(message, 60))
      assert.is_true(message:reverse() == child:receive(60))
    end
  end)

  it("is reported when it ends, and killed when it is slow", function()
    assert.are.same({ nil, "crash", "exit status 5" }, { spawn("os.exit(5)"):receive(60) })
    local child <close> = spawn("parent:send(tostring(core.pid()), 60) core.sleep(60)")
    local pid = child:receive(60)
    assert.are.equal("timeout", (select(2, child:receive(0.05))))
    assert.is_false(is_running(pid))
    support.raises("unavailable", function()
      core.spawn { support.directory() .. "/absent" }
    end, "absent")
  end)

  it("is not slow for having been suspended with its parent", function()
    local output = support.script [=[
      local core = require "gpulua.core"
      local child = core.spawn { core.executable, "-e", [[
        require "gpulua" local core = require "gpulua.core"
        local parent = core.join_parent()
        parent:send("ready", 60)
        local pid = parent:receive(60)
        os.execute(("sleep 0.1; kill -STOP %s; sleep 1.6; kill -CONT %s; sleep 0.2"):format(pid, pid))
        parent:send("done", 60)]] }
      assert(child:receive(60) and child:send(tostring(core.pid()), 60))
      print(child:receive(1.5))
    ]=]
    assert.are.equal("done", output)
  end)

  it("dies with a parent that is killed", function()
    local result = support.gpulua {
      "-e",
      [[require "gpulua" local core = require "gpulua.core"
        local child = core.spawn { core.executable, "-e", [=[
          require "gpulua" local core = require "gpulua.core"
          local parent = core.join_parent()
          parent:send(tostring(core.pid()), 60)
          core.sleep(60)]=] }
        io.stdout:write(child:receive(60)):flush()
        os.execute("kill -9 " .. core.pid())]],
    }
    assert.are.equal(137, result.status)
    local pid, deadline = assert(tonumber(result.stdout)), core.clock() + 20
    while is_running(pid) and core.clock() < deadline do
      core.sleep(0.01)
    end
    assert.is_false(is_running(pid))
  end)
end)
