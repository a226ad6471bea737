-- Products that compilers fuse although the source has no plain f32 `a * b + c`.

local gpu = require "gpulua"
local support = require "spec.support"

local SOURCE = [[
#include <gpulua.h>
GPU_KERNEL void singles(GPU_GLOBAL const float *in, GPU_GLOBAL float *out) {
  out[0] = in[0] / 0.25f + in[1];
  out[1] = in[3] - in[2] / 4.0f;
  out[2] = fma(in[4], 4.0f, in[5]);
}
GPU_KERNEL void doubles(GPU_GLOBAL const double *in, GPU_GLOBAL double *out) {
  out[0] = in[0] / 0.25 + in[1];
}
]]

local HALVES = {
  opencl = [[
    #pragma OPENCL EXTENSION cl_khr_fp16 : enable
    kernel void halves(global half *x) { x[0] = x[1] * x[1] + x[2]; }]],
  cuda = [[
    #include <cuda_fp16.h>
    __global__ void halves(__half *x) { x[0] = x[1] * x[1] + x[2]; }]],
}

local TINY = 0x1p-149

local function run(ctx, source, name, policy, ...)
  local build = ctx:program(source):build { policy = policy }
  build:kernel(name):launch({ global = 1 }, ...)
  return select(-1, ...):read():totable()
end

local function quotients(ctx, policy)
  local singles = ctx:buffer("f32", { 0x1p126, -0x1p127, 2 * TINY, TINY, 0x1p126, -0x1p127 })
  local doubles = ctx:buffer("f64", { 0x1p1022, -0x1p1023 })
  local results = run(ctx, SOURCE, "singles", policy, singles, ctx:buffer("f32", 3))
  results[4] = run(ctx, SOURCE, "doubles", policy, doubles, ctx:buffer("f64", 1))[1]
  return results
end

local STRICT = { math.huge, TINY, 0x1p127, math.huge }

describe("a division by a power of two", function()
  it("rounds before it is added, and an explicit fma does not #opencl", function()
    local ctx <close> = gpu.context(support.opencl)
    assert.are.same(STRICT, quotients(ctx))
    local fast = gpu.policy { waive = "all", reason = "the control" }
    local control = ctx:program(SOURCE):build { policy = fast, options = "-cl-fast-relaxed-math" }
    local out = ctx:buffer("f64", 1)
    control
      :kernel("doubles")
      :launch({ global = 1 }, ctx:buffer("f64", { 0x1p1022, -0x1p1023 }), out)
    assert.are.equal(0x1p1023, out:read()[1])
  end)

  for _, backend in ipairs { "opencl", "cuda" } do
    it(("is fused on %s only once contraction is waived #gpu"):format(backend), function()
      if not support.gpu("cuda") then
        return pending("needs an NVIDIA GPU")
      end
      local ctx <close> = gpu.context(support.gpu(backend))
      assert.are.same(STRICT, quotients(ctx))
      assert.are.same(
        { 0x1p127, 0, 0x1p127, 0x1p1023 },
        quotients(ctx, support.waive "contraction")
      )
    end)
  end
end)

describe("an f16 product #gpu", function()
  for backend, source in pairs(HALVES) do
    it(("is fused on %s only once contraction is waived"):format(backend), function()
      if not support.gpu("cuda") then
        return pending("needs an NVIDIA GPU")
      end
      local ctx <close> = gpu.context(support.gpu(backend))
      local function sum(policy)
        return run(ctx, source, "halves", policy, ctx:buffer("f16", { 0, 1 + 0x1p-6, -1 - 0x1p-5 }))[1]
      end
      assert.are.same({ 0, 0x1p-12 }, { sum(), sum(support.waive "contraction") })
    end)
  end
end)

describe("a sum of constants on NVIDIA's OpenCL #gpu", function()
  it("has two roundings, which the driver alone does not give it", function()
    if not support.gpu("cuda") then
      return pending("needs an NVIDIA GPU")
    end
    local ctx <close> = gpu.context(support.gpu("opencl"))
    local source = "kernel void k(global float *x) { float c = -1.1f; x[0] = c * -3 + c; }"
    local function sum(policy)
      return run(ctx, source, "k", policy, ctx:buffer("f32", 1))[1]
    end
    assert.are.same({ 0x1.19999cp1, 0x1.19999ap1 }, { sum(), sum(support.waive "contraction") })
  end)
end)
