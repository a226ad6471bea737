local gpu = require "gpulua"
local runners = require "spec.support.runners"
local support = require "spec.support"

local COUNT = 1000000
local SPECIAL = { 0.0, -0.0, 1 / 0, -1 / 0, 0 / 0, 0x1p-149, -0x1p-149, 0x1p-127, 0x1p-126, 1, -1 }

local SOURCE = [[
#include <gpulua.h>
#ifndef GPU_OPENCL
#define sqrt sqrtf
#endif
GPU_KERNEL void k(GPU_GLOBAL const float *x, GPU_GLOBAL const float *y, GPU_GLOBAL const float *z,
                  GPU_GLOBAL float *out) {
  size_t i = gpu_global_id(0);
  float a = x[i], b = y[i], c = z[i];
  out[i] = EXPRESSION;
}
]]

local function f32(value)
  return (string.unpack("f", string.pack("f", value)))
end

-- An f64 has more than twice the bits of an f32, so each result, rounded again, is the right one.
-- stylua: ignore
local OPERATIONS = {
  { "a + b", function(a, b) return a + b end, waive = "denormals" },
  { "a * b", function(a, b) return a * b end, waive = "denormals" },
  { "a * b + c", function(a, b, c) return f32(a * b) + c end, waive = "contraction" },
  { "a / b", function(a, b) return a / b end, waive = "div_sqrt" },
  { "sqrt(a)", math.sqrt, waive = "div_sqrt" },
}

local RELAXING = {
  denormals = {
    opencl = "-cl-denorms-are-zero",
    cuda = "--ftz=true",
    hip = "-fgpu-flush-denormals-to-zero",
  },
  div_sqrt = {
    cuda = "--prec-div=false --prec-sqrt=false",
    hip = "-fno-hip-fp32-correctly-rounded-divide-sqrt",
  },
}

-- Random bits, with every triple of the special values at the start.
local function make_inputs()
  local inputs = {}
  for which = 1, 3 do
    inputs[which] = gpu.array("f32", COUNT):random_bits(which)
    for i = 0, #SPECIAL * #SPECIAL * #SPECIAL - 1 do
      inputs[which][i + 1] = SPECIAL[i // math.tointeger((#SPECIAL) ^ (which - 1)) % #SPECIAL + 1]
    end
  end
  return table.unpack(inputs)
end

describe("a million inputs with subnormals, infinities and signed zeros #gpu", function()
  for _, backend in ipairs { "cuda", "opencl", "hip" } do
    for _, operation in ipairs(OPERATIONS) do
      it(("give the host's %s on %s, unless relaxed"):format(operation[1], backend), function()
        if not support.gpu(backend) then
          return pending("needs a GPU for " .. backend)
        end
        local a, b, c = make_inputs()
        local expected = gpu.array("f32", COUNT)
        for i = 1, COUNT do
          expected[i] = operation[2](a[i], b[i], c[i])
        end
        local context <close> = gpu.context(support.gpu(backend))
        local program = context:program { source = SOURCE, defines = { EXPRESSION = operation[1] } }
        local function run(settings)
          local x, y, z =
            context:buffer("f32", a), context:buffer("f32", b), context:buffer("f32", c)
          local out = context:buffer("f32", COUNT)
          program:build(settings):kernel("k"):launch({ global = COUNT }, x, y, z, out)
          return out:read()
        end
        runners.assert_same_bits(expected, run())
        local rule = operation.waive
        -- NVIDIA's OpenCL flushes only in the products that it is free to contract.
        local also = backend == "opencl" and operation[1] == "a * b" and "contraction" or nil
        local control = run { policy = support.waive(rule, also), options = RELAXING[rule] }
        assert.is_true(gpu.compare(control, expected).mismatches > 0, "the control saw nothing")
      end)
    end
  end
end)

describe("every finite f16 #gpu", function()
  it("rounds to f32 before it narrows, on CUDA", function()
    local context <close> = gpu.context(runners.devices[2].id(pending))
    local patterns, twice, once = {}, {}, {}
    for bits = 0, 0xffff do
      patterns[#patterns + 1] = bits & 0x7c00 ~= 0x7c00 and bits or nil
    end
    local inputs = gpu.from_bits("f16", patterns)
    for i, x in ipairs(inputs) do
      twice[i] = f32(gpu.f16(f32(x * f32(1.1))).value + 1000)
      once[i] = f32(gpu.f16(x * f32(1.1)).value + 1000)
    end
    local values = context:buffer("f16", inputs)
    context
      :program([[
        #include <cuda_fp16.h>
        __global__ void k(__half *x) {
          size_t i = blockIdx.x * blockDim.x + threadIdx.x;
          x[i] = __float2half(__half2float(__float2half(__half2float(x[i]) * 1.1f)) + 1000);
        }]])
      :build()
      :kernel("k")
      :launch({ global = #inputs }, values)
    local comparison = gpu.compare(values:read(), gpu.array("f16", twice))
    assert.are.same({ 63488, 0 }, { comparison.count, comparison.mismatches })
    -- NVRTC never fuses this, so the control rounds once on the host.
    assert.are.equal(620, gpu.compare(values:read(), gpu.array("f16", once)).mismatches)
  end)
end)
