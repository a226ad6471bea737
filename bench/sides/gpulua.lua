-- gpulua's side of each comparison: gpulua bench/sides/gpulua.lua TASK [ARGUMENT...]
-- It uses the public interface and the clock, on the device that GPULUA_DEVICE names.

local clock = require("gpulua.core").clock
local gpu = require "gpulua"

local ITEMS, STAGES = 32, 20
local RANGE = { global = ITEMS, group = ITEMS }
local COUNT = gpu.i32(ITEMS)

local ctx <close> = gpu.context()
local tasks = {}

local function read(path)
  local file <close> = assert(io.open(path, "rb"))
  return file:read "a"
end

local function write(path, bytes)
  local file <close> = assert(io.open(path, "wb"))
  assert(file:write(bytes))
end

local function report(name, value)
  print(("%s %.9g"):format(name, value))
end

---Runs `work` once to warm up, then reports the seconds of each trial, divided by `units`.
local function report_trials(name, trials, units, work)
  work(units)
  for _ = 1, trials do
    local started = clock()
    work(units)
    report(name, (clock() - started) / units)
  end
end

local function axpy_path()
  return "bench/kernels/axpy." .. (ctx.device.backend == "opencl" and "cl" or "cu")
end

---@return gpulua.Kernel, gpulua.Buffer, gpulua.Buffer
local function axpy(path)
  local kernel = ctx:program({ file = path or axpy_path() }):build():kernel "axpy"
  return kernel, ctx:buffer("f32", ITEMS), ctx:buffer("f32", ITEMS)
end

---Fails unless every build came from where the comparison says.
local function build_all(programs, level)
  local builds, errors = gpu.build_all(programs)
  for index in ipairs(programs) do
    local found = (builds[index] or error(errors[index])).cache
    assert(level == "any" or found == level, found)
  end
  return builds
end

local function darktable_builds(level, paths, reproducible)
  local policy, items = gpu.policy { on_conflict = "override", reproducible = reproducible }, {}
  for index, path in ipairs(paths) do
    items[index] = { ctx:program { file = path }, policy = policy }
  end
  return build_all(items, level)
end

local function first_kernel(build)
  return build:symbols()[1].name
end

function tasks.darktable(level, ...)
  darktable_builds(level, { ... })
end

function tasks.darktable_reproducible(level, ...)
  darktable_builds(level, { ... }, true)
end

function tasks.darktable_kernels(...)
  for _, build in ipairs(darktable_builds("disk", { ... })) do
    build:kernel(first_kernel(build))
  end
end

function tasks.export_darktable(directory, ...)
  for index, build in ipairs(darktable_builds("any", { ... })) do
    write(("%s/%d.bin"):format(directory, index), build:binary())
    write(("%s/%d.name"):format(directory, index), first_kernel(build))
  end
end

function tasks.export_axpy(path)
  write(path, ctx:program({ file = axpy_path() }):build():binary())
end

function tasks.first(path)
  local kernel, x, y = axpy(path)
  kernel:launch(RANGE, 1, x, y, COUNT)
  ctx:finish()
end

function tasks.one_program(count)
  local kernels = {}
  for number = 1, count do
    kernels[number] = ("kernel void k%d(global int *x) { *x = %d; }\n"):format(number, number)
  end
  local started = clock()
  build_all({ ctx:program(table.concat(kernels)) }, "miss")
  report("build", clock() - started)
end

function tasks.hits(count, trials)
  local source = read(axpy_path())
  report_trials("build", trials, count, function()
    for _ = 1, count do
      ctx:program(source):build()
    end
  end)
  local builder = ctx:builder():set_source(source)
  report_trials("acquire", trials, count, function()
    for _ = 1, count do
      builder:acquire()
    end
  end)
end

