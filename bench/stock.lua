-- The exact sum, the scan and the map, as ratios to CUB and a copy in the same run. Run it from the
-- top of a checkout. See --help.

local argparse = require "argparse"
local figures = require "bench.harness.figures"
local gpu = require "gpulua"
local queued = require "bench.harness.queued"
local quote = require("pl.utils").quote_arg
local shapes = require("gpulua.stock.sum").shapes

local BUILD_PEER =
  "nvcc -O3 -std=c++17 -arch=native -I kernels bench/bare/cub.cu -o build/bench-cub"
local TARGET_SIZE, ROUNDS = 28, 5

local parser = argparse("gpulua bench/stock.lua"):description [[
Fails if a GPU misses a target at 2^28 elements. Other devices are compared with the stock reduce.]]
parser:option("--device", "By default, every GPU."):count("*")
parser:option("--size", "Go from 2^10 to 2^SIZE elements.", "28"):convert(math.tointeger)
parser:option("--peer", "A build of bench/bare/cub.cu. By default, it runs: " .. BUILD_PEER)
parser:flag("--tune", "Also time other shapes of the sum's kernel, at the largest size.")
local options = parser:parse(arg)

-- Our work, on which data, and the peer's.
local ROWS = {
  { "sum", "normal", "sum", at_least = 0.85 },
  { "sum", "spread", "sum", at_least = 0.4 },
  { "sum", "normal", "gpu_to_gpu" },
  { "sum", "spread", "gpu_to_gpu" },
  { "scan", "normal", "scan", at_least = 0.9 },
  { "map", "normal", "copy", at_least = 0.95 },
  { "sum", "normal", "reduce", is_ours = true },
  { "dot", "normal", "reduce of products", is_ours = true },
}

local sizes = {}
for size = options.size, 10, -3 do
  table.insert(sizes, 1, size)
end

---@alias bench.Times table<string, number[]> By "WORK TYPE DATA SIZE", and then by round.

---@param times bench.Times
---@param key string
---@param seconds number?
local function record(times, key, seconds)
  times[key] = times[key] or {}
  table.insert(times[key], seconds)
end

---@param times bench.Times
local function time_peer(times)
  local peer = assert(io.popen(quote(options.peer) .. " " .. table.concat(sizes, " ")))
  for key, seconds in peer:read("a"):gmatch("([^\n]+)=(%S+)") do
    record(times, key, tonumber(seconds))
  end
  assert(peer:close(), "the peer failed")
end

---@param ctx gpulua.Context
---@param type string
---@param data string
---@param size integer
---@return gpulua.Buffer
local function values(ctx, type, data, size)
  local program, buffer =
    ctx:program { file = "bench/kernels/values.h" }, ctx:buffer(type, 1 << size)
  local fill =
    program:build({ policy = gpu.policy { reproducible = true } }):kernel("fill_" .. type)
  fill:launch({ global = #buffer, group = 256 }, buffer, data == "spread" and 1 or 0)
  return buffer
end

---@param ctx gpulua.Context
---@param times bench.Times
---@param type string
---@param size integer
local function time_ours(ctx, times, type, size)
  local x <close> = values(ctx, type, "normal", size)
  local y <close> = values(ctx, type, "spread", size)
  local output <close> = ctx:buffer(type, #x)
  local plus, one, all = gpu.op.plus(type), { output = ctx:buffer(type, 1) }, { output = output }
  local products = { map = gpu.op.times(type), output = one.output }
  for _, call in ipairs {
    { "sum %s normal %d", "sum", x, one },
    { "sum %s spread %d", "sum", y, one },
    { "reduce %s normal %d", "reduce", plus, x, one },
    { "scan %s normal %d", "scan", plus, x, all },
    { "map %s normal %d", "map", gpu.op.negate(type), x, all },
    { "dot %s normal %d", "dot", x, output, one },
    { "reduce of products %s normal %d", "reduce", plus, { x, output }, products },
  } do
    local seconds = queued.seconds(ctx, function()
      ctx[call[2]](ctx, table.unpack(call, 3))
    end)
    record(times, call[1]:format(type, size), seconds)
  end
end

---@param ours bench.Times
---@param peers bench.Times
---@param type string
local function report(ours, peers, type)
  for _, row in ipairs(ROWS) do
    for _, size in ipairs(sizes) do
      local rest = (" %s %s %d"):format(type, row[2], size)
      local theirs = (row.is_ours and ours or peers)[row[3] .. rest]
      assert(theirs or not (row.at_least and options.peer), "the peer gave no time for" .. rest)
      if theirs then
        local whose = row.is_ours and "the stock" or "CUDA's"
        local title = ("%s of 2^%d %s %s, against %s %s"):format(
          row[1],
          size,
          row[2],
          type,
          whose,
          row[3]
        )
        local target = { speedup = true, at_least = size == TARGET_SIZE and row.at_least or nil }
        queued.report(title, target, ours[row[1] .. rest], theirs)
      end
    end
  end
end

---@param ctx gpulua.Context
---@param x gpulua.Buffer
local function tune(ctx, x)
  local usual, one, expected = shapes[x.type][1], { output = ctx:buffer(x.type, 1) }, ctx:sum(x)
  for _, group in ipairs { usual.group // 2, usual.group, usual.group * 2 } do
    for _, batch in ipairs { 8, 16, 32 } do
      for _, groups in ipairs { 4096, 16384, 65536 } do
        local times = {}
        shapes[x.type][1] = setmetatable(
          { group = group, batch = batch, groups = groups },
          { __index = usual }
        )
        for round = 1, ROUNDS do
          times[round] = queued.seconds(ctx, function()
            ctx:sum(x, one)
          end)
        end
        assert(one.output:read()[1] == expected, "the shape changed the sum")
        local layout = "  sum of %s with group %d, batch %d and groups %d: %.1f us"
        print(layout:format(x.type, group, batch, groups, 1e6 * figures.median(times)))
      end
    end
  end
  shapes[x.type][1] = usual
end

local contexts, peers, ours = queued.contexts(options.device), {}, {}
if not options.peer and contexts[1].device.type == "gpu" then
  options.peer = assert(os.execute(BUILD_PEER), "nvcc failed; give --peer") and "build/bench-cub"
end
for _ = 1, ROUNDS do
  if options.peer then
    time_peer(peers)
  end
  for _, ctx in ipairs(contexts) do
    ours[ctx] = ours[ctx] or {}
    for _, size in ipairs(sizes) do
      time_ours(ctx, ours[ctx], "f32", size)
      time_ours(ctx, ours[ctx], "f64", size)
    end
  end
end

for _, ctx in ipairs(contexts) do
  print(("%s: %s, %s"):format(ctx.device.id, ctx.device.name, ctx.device.toolchain))
  for _, type in ipairs { "f32", "f64" } do
    local x <close> = values(ctx, type, "normal", options.size)
    report(ours[ctx], peers, type)
    print(("  every device must give this sum of %s: %a"):format(type, ctx:sum(x)))
    if options.tune then
      tune(ctx, x)
    end
  end
end
os.exit(queued.all_met, true)
