-- The time of a build under `gpulua cc`, as a ratio to the same build without it. See --help.

local root = arg[0]:gsub("launcher%.lua$", "../")
package.path = root .. "?.lua;" .. package.path
local argparse = require "argparse"
local core = require "gpulua.core"
local figures = require "bench.harness.figures"
local process = require "bench.harness.process"

local parser = argparse("gpulua bench/launcher.lua"):description [[
Times builds with the launcher and without. Fails if it adds more than a tenth to one.]]
parser:argument("files", "Compile these .cu and .hip files, and not the sample project."):args("*")
parser:option("--option", "An option for the compiler, as in --option=-Iinclude."):count("*")
parser:option("--rounds", "Build this many times on each side.", "5"):convert(math.tointeger)
parser:flag("--reproducible", "Time that policy, which has no target.")
parser:flag("--cpu", "Judge by processor time, as on a busy machine.")
local options = parser:parse(arg)

local TARGET = 1.1
local TIMED = [[TIMEFORMAT=$'\nwall %R\nuser %U\nsystem %S'; time "$@"]]

local directory = assert(process.run { "mktemp", "-d" }):match "[^\n]+"
local _ <close> = setmetatable({}, {
  __close = function()
    process.run { "rm", "-rf", directory }
  end,
})

---@alias bench.Build fun(launcher: string[]): string[] prepares a build, and gives its command

---@type bench.Build
local function cmake_project(launcher)
  local build = directory .. "/" .. #launcher
  assert(process.run {
    "cmake",
    "-S" .. root .. "spec/fixtures/launcher_project",
    "-B" .. build,
    "-DCMAKE_CUDA_ARCHITECTURES=90",
    "-DCMAKE_CUDA_COMPILER_LAUNCHER=" .. table.concat(launcher, ";"),
  })
  return { "cmake", "--build", build, "--clean-first" }
end

---@param file string
---@return bench.Build
local function one_file(file)
  return function(launcher)
    local is_hip, words = file:find("%.hip$"), { table.unpack(launcher) }
    local compiler = is_hip and "hipcc --offload-arch=gfx90a" or "nvcc -arch=sm_90"
    for _, list in ipairs {
      core.split_options(compiler .. " -std=c++17 -O2 -c"),
      { file, "-o", directory .. "/out.o" },
      options.option,
    } do
      table.move(list, 1, #list, #words + 1, words)
    end
    return words
  end
end

---@param name string
---@param build bench.Build
---@return boolean met
local function compare(name, build)
  local launcher = { core.executable, "cc", "--override" }
  launcher[#launcher + 1] = options.reproducible and "--reproducible" or nil
  local commands, wall, cpu = { build(launcher), build {} }, { {}, {} }, { {}, {} }
  for round = 1, options.rounds do
    for turn = 1, 2 do
      local side = (round + turn) % 2 + 1
      local words = { "bash", "-c", TIMED, "bash", table.unpack(commands[side]) }
      local taken = process.measure(words, { LC_ALL = "C", CCACHE_DISABLE = "1" })
      wall[side][round], cpu[side][round] = taken.wall, taken.user + taken.system
    end
  end
  print(name)
  local passed = true
  for title, times in require("pl.tablex").sort { elapsed = wall, processor = cpu } do
    local is_judged = not options.reproducible and times == (options.cpu and cpu or wall)
    local row = { title, ours = title, at_most = is_judged and TARGET or nil }
    local text, met = figures.judge(row, times[1], times[2])
    print(("  %-8s%s: %s"):format(met and "met" or is_judged and "MISSED" or "", title, text))
    passed = passed and met ~= false
  end
  return passed
end

io.stdout:setvbuf("line")
local met = true
for _, file in ipairs(options.files) do
  met = compare(file, one_file(file)) and met
end
if #options.files == 0 then
  met = compare("a CMake project, with nvcc", cmake_project)
end
os.exit(met, true)
