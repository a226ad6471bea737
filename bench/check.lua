-- What gpu.check costs, as ratios to the same kernels unchecked. See --help.

local root = arg[0]:gsub("check%.lua$", "../")
package.path = root .. "?.lua;" .. package.path
local KERNELS = require "bench.kernels.policy"
local argparse = require "argparse"
local core = require "gpulua.core"
local figures = require "bench.harness.figures"
local gpu = require "gpulua"
local process = require "bench.harness.process"

local parser = argparse("gpulua bench/check.lua"):description [[
Times the checks on a CUDA GPU and on Oclgrind, and weighs a million findings.]]
parser:argument("parts", "Any of cuda, oclgrind and million; by default, all."):args("*")
parser:option("--rounds", "Run each side this many times.", "3"):convert(math.tointeger)
parser:option("--side", "Be one side of a comparison."):hidden(true)
local options = parser:parse(arg)

local SOURCE = root .. "bench/kernels/policy.cl"
local SIMULATED_SIZES = { matmul = 64, nbody = 256, heat = 256 }
local GPU_SCALE, MILLION, PATIENCE = 16, 1 << 20, 3600

---@param count integer
---@return gpulua.Array
local function random(count)
  return gpu.array("f32", count):random(count)
end

---@param ctx gpulua.Context
---@return fun(count: integer): gpulua.Buffer
local function random_on(ctx)
  return function(count)
    return ctx:buffer("f32", random(count))
  end
end

---@return integer kibibytes the most that the child which simulates has used
local function childs_peak()
  local most = 0
  for child in
    assert(io.open(("/proc/self/task/%d/children"):format(core.pid()))):read("a"):gmatch "%d+"
  do
    local name, peak = assert(io.open("/proc/" .. child .. "/status"))
      :read("a")
      :match "Name:%s*(%S+).*VmHWM:%s*(%d+)"
    most = name == "gpulua" and math.max(most, tonumber(peak)) or most
  end
  return most
end

local sides = {}

-- Under Oclgrind, with the unoptimised code that a check runs.
function sides.alone()
  core.skip_probing()
  local ctx = gpu.context { device = "opencl", cache = false }
  local build = ctx:program({ file = SOURCE }):build { options = "-cl-opt-disable" }
  for _, kernel in ipairs(KERNELS) do
    local range, args = kernel.setup(random_on(ctx), SIMULATED_SIZES[kernel.name])
    local launchable = build:kernel(kernel.name)
    ctx:finish()
    local started = core.clock()
    launchable:launch(range, table.unpack(args)):wait()
    print(kernel.name .. " " .. core.clock() - started)
  end
end

-- The time is that of the whole call, once its process has started and has built the program.
function sides.checked()
  local program = gpu.context("opencl"):program { file = SOURCE }
  for index, kernel in ipairs(KERNELS) do
    local range, args = kernel.setup(random, SIMULATED_SIZES[kernel.name])
    local settings = { program = program, kernel = kernel.name, launch = range, args = args }
    if index == 1 then
      gpu.check(require("gpulua.maps").merge(settings, { timeout = 1e-3 }))
    end
    local started = core.clock()
    assert(gpu.check(settings).complete)
    print(kernel.name .. " " .. core.clock() - started)
  end
end

-- What the kernel does to each of a million elements, with the fault and without.
local statements = {
  nan = { "y[i] = sqrt(x[i] - 2)", "y[i] = sqrt(x[i] + 2)" },
  race = { "y[i] = y[i ^ (1 << 19)] + x[i]", "y[i] = y[i] + x[i]" },
  out_of_bounds = { "y[i] = x[i + (1 << 20)]", "y[i] = x[i]" },
}
for kind, pair in pairs(statements) do
  for position, statement in ipairs(pair) do
    sides[kind .. position] = function()
      local source =
        "kernel void k(global float *x, global float *y) { int i = get_global_id(0); %s; }"
      local started, program = core.clock(), gpu.context("opencl"):program(source:format(statement))
      local findings = gpu.check({
        program = program,
        kernel = "k",
        launch = { global = MILLION, group = 256 },
        args = { random(MILLION), gpu.out("f32", MILLION) },
        timeout = PATIENCE,
      }).findings
      assert(#findings == 2 - position and (position == 2 or findings[1].count >= MILLION // 2))
      print(("seconds %g\npeak %d"):format(core.clock() - started, childs_peak()))
    end
  end
end

if options.side then
  return sides[options.side]()
end

local passed = true

---@param row bench.Row
---@param ours number[]
---@param theirs? number[]
local function say(row, ours, theirs)
  passed = figures.say(row, ours, theirs) and passed
end

---@param side string
---@param ... string words that come before the executable
---@return table<string, number>
local function measure(side, ...)
  return process.measure(
    require("gpulua.maps").flatten { { ... }, { core.executable, arg[0], "--side", side } }
  )
end

local parts = {}

function parts.cuda()
  if not gpu.available("cuda") or not pcall(gpu.context, "cuda:0") then
    return print("  skipped: there is no CUDA GPU")
  end
  local instrumented, work =
    require "gpulua.check.child.instrumented", require "gpulua.check.child.work"
  local ctx = work.context("cuda:0")
  local program = ctx:program { file = SOURCE }
  local strict = program:build()
  local described = require("gpulua.check.tools").describe_program(program, {}, "cuda")
  local made =
    { instrumented.with_alarm(ctx, { strict }), instrumented.with_sites(ctx, { described }) }
  print(("  %s, %s"):format(ctx.device.name, ctx.device.toolchain))
  for _, kernel in ipairs(KERNELS) do
    local range, args = kernel.setup(random_on(ctx), kernel.size(GPU_SCALE))
    local taken = { {}, {}, {} }
    for round = 0, options.rounds do
      for side, build in ipairs { strict, made[1].builds[1], made[2].builds[1] } do
        taken[side][round] = build:kernel(kernel.name):launch(range, table.unpack(args)):seconds()
      end
    end
    assert(made[1].record:read()[1] == 0, "the alarm went off")
    say({ kernel.name .. ", to notice a NaN", ours = "", at_most = 3 }, taken[2], taken[1])
    say({ kernel.name .. ", to find its line", ours = "" }, taken[3], taken[1])
  end
end

function parts.oclgrind()
  local taken = { {}, {}, {} }
  for round = 1, options.rounds do
    taken[1][round] = measure("checked")
    taken[2][round] = measure("alone", "oclgrind", "--num-threads", "1")
    taken[3][round] =
      measure("alone", "oclgrind", "--num-threads", "1", "--data-races", "--uninitialized")
  end
  for _, kernel in ipairs(KERNELS) do
    local times = require("gpulua.maps").convert(taken, require("gpulua.maps").pluck, kernel.name)
    say({ kernel.name .. ", against Oclgrind", ours = "", at_most = 3 }, times[1], times[2])
    say({ kernel.name .. ", against its own checks", ours = "" }, times[1], times[3])
  end
end

function parts.million()
  for _, kind in ipairs { "nan", "race", "out_of_bounds" } do
    local faulty, sound = measure(kind .. 1), measure(kind .. 2)
    local row =
      { kind .. ", peak memory", ours = "", unit = "times that with no finding", at_most = 1.25 }
    say(row, { faulty.peak / sound.peak })
    say({ kind .. ", time", ours = "" }, { faulty.seconds }, { sound.seconds })
  end
end

io.stdout:setvbuf("line")
for _, name in ipairs(#options.parts > 0 and options.parts or { "cuda", "oclgrind", "million" }) do
  print(name);
  (parts[name] or parser:error("there is no part " .. name))()
end
os.exit(passed, true)
