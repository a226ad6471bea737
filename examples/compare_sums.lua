-- What compensation buys in a sum, what it costs, and what fast math does to it.
--
-- Usage: gpulua compare_sums.lua [REPORT.html]

local gpu = require "gpulua"

local SOURCE = [[
#include <gpulua.h>

// Each work-item sums one row, in LANES running sums that do not wait for each other.
GPU_KERNEL void row_sums(GPU_GLOBAL const float *x, GPU_GLOBAL float *y) {
  GPU_GLOBAL const float *row = x + gpu_global_id(0) * LENGTH;
  float sum[LANES] = {0}, lost[LANES] = {0};
  for (int i = 0; i < LENGTH; i += LANES) {
#pragma unroll
    for (int lane = 0; lane < LANES; lane++) {
      float term = row[i + lane] - lost[lane];
      float next = sum[lane] + term;
      lost[lane] = COMPENSATED ? (next - sum[lane]) - term : 0;
      sum[lane] = next;
    }
  }
  double total = 0;
  for (int lane = 0; lane < LANES; lane++)
    total += (double)sum[lane] - lost[lane];
  y[gpu_global_id(0)] = (float)total;
}
]]

local ROWS, LENGTH = 64, 16384
local FAST = { opencl = "-cl-fast-relaxed-math", hip = "-ffast-math", cuda = "--use_fast_math" }

-- Lua's doubles have 29 more bits than the kernel's floats.
local function exact_sums(x)
  local sums = gpu.array("f64", ROWS)
  for row = 1, ROWS do
    local sum = 0
    for index = (row - 1) * LENGTH + 1, row * LENGTH do
      sum = sum + x[index]
    end
    sums[row] = sum
  end
  return sums
end

local ctx <close> = gpu.context()
local result = gpu.experiment {
  name = "Compensated row sums",
  program = ctx:program { name = "sums.cl", source = SOURCE },
  defines = { LENGTH = LENGTH, LANES = 1, COMPENSATED = 1 },
  kernel = "row_sums",
  launch = { global = ROWS, group = 8 },
  args = { gpu.array("f32", ROWS * LENGTH):random(1), gpu.out("f32", ROWS) },
  variants = {
    { name = "fast math", options = FAST },
    { name = "8 lanes", defines = { LANES = 8 } },
    { name = "uncompensated", defines = { COMPENSATED = 0 } },
    { name = "uncompensated, 8 lanes", defines = { COMPENSATED = 0, LANES = 8 } },
  },
  waive = true,
  reference = exact_sums,
  tolerance = { ulp = 1 },
}

result:print()
if arg and arg[1] then
  result:save(arg[1])
end
