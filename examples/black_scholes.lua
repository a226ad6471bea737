-- Prices European options on every device here. With the vendors' math functions, each device has
-- its own last bits. With `reproducible`, all print one hash, and so does any other machine.

local gpu = require "gpulua"

local source = [[
#include <gpulua.h>

GPU_FUNCTION float normal(float x) { return 0.5f * erfc(x * -0.70710678f); }

GPU_KERNEL void price(GPU_GLOBAL const float *spot, GPU_GLOBAL const float *strike,
                      GPU_GLOBAL const float *years, GPU_GLOBAL float *call) {
  const float rate = 0.02f, volatility = 0.3f;
  size_t i = gpu_global_id(0);
  float spread = volatility * sqrt(years[i]);
  float d = (log(spot[i] / strike[i]) + rate * years[i]) / spread + 0.5f * spread;
  call[i] = spot[i] * normal(d) - strike[i] * exp(-rate * years[i]) * normal(d - spread);
}
]]

local COUNT = 4096

---Values from `least` on, in steps of 1/64, which every float type holds exactly.
---@param least number
---@param steps integer
---@param stride integer
---@return number[]
local function ladder(least, steps, stride)
  local values = {}
  for index = 1, COUNT do
    values[index] = least + index * stride % steps / 64
  end
  return values
end

---FNV-1a, over the bits of each price.
---@param prices gpulua.Array
---@return string
local function hash(prices)
  local state = 0xcbf29ce484222325
  for index = 1, #prices do
    state = (state ~ ("I4"):unpack(("f"):pack(prices[index]))) * 0x100000001b3
  end
  return ("%016x"):format(state)
end

---@param ctx gpulua.Context
---@param reproducible boolean
---@return string
local function run(ctx, reproducible)
  local program = ctx:program { source = source, name = "black_scholes" }
  local build = program:build { policy = gpu.policy { reproducible = reproducible } }
  if reproducible and not build.reproducible then
    return build.differences[1].message
  end
  local spot, strike =
    ctx:buffer("f32", ladder(80, 2557, 37)), ctx:buffer("f32", ladder(80, 2549, 91))
  local years, call = ctx:buffer("f32", ladder(0.25, 311, 7)), ctx:buffer("f32", COUNT)
  build:kernel("price"):launch({ global = COUNT }, spot, strike, years, call)
  return hash(call:read())
end

local layout = "   %-10s %-18s %-18s %s"
print(layout:format("device", "vendor's math", "reproducible", "toolchain"))
for _, device in ipairs(gpu.devices()) do
  local ctx <close> = gpu.context(device.id)
  print(layout:format(device.id, run(ctx, false), run(ctx, true), device.toolchain))
end
