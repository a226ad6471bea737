-- Usage, from the top of the project: gpulua bench/cache_stress.lua [--help]
-- Many processes share a cache while they are killed at random; then its files are damaged. Every
-- kernel's result is checked. It fails at the first wrong result, crash or hang.

local caches = require "spec.support.cache"
local core = require "gpulua.core"
local lfs = require "lfs"
local support = require "spec.support"

local parser = require("argparse")("cache_stress.lua")
parser:option("--processes", "How many run at once.", "32"):convert(math.tointeger)
parser:option("--kills", "SIGKILLs in all.", "1000"):convert(math.tointeger)
parser:option("--damages", "Trials with damaged files.", "1000"):convert(math.tointeger)
parser:option("--seed", "Seeds every choice but the timing.", "1"):convert(math.tointeger)
parser:option("--device", "Kernels run there; for a target, their code is read.", "opencl")
local args = parser:parse(arg)
math.randomseed(args.seed)

local KILLED = 128 + 9
local HANG_SECONDS = "600"

-- One for the whole run, so that PoCL generates each kernel's code only once.
local pocl_cache = support.directory()

local function new_cache()
  local cache = caches.new { GPULUA_DEVICE = args.device, POCL_CACHE_DIR = pocl_cache }
  return cache, cache:with({}, { "timeout", "-s", "KILL", HANG_SECONDS })
end

local function show_device()
  print((new_cache():run [[
    local device = ctx.devices[1]
    local how = device.type == "target" and "are only read, for" or "are launched on"
    print(("kernels %s %s (%s, %s)"):format(how, device.id, device.name, device.toolchain))
  ]]))
end

local function one_cold_key()
  local _, cache = new_cache()
  local processes, compiles = {}, 0
  for index = 1, args.processes do
    processes[index] = cache:start("show(1000)")
  end
  for _, process in ipairs(processes) do
    local stdout, stderr, status = process:finish()
    assert(status == 0 and stdout:find(" 1000$"), stdout .. stderr)
    compiles = compiles + (stdout:find("^miss") and 1 or 0)
  end
  print(("%d processes wanted one cold key: %d compile"):format(args.processes, compiles))
  assert(compiles == 1)
end

-- Each has a header of its own, which it rewrites in place. Projects in different directories share
-- entries, so all of them ask for the same requests under different manifests. Imports and prunes
-- keep the database busy.
local worker = [[
  local seed, directory, bundle, rounds = %d, %q, %q, %d
  math.randomseed(seed)
  for _ = 1, rounds do
    local wanted = 1000 + math.random(3)
    local header <close> = assert(io.open(directory .. "/v.h", "w"))
    assert(header:write("#define V ", wanted, "\n"):flush())
    local build = kernel(math.random(3), "k", directory):build()
    assert(value(build) == wanted, "WRONG RESULT")
    io.stdout:write(build.cache, "\n"):flush()
    local chore = math.random(40)
    local ok, err = true, nil
    if chore == 1 then
      ok, err = pcall(gpu.cache.prune, math.random(0, 900000))
    elseif chore <= 8 then
      ok, err = pcall(gpu.cache.import, bundle)
    end
    assert(ok or err.message:find("another process is holding it"), err)
    require("gpulua.core").sleep(math.random())
  end
]]

local function filler_bundle()
  local cache, bundle = new_cache(), support.directory() .. "/filler.bundle"
  cache:fill("write", 1, 12, 50000)
  cache:json("export", bundle)
  return bundle
end

local function count_lines(tally, text)
  for word in text:gmatch("%a+") do
    tally[word] = (tally[word] or 0) + 1
  end
end

