local compilers = require "spec.support.compilers"
local gpu = require "gpulua"
local runners = require "spec.support.runners"
local support = require "spec.support"

local REPRODUCIBLE = { reproducible = true }
local COUNT = 512

-- The oracle is the host's f64 arithmetic. Rounding its result again is wrong about once in 2^29.
local function f(x)
  return (("f"):unpack(("f"):pack(x)))
end

local function dot(x, y)
  return f(f(f(x * y) + f(y * x)) + f(x * x))
end

local function length(x, y)
  return math.sqrt(x * x + y * y)
end

local function log(x)
  return math.log(x)
end

local function pow(x, y)
  return x ^ y
end

local function first(x)
  return x
end

local function divide(x, y)
  return x / y
end

local function constant(value)
  return function()
    return value
  end
end

-- `zero` and `nan` come from memory.
-- stylua: ignore
local both = {
  { "exp(x)", math.exp },
  { "gpu_exp(x)", math.exp },
  { "from_header(x)", log },
  { "PASTE(si, n)(x)", math.sin },
  { "pow(x, y)", pow },
  { "x / y", divide },
  { "sqrt(x)", math.sqrt },
  { "own.exp + 0 * y1", first },
  { "EXPANDED(twice_, max)(x) - twice_max(x) / 2", first },
  { "tanh(x)", first },
  { "fmin(zero, -zero)", constant(-0.0) },
  { "fmin(-zero, zero)", constant(-0.0) },
  { "fmax(zero, -zero)", constant(0.0) },
  { "max(-zero, zero)", constant(0.0) },
  { "fmin(nan, x)", first },
  { "fmax(-x, nan)", function(x) return -x end },
  { "fmin(-x, -y)", function(x, y) return -math.max(x, y) end },
  { "fmax(fmin(nan, 1.0f), 0.0f)", constant(1.0) },
  { "(float)max(-3, (int)zero - 2)", constant(-2.0) },
  { "(float)exp((double)x)", math.exp },
}

