-- Tunes a tiled matrix product, with and without fused multiply-adds.
--
-- Usage: gpulua tune_matmul.lua [REPORT.html [BUDGET]]
-- A GPU tries the whole space by default, and a CPU a few points of it on a small matrix. Kill it
-- and it resumes; start it with mpirun and each rank takes a share.

local gpu = require "gpulua"

local SOURCE = [[
#include <gpulua.h>

#define THREADS_X (COLUMNS / WIDE)
#define THREADS_Y (ROWS / TALL)

// A group computes ROWS x COLUMNS of c, DEPTH terms at a time, and a work-item TALL x WIDE of that.
// Every configuration adds the terms in the same order, so the strict ones agree to the bit.
GPU_KERNEL void matmul(GPU_GLOBAL const float *a, GPU_GLOBAL const float *b, GPU_GLOBAL float *c) {
  GPU_SHARED float tile_a[DEPTH][ROWS + 1];
  GPU_SHARED float tile_b[DEPTH][COLUMNS];
  const int x = gpu_local_id(0), y = gpu_local_id(1), thread = y * THREADS_X + x;
  const int top = gpu_group_id(1) * ROWS, left = gpu_group_id(0) * COLUMNS;
  float sums[TALL][WIDE] = {{0}};

  for (int start = 0; start < N; start += DEPTH) {
    for (int i = thread; i < ROWS * DEPTH; i += THREADS_X * THREADS_Y)
      tile_a[i % DEPTH][i / DEPTH] = a[(top + i / DEPTH) * N + start + i % DEPTH];
    for (int i = thread; i < DEPTH * COLUMNS; i += THREADS_X * THREADS_Y)
      tile_b[i / COLUMNS][i % COLUMNS] = b[(start + i / COLUMNS) * N + left + i % COLUMNS];
    gpu_barrier();
    for (int k = 0; k < DEPTH; k++)
      for (int i = 0; i < TALL; i++)
        for (int j = 0; j < WIDE; j++)
          sums[i][j] += tile_a[k][y + i * THREADS_Y] * tile_b[k][x + j * THREADS_X];
    gpu_barrier();
  }

  for (int i = 0; i < TALL; i++)
    for (int j = 0; j < WIDE; j++)
      c[(top + y + i * THREADS_Y) * N + left + x + j * THREADS_X] = sums[i][j];
}
]]

local ctx <close> = gpu.context()
local is_gpu = ctx.device.type == "gpu"
local n = is_gpu and 1024 or 128
local report, budget = table.unpack(arg or {})

local function group_of(params)
  return { params.COLUMNS // params.WIDE, params.ROWS // params.TALL }
end

local result = gpu.experiment {
  name = ("%d × %d matrix product"):format(n, n),
  program = ctx:program { name = "matmul.cl", source = SOURCE, defines = { N = n } },
  kernel = "matmul",
  args = {
    gpu.array("f32", n * n):random(1),
    gpu.array("f32", n * n):random(2),
    gpu.out("f32", n * n),
  },
  launch = function(params)
    return { global = { n // params.WIDE, n // params.TALL }, group = group_of(params) }
  end,
  space = {
    ROWS = { 32, 64, 128 },
    COLUMNS = { 32, 64, 128 },
    DEPTH = { 8, 16, 32 },
    TALL = { 2, 4, 8 },
    WIDE = { 2, 4, 8 },
    waive = { {}, { "contraction" } },
  },
  constraint = function(params)
    local group = group_of(params)
    return group[1] * group[2] >= 64 and group[1] * group[2] <= 256
  end,
  budget = tonumber(budget) or not is_gpu and 2 or nil,
  tolerance = { ulp = 32 },
}

result:print()
if report then
  result:save(report)
end
