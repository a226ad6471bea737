-- What gpulua is for: arithmetic that stays exact, a flag that is refused, a kernel that is compiled
-- once, and the same bits on every device.

local gpu = require "gpulua"

-- A dot product in double-float arithmetic: `high + low` keeps what each float operation rounds
-- off. In algebra the corrections are zero, so a compiler that may do algebra spoils them.
local source = [[
__kernel void dot2(__global const float *x, __global const float *y, int n, __global float *out) {
  float high = 0, low = 0;
  for (int i = 0; i < n; i++) {
    float product = x[i] * y[i];
    float sum = high + product;
    float taken = sum - high;
    low += fma(x[i], y[i], -product) + ((high - (sum - taken)) + (product - taken));
    high = sum;
  }
  out[0] = high;
  out[1] = low;
}
]]

local chosen = os.getenv("GPULUA_DEVICE") or ""
local ctx <close> = gpu.context(chosen:match("^opencl.*") or "opencl")
local program = ctx:program { source = source, name = "dot2.cl" }
print(("Device: %s (%s)"):format(ctx.devices[1].name, ctx.devices[1].toolchain))

-- Whole numbers, so that Lua's integers give the exact answer.
local numbers, exact = {}, 0
for i = 1, 1000 do
  numbers[i] = 4095 + 2 * i
  exact = exact + numbers[i] * numbers[i]
end
local x, out = ctx:buffer("f32", numbers), ctx:buffer("f32", 2)

---@param label string
---@param build gpulua.Build
---@return boolean is_exact
local function run(label, build)
  build:kernel("dot2"):launch({ global = 1 }, x, x, #x, out)
  local result = out:read()
  local sum = result[1] + result[2]
  local verdict = sum == exact and "exact" or ("off by %.0f"):format(sum - exact)
  print(("   %-22s %.0f  %s"):format(label, sum, verdict))
  return sum == exact
end

local fast = { "-cl-fast-relaxed-math" }

print("\n1. A double-float dot product stays exact under the policy, and breaks without it.")
print(("   %-22s %d"):format("the true value", exact))
local strict = program:build()
assert(run("under the policy", strict), "the strict build must be exact")
local waiver = gpu.policy { waive = "all", reason = "to show what the policy prevents" }
run(fast[1], program:build { options = fast, policy = waiver })

print("\n2. Without a waiver, that flag is refused.")
local built, refusal = pcall(program.build, program, { options = fast })
assert(not built, "the policy must refuse fast math")
print((tostring(refusal):gsub("[^\n]+", "   %0")))

print("\n3. A kernel is compiled once.")
print(("   first build   cache: %s"):format(strict.cache))
print(("   second build  cache: %s"):format(program:build().cache))
if strict.cache == "miss" then
  print("   Run this again, and the first build comes from the disk.")
end

print("\n4. With reproducible = true, exp, log and erfc give the same bits on every device.")
assert(loadfile((arg[0]:gsub("[^/]*$", "black_scholes.lua", 1))))()
