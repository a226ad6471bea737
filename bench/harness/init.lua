-- What a group of benchmarks is given: the sides that it can run, and the means to compare them.

local core = require "gpulua.core"
local dir = require "pl.dir"
local figures = require "bench.harness.figures"
local gpu = require "gpulua"
local path = require "pl.path"
local process = require "bench.harness.process"
local tablex = require "pl.tablex"
local utils = require "pl.utils"

---A function that runs once and gives its figures by name, or else the reason that it cannot run.
---@alias bench.Side string|fun(): table<string, number>

---@class bench.Comparison
---@field name string
---@field missing? string why none of it can run
---@field rounds integer
---@field prepare? bench.Side|fun()
---@field cold? boolean no side runs beforehand to warm its caches
---@field sides table<string, bench.Side?>
---@field rows bench.Row[]

---@class bench.Harness
---@field args table
---@field directory string for caches and other files
---@field opencl? gpulua.Device the first OpenCL device
---@field cuda? gpulua.Device the first CUDA device
---@field counts table<string, integer> by verdict
---@field pythons table<string, string|false> by module
local Harness = {}
Harness.__index = Harness

local BUILD = path.dirname(core.executable)

---@param ... string
---@return string
function Harness:path(...)
  return path.join(self.directory, ...)
end

---@param full integer
---@param quick integer
---@return integer
function Harness:size(full, quick)
  return self.args.quick and quick or full
end

---@param name string
---@return string path of a program or library that cmake/parts/bench.cmake builds
function Harness.built(name)
  return path.join(BUILD, "bench-" .. name)
end

---@param device? gpulua.Device|string
---@return string? reason why nothing builds for it
function Harness.lacks(device)
  if not device then
    return "no such device here"
  end
  return select(
    2,
    gpu.available(type(device) == "string" and device:match "^%a+" or device.backend)
  )
end

---@param device gpulua.Device|string
---@return string[] options those of a strict build
function Harness.options(device)
  local ctx <close> = gpu.context(device)
  return ctx:program(" "):effective_options()
end

---Each side has its own copy of every cache, the drivers' included.
---@param home string the name of the side's caches
---@param device? gpulua.Device|string
---@return table<string, string>
function Harness:environment(home, device)
  local caches = self:path("caches", home)
  assert(dir.makepath(caches))
  return {
    XDG_CACHE_HOME = caches,
    GPULUA_CACHE_DIR = caches .. "/gpulua",
    POCL_CACHE_DIR = caches .. "/pocl",
    CUDA_CACHE_PATH = caches .. "/cuda",
    CUPY_CACHE_DIR = caches .. "/cupy",
    GPULUA_DEVICE = type(device) == "table" and device.id or device,
    BENCH_DEVICE = type(device) == "table" and device.name or nil,
    BENCH_OPTIONS = device and table.concat(self.options(device), " "),
  }
end

---@class bench.Command
---@field [integer] string|number its words
---@field home string the name of its caches
---@field device? gpulua.Device|string
---@field cold? boolean its caches are emptied before each run
---@field runs? integer times this many whole processes, as the figure "process"
---@field pinned? boolean it stays on one core, the same for every side
---@field environment? table<string, string>