-- stylua: ignore
local only = {
  opencl = {
    { "exp((float3)(y, y, x)).z", math.exp },
    { "log((float16)(x)).sd", log },
    { "native_exp(x)", math.exp },
    { "EXPANDED(half_, log)(x)", log },
    { "native_divide(x, y)", divide },
    { "native_powr(x, y)", pow },
    { "pown((float2)(x), (int2)(2, 3)).y", function(x) return x ^ 3 end },
    { "(sincos(x, &spare), spare)", math.cos },
    { "sincos(x, out + i)", math.sin },
    { "mad(x, y, x)", function(x, y) return f(x * y) + x end },
    { "mix((float2)(x), (float2)(y), x).y", function(x, y) return x + f(f(y - x) * x) end },
    { "dot((float3)(x, y, x), (float3)(y, x, x))", dot },
    { "cross((float4)(0, x, y, 0), (float4)(0, y, x, 0)).x", function(x, y) return f(x * x) - f(y * y) end },
    { "fast_length((float2)(x, y))", length },
    { "(float)(length((double2)(x, y) * 0x1p900) * 0x1p-900)", length },
    { "distance((float2)(x, 0), (float2)(0, y))", length },
    { "normalize((float2)(x, y)).y", function(x, y) return y / length(x, y) end },
    { "normalize((float2)(-x / zero, y)).x", constant(-1.0) },
    { "normalize((float2)(-zero, zero)).x", constant(-0.0) },
    { "degrees(x)", function(x) return x * f(180 / math.pi) end },
    { "smoothstep(0.0f, 4.0f, x)", function(x) return f(x * x) / 16 * f(3 - x / 2) end },
    { "clamp((float4)(-zero), zero, 1.0f).w", constant(0.0) },
    { "(float)min((uint4)(-1), 7u + (uint)zero).w", constant(7.0) },
    { "fmin((float4)(zero), -zero).y", constant(-0.0) },
    { "fmax((float3)(-zero), (float3)(zero)).z", constant(0.0) },
    { "fmin((float2)(nan), -x).y + fmax((float2)(y), -nan).x", function(x, y) return y - x end },
    { "(float)max((double2)(2 - x), 2.0 - y).y", function(x, y) return math.max(f(2 - x), 2 - y) end },
    { "clamp((float8)(2 - x), -1.0f, 1.0f).s7", function(x) return math.max(-1, math.min(2 - x, 1)) end },
    { "step(x, nan) + step(nan, x) + step(zero, -zero)", constant(3.0) },
    { "step(-x, (float2)(-y)).y + (float)step((double)-x, (double)y)", function(x, y) return y > x and 1 or 2 end },
    { "fract(-zero, &spare)", constant(-0.0) },
    { "fract(-x / zero, &spare)", constant(-0.0) },
    { "fract(-x * 0x1p-40f, &spare)", constant(1 - 2 ^ -24) },
    { "fract(-x, &spare)", function(x) return -x % 1 end },
    { "(fract(-x, &spare), spare)", function(x) return -x // 1 end },
    { "minmag(-x, 9.0f)", function(x) return -x end },
  },
  cpp = {
    { "expf(x)", math.exp },
    { "::exp(x)", math.exp },
    { "std::exp(x)", math.exp },
    { "__expf(x)", math.exp },
    { "EXPANDED(log, f)(x)", log },
    { "__fdividef(x, y)", divide },
    { "(float)pow(x, 3)", function(x) return x ^ 3 end },
    { "(float)exp(2 + (int)zero)", constant(math.exp(2)) },
    { "(float)(sizeof(exp(1)) + sizeof(pow(x, 1)) + sizeof(pow(x, y)))", constant(20.0) },
    { "(sincosf(x, out + i, &spare), spare)", math.cos },
    { "mine::exp(x)", first },
    { "__half2float(hexp(__float2half(zero + 1)))", constant(2.71875) },
    { "__high2float(h2log(__floats2half2_rn(1, zero + 2)))", constant(0.693359375) },
  },
}

local TEMPLATE = [[
#include <gpulua.h>
#include "header.h"
#ifdef GPU_CUDA
#include <cuda_fp16.h>
#endif
#ifndef GPU_OPENCL
namespace mine { __device__ float exp(float x) { return x; } }
#endif
#define PASTE(a, b) a##b
#define EXPANDED(a, b) PASTE(a, b)
#undef tanh
#define tanh(x) (x)
#define hi lo
typedef struct { float exp; } Own;
GPU_FUNCTION float EXPANDED(twice_, max)(float x) { return x + x; }
GPU_KERNEL void k(GPU_GLOBAL const float *in, GPU_GLOBAL float *out, float zero, float nan) {
  size_t i = gpu_global_id(0), n = gpu_global_size(0);
  float x = in[i], y = in[n + i], y1 = 1, spare;
  Own own = {x};
%s}
]]

local function program_of(ctx)
  local cases, lines = { table.unpack(both) }, {}
  local more = only[ctx.device.backend] or only.cpp
  table.move(more, 1, #more, #cases + 1, cases)
  for index, case in ipairs(cases) do
    lines[index] = ("  out[%d * n + i] = %s;\n"):format(index, case[1])
  end
  local directory = support.directory {
    ["header.h"] = "GPU_FUNCTION float from_header(float x) { return log(x); }\n",
  }
  local source = TEMPLATE:format(table.concat(lines))
  return ctx:program { source = source, include_dirs = { directory } }, cases
end

local inputs = gpu.array("f32", 2 * COUNT):random(15, 0.25, 3.75)

local function launch(ctx, build, rows)
  local out = ctx:buffer("f32", (rows + 1) * COUNT)
  build:kernel("k"):launch({ global = COUNT }, ctx:buffer("f32", inputs), out, 0.0, 0 / 0)
  return out:read()
end

-- The expressions that miss the oracle on some input.
local function wrong_in(results, cases)
  local wrong = {}
  for index, case in ipairs(cases) do
    for i = 1, COUNT do
      local expected = case[2](inputs[i], inputs[COUNT + i])
      if ("f"):pack(expected) ~= ("f"):pack(results[index * COUNT + i]) then
        wrong[#wrong + 1] = case[1]
        break
      end
    end
  end
  return wrong
end

local devices = { table.unpack(runners.devices) }
devices[#devices + 1] = {
  title = "on NVIDIA's OpenCL #gpu",
  id = function(pending)
    return support.gpu("opencl") or pending("needs a GPU with OpenCL")
  end,
}

for _, device in ipairs(devices) do
  describe("reproducible math " .. device.title, function()
    it("gives each spelling its one result, and leaves a program's own names alone", function()
      local ctx <close> = gpu.context(device.id(pending))
      local program, cases = program_of(ctx)
      local build = program:build { policy = REPRODUCIBLE }
      assert.are.same({}, build.differences)
      assert.is_true(build.reproducible)
      assert.is_nil(build.log:find("gpulua_", 1, true))
      assert.are.same({}, wrong_in(launch(ctx, build, #cases), cases))
    end)

    it("rounds the f32 result again for a half", function()
      local ctx <close> = gpu.context(device.id(pending))
      local program = ctx:program [[
        #include <gpulua.h>
        #ifdef GPU_CUDA
        #include <cuda_fp16.h>
        #define EXP(x) __half2float(hexp(__float2half(x)))
        #elif defined(cl_khr_fp16) || defined(__NV_CL_C_VERSION)
        #pragma OPENCL EXTENSION cl_khr_fp16 : enable
        #define EXP(x) exp((half2)((half)x)).y
        #else
        #define EXP(x) rounded(exp(rounded(x)))
        float rounded(float x) { short h; vstore_half(x, 0, (half *)&h); return vload_half(0, (half *)&h); }
        #endif
        GPU_KERNEL void k(GPU_GLOBAL const float *in, GPU_GLOBAL float *out, float a, float b) {
          out[gpu_global_size(0) + gpu_global_id(0)] = EXP(in[gpu_global_id(0)]);
        }]]
      local function half(x)
        return gpu.array("f16", { x })[1]
      end
      local function expected(x)
        return half(f(math.exp(half(x))))
      end
      local results = launch(ctx, program:build { policy = REPRODUCIBLE }, 1)
      assert.are.same({}, wrong_in(results, { { "exp", expected } }))
    end)

    it("is not what the vendor gives, though gpu_exp has it under any policy", function()
      local ctx <close> = gpu.context(device.id(pending))
      local program = ctx:program [[
        #include <gpulua.h>
        GPU_KERNEL void k(GPU_GLOBAL const float *in, GPU_GLOBAL float *out, float a, float b) {
          size_t i = gpu_global_id(0), n = gpu_global_size(0);
          out[n + i] = gpu_exp(in[i]);
          out[2 * n + i] = pow(in[i], in[n + i]) + exp(in[i]) + sin(in[i]);
        }]]
      local function sum(x, y)
        return f(f(x ^ y) + f(math.exp(x))) + f(math.sin(x))
      end
      local build = program:build { policy = support.waive("contraction") }
      local cases = { { "gpulua's", math.exp }, { "the vendor's", sum } }
      assert.are.same({ "the vendor's" }, wrong_in(launch(ctx, build, 2), cases))
    end)
  end)
end

local function first_result(source, policy)
  local ctx = compilers.opencl.context()
  local x = ctx:buffer("f32", { 1 })
  ctx:program(source):build({ policy = policy }):kernel("k"):launch({ global = 1 }, x)
  return x:read()[1]
end

describe("unchanged OpenCL source under the switch #opencl", function()
  it("sends its own overload only the calls for that type", function()
    local source = [[
      __attribute__((overloadable)) float exp(float x) { return 8; }
      __attribute__((__overloadable__)) float max(float x, float y) { return 16; }
      constant float own = 0;
      kernel void k(global float *x) {
        *x = exp(*x) + max(*x, own) + (int)exp((double)*x) + max((int)*x, 100) + (int)exp((float2)*x).y;
      }]]
    assert.are.equal(128, first_result(source, REPRODUCIBLE))
    -- Without the switch, PoCL 7.1 cannot load this program.
    if not compilers.opencl.context().device.toolchain:find("^PoCL 7") then
      assert.are.equal(128, first_result(source, {}))
    end
  end)

  it("has the functions of halves without the pragma, if the compiler does", function()
    local source = [[
      kernel void k(global float *x) {
        half whole;
        *x = (float)exp((half2)((half)*x)).y + (float)fract((half)(*x * -0x1p-14f), &whole);
      }]]
    if pcall(first_result, source, {}) then
      assert.are.equal(2.71875 + 1 - 2 ^ -11, first_result(source, REPRODUCIBLE))
    end
  end)
end)

for _, target in ipairs(runners.targets) do
  describe("reproducible math " .. target.title, function()
    it("builds each spelling, with no approximate instruction", function()
      local ctx <close> = gpu.context(target.id)
      local build = program_of(ctx):build { policy = REPRODUCIBLE, options = "-Dlimit=," }
      assert.are.same({}, build.differences)
      assert.is_nil(build.log:find("gpulua", 1, true))
      local function approximates(code)
        return (code:find("ex2.approx", 1, true) or code:find("v_exp_f32", 1, true)) ~= nil
      end
      assert.is_false(approximates(build:disassemble()))
      local plain = ctx:program "__global__ void k(float *x) { *x = expf(*x); }"
      assert.is_true(approximates(plain:build():disassemble()))
    end)

    it("gives a plain name the code of the function that C++ would choose", function()
      local ctx <close> = gpu.context(target.id)
      local function code_of(call)
        local source = "#include <gpulua.h>\n__global__ void k(float *x) { *x = " .. call .. "; }"
        local code = ctx:program(source):build({ policy = REPRODUCIBLE }):disassemble()
        -- NVRTC 12 goes on counting calls from one compile to the next.
        return (code:gsub("callseq %d+", ""))
      end
      local narrow, wide = code_of("hypotf(*x, 3)"), code_of("gpu_hypot((double)*x, 3.0)")
      assert.is_true(narrow ~= wide)
      assert.is_true(narrow == code_of("std::hypot(*x, 3.0f)"))
      assert.is_true(wide == code_of("hypot(*x, 3)"))
    end)
  end)
end

describe("reproducible math on CUDA #cuda", function()
  local function code_of(body, policy)
    local source = "#include <gpulua.h>\n__global__ void k(float *x) { *x = " .. body .. "; }"
    return compilers.cuda.context():program(source):build({ policy = policy }):disassemble()
  end

  it("has only the code of the functions that are called", function()
    assert.are.equal(code_of("*x + 1"), code_of("*x + 1", REPRODUCIBLE))
    assert.is_true(#code_of("expf(*x)", REPRODUCIBLE) < #code_of("powf(*x, x[1])", REPRODUCIBLE))
  end)

  it("leaves a program its own powi, which NVRTC lacks", function()
    local program = compilers.cuda.context():program [[
      __device__ double powi(double x, int n) { return x * n; }
      __global__ void k(float *x) { *x = powi(*x, 3); }]]
    assert.are.equal(
      program:build():disassemble(),
      program:build({ policy = REPRODUCIBLE }):disassemble()
    )
  end)

  it("reaches libcu++ and bf16", function()
    if not compilers.is_at_least("cuda", 12, 0) then
      return pending("needs NVRTC 12")
    end
    local program = compilers.cuda.context():program [[
      #include <cuda/std/cmath>
      #include <cuda_bf16.h>
      __global__ void k(float *x, __nv_bfloat16 *b) { *x = cuda::std::exp(*x); *b = hlog(*b); }]]
    local build = program:build { policy = REPRODUCIBLE }
    assert.are.same({}, build.differences)
    assert.is_nil(build:disassemble():find(".approx", 1, true))
  end)
end)

for _, compiler in ipairs(compilers.all) do
  describe("a program's own text " .. compiler.tag, function()
    it("keeps its lines and names in an error", function()
      local source = compiler.kernel .. " {\n  x[0] = exp(x[1]);\n  x[1] = exp(x, x, x);\n}\n"
      local program = compiler.context():program { name = "own.k", source = source }
      local failure = support.raises("compile", function()
        program:build { policy = REPRODUCIBLE }
      end, "exp")
      assert.are.same({ "own.k", 3 }, { failure.file, failure.line })
      assert.is_nil(failure.log:find("gpulua_taken", 1, true))
    end)

    it("finds a macro whose name it pastes from a function's, in an #if", function()
      local program = compiler.context():program([[
        #define PASTE(a, b) a##b
        #define EXPANDED(a, b) PASTE(a, b)
        #define USES_max 1
        #define min_IS_ON 1
        #if !EXPANDED(USES_, max) || !EXPANDED(min, _IS_ON) || EXPANDED(USES_, min)
        #error another branch
        #endif
      ]] .. compiler.kernel .. " {}")
      assert.is_true(program:build({ policy = REPRODUCIBLE }).reproducible)
    end)

    it("may have its own gpu_exp", function()
      local program = compiler.context():program(([[
        #include <gpulua.h>
        GPU_FUNCTION float gpu_exp(float x) { return x; }
        %s { x[0] = gpu_exp(x[1]); }]]):format(compiler.kernel))
      assert.are.equal("k", program:build():symbols()[1].name)
    end)
  end)
end
