-- Square root and divide on all 2^32 inputs, strict against the vendor's relaxed forms.
--
-- Usage: gpulua sweep_div_sqrt.lua [STEP]
-- It takes one input in every STEP: by default all of them on a GPU, and a sample on a CPU.

local gpu = require "gpulua"

local SOURCE = [[
#include <gpulua.h>

GPU_KERNEL void square_root(GPU_GLOBAL const float *x, GPU_GLOBAL float *y) {
  size_t i = gpu_global_id(0);
  y[i] = sqrt(x[i]);
}

GPU_KERNEL void divide(GPU_GLOBAL const float *x, GPU_GLOBAL float *y, float dividend) {
  size_t i = gpu_global_id(0);
  y[i] = dividend / x[i];
}
]]

local ctx <close> = gpu.context()
local program = ctx:program { name = "div_sqrt.cl", source = SOURCE }
local step = tonumber(arg and arg[1]) or (ctx.device.type == "gpu" and 1 or 65521)
local inputs = gpu.every("f32", { step = step })

-- OpenCL's default is already approximate, so there the waiver is all that it takes.
local relaxed = {
  name = "relaxed",
  waive = { "div_sqrt" },
  options = {
    cuda = "--prec-sqrt=false --prec-div=false",
    hip = "-fno-hip-fp32-correctly-rounded-divide-sqrt",
  },
}

local function sweep(kernel, ...)
  local result = gpu.experiment {
    program = program,
    kernel = kernel,
    launch = { group = 512 },
    args = { inputs, gpu.out("f32"), ... },
    variants = { relaxed },
    tolerance = { ulp = 2 },
    resume = false,
  }
  result:print()
  local row = result.rows[2]
  assert(row.status == "ok", row.message)
  print(("%d inputs, both builds, compared in %.3f s\n"):format(row.count, row.sweep_seconds))
end

sweep("square_root")
sweep("divide", gpu.f32(3))
