-- The one suite that every back end passes, as far as each can go without its GPU.

local gpu = require "gpulua"
local runners = require "spec.support.runners"
local support = require "spec.support"

local SOURCE = [[
#include <gpulua.h>
#include "scale.h"
GPU_KERNEL void axpy(float a, GPU_GLOBAL const float *x, GPU_GLOBAL float *y, int n) {
  size_t i = gpu_global_id(0);
  if (i < n) y[i] = a * x[i] * SCALE + y[i];
}
]]

local BACKENDS = {
  {
    title = "OpenCL #opencl",
    id = support.opencl,
    relaxing = "-cl-fast-relaxed-math",
    failure = "CL_BUILD_PROGRAM_FAILURE",
  },
  {
    title = "HIP #hip",
    id = "hip:gfx90a",
    relaxing = "-Ofast",
    failure = "HIPRTC_ERROR_COMPILATION",
    listing = "v_mul_f32",
  },
  {
    title = "CUDA #cuda",
    id = "cuda:sm_90",
    relaxing = "--use_fast_math",
    failure = "NVRTC_ERROR_COMPILATION",
    listing = "mul.rn.f32",
  },
}

local function assert_runs(build)
  local context = build.program.context
  local x, y = context:buffer("f32", { 1, 2, 3 }), context:buffer("f32", { 10, 20, 30 })
  local event = build:kernel("axpy"):launch({ global = 3 }, 2, x, y, gpu.i32(2))
  assert.is_true(event:seconds() >= 0)
  assert.are.same({ 16, 32, 30 }, y:read():totable())
end

for _, backend in ipairs(BACKENDS) do
  describe(backend.title, function()
    local directory, context, program, build

    setup(function()
      directory = support.directory {
        ["k.c"] = support.unique() .. SOURCE,
        ["scale.h"] = "#define SCALE 3.0f\n",
      }
      context = gpu.context(backend.id)
      program = context:program { file = directory .. "/k.c" }
      build = program:build()
    end)

    it("builds under the policy, and knows the kernel's parameters", function()
      assert.is_true(gpu.available(context.device.backend))
      assert.are.same({ "miss", "enforced" }, { build.cache, build.fp.contraction })
      local symbols = build:symbols()
      assert.are.same({ 1, "axpy", 4 }, { #symbols, symbols[1].name, #symbols[1].args })
    end)

    it("hits in another process, with the same key and binary", function()
      local output = support.script(
        ([[
        local build = gpu.context(%q):program{ file = "k.c" }:build()
        print(build.cache, build.key, #build:binary())
      ]]):format(backend.id),
        { cwd = directory }
      )
      assert.are.equal(("disk\t%s\t%d"):format(build.key, #build:binary()), output)
    end)

    it("refuses a relaxing option", function()
      local err = support.raises("fp_policy", function()
        program:build { options = { backend.relaxing } }
      end)
      assert.are.equal(backend.relaxing, err.option)
    end)

    it("misses when a header changes, and gives the vendor's error with its place", function()
      support.write(directory .. "/scale.h", "\n#error the header changed\n")
      local err = support.raises("compile", function()
        program:build()
      end, "the header changed")
      assert.are.same({ backend.failure, 2 }, { err.code, err.line })
      assert.matches("scale%.h$", err.file)
      assert.does_not.match("comgr%-", err.log)
    end)

    it("takes its own binary back, and no cut one", function()
      local binary = build:binary()
      local foreign = assert(context:program_from_binary(binary)):build()
      assert.are.same({ "axpy", false }, { foreign:symbols()[1].name, foreign.conformant })
      local cut, reason = context:program_from_binary(binary:sub(1, 100))
      assert.are.same({ "nil", "string" }, { type(cut), type(reason) })
    end)

    it("gives its code, or says that it has none", function()
      local audit = build:audit()
      assert.are.same({ "axpy", {} }, { audit.kernels[1].name, audit.violations })
      if backend.listing or audit.format then
        assert.matches(backend.listing or "mul.rn.f32", build:disassemble(), 1, true)
        assert.are.same({ {}, {} }, { audit.kernels[1].fused, audit.kernels[1].fusable })
      else
        support.raises("unavailable", function()
          build:disassemble()
        end, audit.unavailable)
      end
    end)

    it("launches, or says that a target cannot", function()
      if context.device.type == "target" then
        support.raises("unavailable", function()
          assert_runs(build)
        end, backend.id)
      else
        assert_runs(build)
      end
    end)
  end)
end

describe("a real device #gpu", function()
  for backend, vendor in pairs { cuda = "NVIDIA", hip = "AMD" } do
    it(("of %s runs what was compiled for its architecture without it"):format(vendor), function()
      if not support.gpu(backend) then
        return pending(("needs an %s GPU"):format(vendor))
      end
      local context = gpu.context(support.gpu(backend))
      local settings = { source = support.unique() .. SOURCE, headers = { ["scale.h"] = "" } }
      settings.defines = { SCALE = 3 }
      local crossed = gpu.context(backend .. ":" .. context.device.arch):program(settings):build()
      local build = context:program(settings):build()
      assert.are.same({ "miss", "memory" }, { crossed.cache, build.cache })
      assert_runs(build)
      assert_runs(assert(context:program_from_binary(build:binary())):build())
    end)
  end

  it("of NVIDIA runs PTX, and more than 48 KB of shared memory, on a tall grid", function()
    local context = gpu.context(runners.devices[2].id(pending))
    local build = context
      :program([[
        __global__ void reverse(float *out, int n) {
          extern __shared__ float s[];
          for (int i = threadIdx.x; i < n; i += blockDim.x) s[i] = i;
          __syncthreads();
          out[threadIdx.x] = s[n - 1 - threadIdx.x];
        }
        __global__ void tally(unsigned *n) { atomicAdd(n, 1); }]])
      :build()
    local out, count = context:buffer("f32", 64), context:buffer("u32", 1)
    build:kernel("reverse"):launch({ grid = 1, block = 64, shared = 60000 }, out, 15000)
    assert.are.same({ 14999, 14936 }, { out:read()[1], out:read()[64] })
    local from_text = assert(context:program_from_binary(build:disassemble())):build()
    from_text:kernel("tally"):launch({ global = { 256, 70000 } }, count)
    assert.are.equal(256 * 70000, count:read()[1])
  end)

  it("of NVIDIA reports a kernel's fault by name", function()
    local output = support.script(([[
      local context = gpu.context(%q)
      local kernel = context:program("__global__ void k(int *p) { *p = 1; }"):build():kernel("k")
      kernel:launch({ global = 1 }, gpu.null)
      local _, err = pcall(context.finish, context)
      print(err.kind, err.code)
    ]]):format(runners.devices[2].id(pending)))
    assert.are.equal("driver\tCUDA_ERROR_ILLEGAL_ADDRESS", output)
  end)
end)