local function numbered_sources(first, last)
  local body, sources = read "bench/kernels/numbered.cu", {}
  for number = first, last do
    sources[#sources + 1] = ("%s\n__device__ int number() { return %d; }\n"):format(body, number)
  end
  return sources
end

local function programs_of(sources)
  local programs = {}
  for index, source in ipairs(sources) do
    programs[index] = ctx:program(source)
  end
  return programs
end

local function numbered_programs(first, last)
  return programs_of(numbered_sources(first, last))
end

-- Like bare C, it is given its inputs, and releases no kernel while it is timed.
function tasks.kernels(level, count)
  ctx:buffer("f32", ITEMS):read()
  local sources, kernels = numbered_sources(1, count), {}
  local started = clock()
  local builds, errors = gpu.build_all(programs_of(sources))
  for index = 1, count do
    kernels[index] = (builds[index] or error(errors[index])):kernel "numbered"
  end
  report("each", (clock() - started) / #kernels)
  for _, build in ipairs(builds) do
    assert(build.cache == level, build.cache)
  end
end

---Builds `count` kernels, and writes their binaries if it is given a directory.
function tasks.export_kernels(count, directory)
  for index, build in ipairs(build_all(numbered_programs(1, count), "any")) do
    local _ = directory and write(("%s/%d.cubin"):format(directory, index), build:binary())
  end
end

-- In this and the next, the first build pays for opening the cache, and is not timed.
function tasks.scale_programs(count)
  build_all(numbered_programs(1, 1), "disk")
  local started = clock()
  build_all(numbered_programs(2, count), "disk")
  report("disk", (clock() - started) / (count - 1))
end

function tasks.scale_headers(path, count)
  build_all(numbered_programs(1, 1), "any")
  local program = ctx:program { file = path }
  for _, level in ipairs { "disk", "memory" } do
    local started = clock()
    program:build()
    report(level, (clock() - started) / count)
  end
end

local function launcher()
  local kernel, x, y = axpy()
  return function(count)
    for i = 1, count do
      kernel:launch(RANGE, i, x, y, COUNT)
    end
    ctx:finish()
  end, function(count)
    for i = 1, count do
      local _ <close> = kernel:launch(RANGE, i, x, y, COUNT)
    end
    ctx:finish()
  end
end

function tasks.launch(count, trials)
  local plain, timed = launcher()
  report_trials("plain", trials, count, plain)
  report_trials("event", trials, count, timed)
end

---Bare C's launches take turns with gpulua's, so that both meet the same clocks and driver.
function tasks.launch_in_turns(library, trials)
  local count = assert(tonumber(os.getenv "BENCH_LAUNCHES"))
  local names = { "plain", "bare" }
  local sides = { plain = launcher(), bare = assert(package.loadlib(library, "bare_launches")) }
  -- The first quarter is left out, while the clocks rise.
  for trial = -(trials // 3), trials do
    for turn = 0, 1 do
      local name = names[(trial + turn) % 2 + 1]
      local started = clock()
      sides[name](count)
      local seconds = clock() - started
      if trial > 0 then
        report(name, seconds / count)
      end
    end
  end
end

function tasks.launch_plain(count)
  launcher()(count)
end

function tasks.stages(count, trials)
  local program, stages = ctx:program { file = axpy_path() }, {}
  for i = 1, STAGES do
    local args = { i, "x", "y", COUNT }
    stages[i] = { name = "s" .. i, program = program, kernel = "axpy", launch = RANGE, args = args }
  end
  local buffers = { x = { "f32", ITEMS }, y = { "f32", ITEMS } }
  local pipeline = ctx:pipeline { buffers = buffers, stages = stages }
  report_trials("replay", trials, count, function()
    for _ = 1, count do
      pipeline:run()
    end
    pipeline:wait()
  end)
end

function tasks.transfer(bytes, trials)
  local host, buffer = ctx:pinned_array("u8", bytes):fill(1), ctx:buffer("u8", bytes)
  report_trials("write", trials, 1, function()
    buffer:write(host)
    ctx:finish()
  end)
  report_trials("read", trials, 1, function()
    buffer:read(host)
  end)
end

---Reports how far the peak resident size rises after the first tenth of the work, in MiB.
local function report_growth(name, count, work)
  local function resident()
    return tonumber(read("/proc/self/status"):match "VmRSS:%s*(%d+)") / 1024
  end
  local settled, highest = 0, 0
  for part = 1, 100 do
    work(count // 100)
    highest = math.max(highest, resident())
    settled = part <= 10 and highest or settled
  end
  report(name, highest - settled)
end

function tasks.memory(launches, others)
  local kernel, x, y = axpy()
  report_growth("launches", launches, (launcher()))
  report_growth("events", others, function(count)
    for i = 1, count do
      local _ = kernel:launch(RANGE, i, x, y, COUNT)
    end
  end)
  ctx:finish()
  local source = read(axpy_path())
  report_growth("builds", others, function(count)
    for _ = 2, count do
      ctx:program(source):build()
    end
    ctx:program(source):build():kernel "axpy"
  end)
end

local words = {}
for index = 2, #arg do
  words[index - 1] = arg[index]:find "^%d+$" and tonumber(arg[index]) or arg[index]
end
tasks[arg[1]](table.unpack(words))