local function describe(tally)
  local parts = {}
  for word, count in require("pl.tablex").sort(tally) do
    parts[#parts + 1] = count .. " " .. word
  end
  return table.concat(parts, ", ")
end

-- Only the holder of the write lock has LevelDB's log open.
local function is_writing(process)
  local descriptors = ("/proc/%s/fd/"):format(process:pid())
  for name in lfs.dir(descriptors) do
    if (lfs.symlinkattributes(descriptors .. name, "target") or ""):find("/db/%d+%.log") then
      return true
    end
  end
  return false
end

-- Once it is stopped, what it is doing is what a kill will cut short.
local function stop(process)
  process:signal("STOP")
  caches.await("a process to stop", function()
    return support.read(("/proc/%s/stat"):format(process:pid())):find("%) [TZ] ")
  end)
end

-- Gives the place of a process that has been stopped in the middle of a write.
local function stop_a_writer(processes)
  return caches.await("a write", function()
    for index, process in ipairs(processes) do
      if is_writing(process) then
        stop(process)
        if is_writing(process) then
          return index
        end
        process:signal("CONT")
      end
    end
    core.sleep(0.005)
  end)
end

local function stop_any(processes)
  local index = math.random(#processes)
  -- On a busy machine, victims that were picked blindly would seldom have got going.
  if math.random(4) > 1 then
    processes[index]:await_lines(1)
  end
  core.sleep(0.02 * math.random())
  stop(processes[index])
  return index
end

local function killing()
  local cache, guarded = new_cache()
  local bundle, tally, processes = filler_bundle(), {}, {}
  local function start(from, rounds)
    return from:start(worker:format(math.random(1 << 30), support.directory(), bundle, rounds))
  end
  local function collect(wanted, stdout, stderr, status)
    assert(
      status == wanted and not stderr:find("damaged"),
      ("status %d: %s"):format(status, stderr)
    )
    count_lines(tally, stdout)
  end
  local _ <close> = setmetatable({}, {
    __close = function()
      for _, process in ipairs(processes) do
        process:kill()
      end
    end,
  })
  for index = 1, args.processes do
    processes[index] = start(cache, math.maxinteger)
  end
  local in_writes = 0
  for kill = 1, args.kills do
    local index = (kill % 2 == 0 and stop_a_writer or stop_any)(processes)
    in_writes = in_writes + (is_writing(processes[index]) and 1 or 0)
    collect(KILLED, processes[index]:kill())
    processes[index] = start(cache, math.maxinteger)
  end
  -- Whoever is left must still get on.
  for _, process in ipairs(processes) do
    process:await_lines(select(2, process:output():gsub("%a+", "")) + 1)
    collect(KILLED, process:kill())
  end
  collect(0, start(guarded, 5):finish())
  assert(not cache:json("verify").damaged, "the kills damaged the cache")
  local summary = "%d kills, %d of them in a write; right results: %s; the cache is sound"
  print(summary:format(args.kills, in_writes, describe(tally)))
end

local function noise(size)
  return (("."):rep(size):gsub(".", function()
    return string.char(math.random(0, 255))
  end))
end

-- Each takes a file's bytes and a position in them, and gives new bytes, or nothing to delete it.
local injuries = {
  function(bytes, at)
    return caches.flip(bytes, at, math.random(0, 7))
  end,
  function(bytes, at)
    return bytes:sub(1, at - 1)
  end,
  function(bytes, at)
    return (bytes:sub(1, at - 1) .. ("\0"):rep(4096) .. bytes:sub(at + 4096)):sub(1, #bytes)
  end,
  function(bytes, at)
    return bytes:sub(1, at - 1) .. noise(32) .. bytes:sub(at + 32)
  end,
  function(bytes) -- No checksum of LevelDB's covers the end of a table.
    return bytes:sub(1, -49) .. noise(16) .. bytes:sub(-32)
  end,
  function(bytes)
    return bytes .. noise(100)
  end,
  function() end,
}

local function injure(cache)
  local files = cache:files(math.random(2) == 1 and "%.ldb$" or nil)
  if #files == 0 then
    return
  end
  local file = files[math.random(#files)]
  local bytes = support.read(file)
  bytes = #bytes > 0 and bytes or "?"
  local injured = injuries[math.random(#injuries)](bytes, math.random(#bytes))
  assert(injured and support.write(file, injured) or os.remove(file))
end

-- The second process of a trial shows that the first has mended what it needed.
local function damaging()
  local _, sound = new_cache()
  for number = 1, 3 do
    sound:try(("show(%d)"):format(1000 + number))
    sound:fill("write", number, 1, 20000)
  end
  local tally, warned = {}, 0
  for trial = 1, args.damages do
    local cache = sound:copy():with({}, sound.wrapper)
    for _ = 1, math.random(2) do
      injure(cache)
    end
    local wanted = 1000 + math.random(3)
    local stdout, stderr = cache:try(("show(%d)"):format(wanted))
    assert(stdout:find(" " .. wanted .. "$"), ("trial %d: %s"):format(trial, stdout))
    local again = cache:try(([[
      show(%d)
      gpu.cache.verify()
      assert(not gpu.cache.verify().damaged)
    ]]):format(wanted))
    assert(again == "disk " .. wanted, ("trial %d: then %s"):format(trial, again))
    count_lines(tally, stdout)
    warned = warned + (stderr:find("damaged") and 1 or 0)
    require("pl.dir").rmtree(cache.directory)
  end
  print(
    ("%d damaged caches; right results: %s; %d warned; all mended"):format(
      args.damages,
      describe(tally),
      warned
    )
  )
end

show_device()
one_cold_key()
killing()
damaging()