---@param command bench.Command
---@param ... string words that come before the command's own
---@return bench.Side
function Harness:side(command, ...)
  local words = command.runs and { self.built "time", command.runs, ... } or { ... }
  table.move(command, 1, #command, #words + 1, words)
  if command.pinned then
    local last_core = utils.readfile("/proc/self/status"):match "Cpus_allowed_list:[^\n]-(%d+)\n"
    words = { "taskset", "-c", last_core, table.unpack(words) }
  end
  return function()
    if command.cold then
      process.run { "rm", "-rf", self:path("caches", command.home) }
    end
    local environment = self:environment(command.home, command.device)
    return process.measure(words, tablex.update(environment, command.environment or {}))
  end
end

---@param command bench.Command its first word is a task of bench/sides/gpulua.lua
---@return bench.Side
function Harness:gpulua(command)
  return self:side(command, core.executable, "bench/sides/gpulua.lua")
end

---@param backend string
---@param command bench.Command
---@return bench.Side
function Harness:bare(backend, command)
  return self:side(command, self.built("bare-" .. backend))
end

---@param module "pyopencl"|"cupy"
---@param command bench.Command
---@return bench.Side
function Harness:peer(module, command)
  for _, python in ipairs { os.getenv "PYTHON" or "python3", "/usr/bin/python3" } do
    local probe = ("import importlib.util as u, sys; sys.exit(not u.find_spec(%q))"):format(module)
    self.pythons[module] = self.pythons[module] or process.run { python, "-c", probe } and python
  end
  local python = self.pythons[module]
  return python and self:side(command, python, ("bench/sides/%s_side.py"):format(module))
    or ("no Python here has %s; PYTHON can name one"):format(module)
end

---Writes gpulua's binary of a kernel in bench/kernels, for a bare program to load.
---@param device? gpulua.Device
---@param to string
function Harness:export_axpy(device, to)
  self:gpulua { "export_axpy", to, home = "gpulua", device = device }()
end

---@param verdict string
---@param text string
function Harness:say(verdict, text)
  self.counts[verdict] = (self.counts[verdict] or 0) + 1
  print(("  %-8s%s"):format(verdict, text))
  io.stdout:flush()
end

---Each round runs every side once, and starts with another side than the last.
---@param comparison bench.Comparison
---@return table<string, number[]> by "side.figure", then by round
function Harness:measure(comparison)
  local names, results = {}, {}
  for name, side in tablex.sort(comparison.sides) do
    names[#names + 1] = type(side) == "function" and name or nil
  end
  local rounds = self.args.rounds or self:size(comparison.rounds, 1)
  for round = comparison.cold and 1 or 0, rounds do
    for place = 1, #names do
      local name = names[(round + place) % #names + 1]
      for figure, value in pairs(comparison.sides[name]()) do
        local key = name .. "." .. figure
        results[key] = results[key] or {}
        results[key][round] = round > 0 and value or nil
      end
    end
  end
  return results
end

---@param comparison bench.Comparison
function Harness:compare(comparison)
  if self.args.only and not comparison.name:lower():find(self.args.only:lower(), 1, true) then
    return
  end
  print(comparison.name)
  if comparison.missing then
    return self:say("skipped", comparison.missing)
  end
  local ok, results = pcall(function()
    local _ = comparison.prepare and comparison.prepare()
    return self:measure(comparison)
  end)
  if not ok then
    return self:say("FAILED", tostring(results))
  end
  for _, row in ipairs(comparison.rows) do
    local other = comparison.sides[(row.theirs or row.ours):match "^[^.]+"]
    if type(other) == "string" then
      self:say("skipped", ("%s: %s"):format(row[1], other))
    else
      local theirs = row.theirs and assert(results[row.theirs], row.theirs)
      local text, met = figures.judge(row, assert(results[row.ours], row.ours), theirs)
      local verdict = (met == nil or self.args.quick) and "" or met and "met" or "MISSED"
      self:say(verdict, ("%s: %s"):format(row[1], text))
    end
  end
end

---@param name string a file of bench/groups
function Harness:run_group(name)
  require("bench.groups." .. name)(self)
end

---@return string
local function load_average()
  return utils.readfile("/proc/loadavg"):match "%S+"
end

---@return boolean passed
function Harness:conclude()
  local function count(verdict)
    return self.counts[verdict] or 0
  end
  local layout = "%d met, %d missed, %d failed, %d skipped; load average %s"
  print(layout:format(count "met", count "MISSED", count "FAILED", count "skipped", load_average()))
  return count "MISSED" + count "FAILED" == 0
end

function Harness:__close()
  if not self.args.keep then
    process.run { "rm", "-rf", self.directory }
  end
end

local harness = {}

---@param args table the command line
---@return bench.Harness
function harness.new(args)
  local self = setmetatable({ args = args, counts = {}, pythons = {} }, Harness)
  self.directory = path.abspath(args.keep or assert(process.run { "mktemp", "-d" }):match "[^\n]+")
  assert(dir.makepath(self.directory))
  local processor = utils.readfile("/proc/cpuinfo"):match "model name%s*: ([^\n]+)" or "unknown"
  print(("%d cores, %s; load average %s"):format(core.cores(), processor, load_average()))
  for _, device in ipairs(gpu.devices()) do
    if not self[device.backend] then
      self[device.backend] = device
      print(("%s is %s, %s"):format(device.id, device.name, device.toolchain))
    end
  end
  return self
end

return harness
