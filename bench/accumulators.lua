-- A scatter-add with `gpu_accumulate`, as a ratio to one with float atomics in the same run. Run it
-- from the top of a checkout. See --help.

local argparse = require "argparse"
local queued = require "bench.harness.queued"

local ROUNDS = 5
local TARGETS = { [1000] = 2, [65000] = 2 }
local TYPES = {
  { "f32", { REAL = "float", BITS = "gpu_u32", SUMS = "gpu_accumulators_f32" } },
  { "f64", { REAL = "double", BITS = "gpu_u64", SUMS = "gpu_accumulators_f64" } },
}

local parser = argparse("gpulua bench/accumulators.lua"):description [[
Adds values with 32 exponents to sums chosen at random. Fails if a GPU misses a target.]]
parser:option("--device", "By default, every GPU."):count("*")
parser:option("--size", "Add 2^SIZE values.", "26"):convert(math.tointeger)
local options = parser:parse(arg)

---@param ctx gpulua.Context
---@param build gpulua.Build
---@param type string
---@param count integer
local function compare(ctx, build, type, count)
  local exact, floats = build:kernel("scatter_exact"), build:kernel("scatter_floats")
  local range = { global = 1 << options.size, group = 256 }
  local sums <close> = ctx:accumulators(type, count)
  local output <close> = ctx:buffer(type, count)
  local adding, whole, theirs = {}, {}, {}
  for round = 1, ROUNDS do
    theirs[round] = queued.seconds(ctx, function()
      floats:launch(range, output, count)
    end)
    adding[round] = queued.seconds(ctx, function()
      exact:launch(range, sums.buffer, count)
    end)
    whole[round] = queued.seconds(ctx, function()
      exact:launch(range, sums:clear().buffer, count)
      sums:round(output)
    end)
  end
  local title = ("%d sums of %s"):format(count, type)
  queued.report(
    title,
    { at_most = ctx.device.type == "gpu" and TARGETS[count] or nil },
    adding,
    theirs
  )
  queued.report(title .. ", with clearing and rounding", {}, whole, theirs)
end

for _, ctx in ipairs(queued.contexts(options.device)) do
  print(("%s: %s, %s"):format(ctx.device.id, ctx.device.name, ctx.device.toolchain))
  for _, type in ipairs(TYPES) do
    local build = ctx:program({ file = "bench/kernels/scatter.h", defines = type[2] }):build()
    for _, count in ipairs { 1000, 65000, 1000000 } do
      compare(ctx, build, type[1], count)
    end
  end
end
os.exit(queued.all_met, true)
