-- Usage, from the top of the project: gpulua bench/cache_scale.lua [--help]
-- Compares one hit in a small cache with one in a large cache that many processes have written.

local caches = require "spec.support.cache"
local core = require "gpulua.core"

local parser = require("argparse")("cache_scale.lua")
parser:option("--processes", "Writers of the large cache.", "4000"):convert(math.tointeger)
parser:option("--each", "Entries that each writes.", "5"):convert(math.tointeger)
parser:option("--bytes", "The size of an entry.", "50000"):convert(math.tointeger)
parser:option("--runs", "Timed runs on each cache.", "300"):convert(math.tointeger)
parser:option("--device", "The device of the one real entry.", "cuda:sm_90")
local args = parser:parse(arg)

local SMALL_ENTRIES = 100
local MAX_RATIO, MAX_MEGABYTES = 1.2, 32

local hit = [[
  local clock = require("gpulua.core").clock
  local function peak()
    local file <close> = assert(io.open("/proc/self/status"))
    return tonumber(file:read("a"):match("VmHWM:%s*(%d+)"))
  end
  local program, before, started = kernel(1000), peak(), clock()
  local build = program:build()
  local seconds = clock() - started
  print(build.cache, seconds, peak() - before)
]]

-- The real entry goes in first, so that it ends up in the deepest level.
local function make(entries)
  local cache = caches.new { GPULUA_DEVICE = args.device, GPULUA_CACHE_SIZE = "100G" }
  cache:try(hit)
  local total, longest, kilobytes = 0, 0, 0
  for first = 1, entries, args.each do
    local mean, slowest, used = cache:fill("write", first, args.each, args.bytes)
    total, longest, kilobytes =
      total + mean * args.each, math.max(longest, slowest), math.max(kilobytes, used)
  end
  local stats = cache:json("stats")
  print(
    ("%d entries: %.0f MB in %d files"):format(
      stats.entries,
      stats.disk_bytes / 1e6,
      #cache:files()
    )
  )
  print(
    ("  a store: mean %.1f ms, longest %.0f ms, at most %.1f MB"):format(
      total / entries * 1e3,
      longest * 1e3,
      kilobytes / 1e3
    )
  )
  local mean, _, used = cache:fill("read", 1, entries, args.bytes)
  print(("  reading them all in one process: %.3f ms each, %.1f MB"):format(mean * 1e3, used / 1e3))
  return { cache = cache, whole = {}, build = {}, megabytes = math.max(used, kilobytes) / 1e3 }
end

local function median(list)
  table.sort(list)
  return list[#list // 2 + 1]
end

local function timed(action)
  local started = core.clock()
  local result = action()
  return core.clock() - started, result
end

local small, large = make(SMALL_ENTRIES), make(args.processes * args.each)
local overheads = {}
for run = 1, args.runs do
  overheads[run] = timed(function()
    return caches.start({ "true" }, small.cache):finish()
  end)
  for _, side in ipairs { small, large } do
    local seconds, line = timed(function()
      return side.cache:try(hit)
    end)
    local build, kilobytes = line:match("^disk\t(%S+)\t(%d+)$")
    side.whole[run], side.build[run] = seconds, assert(tonumber(build), line)
    side.megabytes = math.max(side.megabytes, tonumber(kilobytes) / 1e3)
  end
end

for _, side in ipairs { small, large } do
  side.seconds = median(side.whole) - median(overheads)
  print(
    ("a script with one hit in the %s cache: %.2f ms, of which the build %.2f ms"):format(
      side == small and "small" or "large",
      side.seconds * 1e3,
      median(side.build) * 1e3
    )
  )
end
local ratio = large.seconds / small.seconds
print(
  ("ratio %.2f (at most %.1f); memory %.1f MB (under %d)"):format(
    ratio,
    MAX_RATIO,
    large.megabytes,
    MAX_MEGABYTES
  )
)
os.exit(ratio <= MAX_RATIO and large.megabytes < MAX_MEGABYTES, true)
