local gpu = require "gpulua"
local stand_in = require "spec.support.stand_in"
local support = require "spec.support"

local SOURCE = [[
#include <gpulua.h>
typedef double real;
struct Span { char tag; float ends[2]; };
__constant__ float taps[3];
__constant__ Span span;
__device__ unsigned long long counter;
__device__ float2 turns[2];
__device__ const int primes[2] = { 2, 3 };
namespace model { namespace layer { __device__ real weights[2][2] = { { 1, 2 }, { 3, 4 } }; } }

template <class T> __global__ void typed(T *out) {
  out[gpu_global_id(0)] = taps[gpu_global_id(0)] * primes[threadIdx.x % 2] / primes[threadIdx.x % 2];
  atomicAdd(&counter, 1);
}
__global__ void apply(float *out) {
  out[gpu_global_id(0)] = taps[gpu_global_id(0)] + span.ends[1] + model::layer::weights[1][1];
  atomicAdd(&counter, 1);
}
]]

describe("build:global", function()
  local function on_cuda(code, env)
    local prelude = ([[
      local build = context:program(%q):build()
      local Span = gpu.record { { "tag", "i8" }, { "ends", "f32", 2 } }
    ]]):format(SOURCE)
    return (
      stand_in.cuda(prelude .. code, env):gsub("launch %d[^\n]*\n", ""):gsub("offset[ %d]*\n", "")
    )
  end

  it("is refused on OpenCL, with what to do there", function()
    local build = gpu
      .context(support.opencl)
      :program("__constant float taps[3] = { 0 }; kernel void k() {}")
      :build()
    support.raises("unavailable", function()
      build:global("taps")
    end, "pass a buffer to a __constant")
  end)

  it("has the type and size of the declaration, and checks those that it is given #cuda", function()
    local output = on_cuda [[
      for _, call in ipairs {
        { "taps" }, { "model::layer::weights" }, { "turns", "c64" }, { "span" }, { "span", Span },
        { "taps", "i32" }, { "span", gpu.record { { "x", "f32" } } }, { "span", "f64" },
        { "primes" }, { "weights" },
      } do
        local ok, got = pcall(build.global, build, table.unpack(call))
        print(ok and (got.type == Span and "Span" or got.type) .. " " .. #got or got.kind .. " " .. got.message)
      end
    ]]
    assert.matches("^f32 3\nf64 4\nc64 2\nu8 12\nSpan 1\n", output)
    for _, message in ipairs {
      "'taps' holds f32, not i32",
      "'span' holds structs of 12 bytes",
      "'span': ",
      "'primes' is const",
      "variable named 'weights'; it has taps, ",
    } do
      assert.matches("\nusage [^\n]*" .. message, output)
    end
  end)

  it("finds the variables of PTX, and outlives its build #cuda", function()
    local output = on_cuda [[
      local from_ptx = context:program_from_binary(build:disassemble()):build()
      local weights, counter = from_ptx:global("model::layer::weights", "f64"), from_ptx:global("counter")
      from_ptx:close()
      print(#weights, #counter, weights:fill(2):slice(3, 4):read()[2])
    ]]
    assert.matches("4\t8\t2.0$", output)
  end)

  -- The stand-in's kernels add 1 to the `counter` of their module.
  it("is one variable for instances and for launches with an offset #cuda", function()
    local output = on_cuda [[
      local apply, typed = build:kernel("apply"), build:kernel("typed<float>")
      local counter = build:global("counter"):fill(10)
      for _, kernel in ipairs { apply, typed } do
        kernel:launch({ global = 1 }, gpu.null)
        kernel:launch({ global = 1, offset = 1 }, gpu.null)
      end
      print(counter:read()[1])
      local late = build.program:build()
      late:kernel("apply"):launch({ global = 1 }, gpu.null)
      late:kernel("typed<float>"):launch({ global = 1 }, gpu.null)
      failure(late.global, late, "counter")
    ]]
    assert.matches("^14\nusage\t.*call build:global before", output)
  end)

  it("is what kernels read and write #gpu", function()
    local ctx = gpu.context(support.gpu("cuda") or pending("needs an NVIDIA GPU"))
    local build, out = ctx:program(SOURCE):build(), ctx:buffer("f32", 3)
    local Span = gpu.record { { "tag", "i8" }, { "ends", "f32", 2 } }
    build:global("taps"):write { 1, 2, 3 }
    build:global("span", Span):write { { tag = 1, ends = { 0, 10 } } }
    assert.are.same({ 1, 2, 3, 4 }, build:global("model::layer::weights"):read():totable())
    local apply = build:kernel("apply")
    apply:launch({ global = 1 }, out)
    apply:launch({ global = 2, offset = 1 }, out)
    assert.are.same({ 15, 16, 17 }, out:read():totable())
    build:global("taps"):fill(5)
    build:kernel("typed<float>"):launch({ global = 3 }, out)
    assert.are.same({ 5, 5, 5 }, out:read():totable())
    assert.are.equal(6, build:global("counter"):read()[1])
  end)
end)
