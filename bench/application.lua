-- An OpenCL application under `gpulua run`, as a ratio to the same application alone. See --help.

local root = arg[0]:gsub("application%.lua$", "../")
package.path = root .. "?.lua;" .. package.path
local argparse = require "argparse"
local core = require "gpulua.core"
local figures = require "bench.harness.figures"
local gpu = require "gpulua"
local process = require "bench.harness.process"

local parser = argparse("gpulua bench/application.lua"):description [[
Times a C program's launches and warm builds, under gpulua run and alone.]]
parser:option("--device", "An OpenCL device.", "opencl")
parser:option("--rounds", "Start it this many times on each side.", "15"):convert(math.tointeger)
local options = parser:parse(arg)

-- The median of many short trials leaves out those that another process interrupts.
local LAUNCHES, TRIALS = 200, 75
local APPLICATION = core.executable:gsub("[^/]*$", "bench-bare-opencl", 1)
local SOURCE = root .. "bench/kernels/axpy.cl"

local directory = assert(process.run { "mktemp", "-d" }):match "[^\n]+"
local _ <close> = setmetatable({}, {
  __close = function()
    process.run { "rm", "-rf", directory }
  end,
})

local environment = {
  BENCH_DEVICE = gpu.context(options.device).device.name,
  GPULUA_CACHE_DIR = directory .. "/gpulua",
  POCL_CACHE_DIR = directory .. "/pocl",
  CUDA_CACHE_PATH = directory .. "/cuda",
}

---Round 0 fills the caches of both sides.
---@param task (string|number)[]
---@param rows bench.Row[]
---@return boolean met
local function compare(task, rows)
  local commands = {
    { core.executable, "run", "--", APPLICATION, table.unpack(task) },
    { APPLICATION, table.unpack(task) },
  }
  local taken = { {}, {} }
  for round = 0, options.rounds do
    for turn = 1, 2 do
      local side = (round + turn) % 2 + 1
      taken[side][round] = process.measure(commands[side], environment)
    end
  end
  local passed = true
  for _, row in ipairs(rows) do
    local ours, theirs = {}, {}
    for round = 1, options.rounds do
      ours[round], theirs[round] = taken[1][round][row.ours], taken[2][round][row.ours]
    end
    passed = figures.say(row, ours, theirs) and passed
  end
  return passed
end

io.stdout:setvbuf("line")
print(environment.BENCH_DEVICE)
local launches = compare({ "launch", SOURCE, LAUNCHES, TRIALS }, {
  { "a launch", ours = "plain", at_most = 1.02 },
})
local builds = compare({ "build", SOURCE }, {
  { "a process's first build, from warm caches", ours = "build", at_most = 1 },
  { "that build and its first launch", ours = "first" },
})
os.exit(launches and builds, true)
