local gpu = require "gpulua"
local runners = require "spec.support.runners"
local support = require "spec.support"

local SOURCE = [[
__device__ __noinline__ float inner(float x) { return __expf(x); }
__device__ __noinline__ float outer(float x) { return inner(x) + 1; }
__device__ __noinline__ float other(float x) { return fmaf(x, x, x); }
__global__ void calls(float *p) { *p = outer(*p); }
__global__ void calls_other(float *p) { *p = other(*p); }
__global__ void divides(float *p) { p[0] = p[1] / p[2]; }
__global__ void adds_shared(float *p) {
  __shared__ float s[64];
  atomicAdd(s + threadIdx.x / 2, *p);
  __syncthreads();
  *p = s[threadIdx.x];
}
__global__ void __launch_bounds__(1024, 2) crowded(volatile float *p) {
  float kept[300];
#pragma unroll
  for (int i = 0; i < 300; i++) kept[i] = p[i + threadIdx.x];
#pragma unroll
  for (int i = 0; i < 300; i++) p[i] = kept[299 - i];
}
]]

local UNARY = [[acos acosh asin asinh atan atanh cbrt cos cosh cospi erf erfc erfinv exp exp2 exp10
  expm1 lgamma log log10 log1p log2 normcdf rcbrt rint rsqrt sin sinh sinpi sqrt tan tanh tgamma]]
local BINARY = "atan2 fdim fmod hypot pow remainder rhypot"

-- A kernel for each library function, and for each division that compilers do with floats.
local function library_source()
  local lines = {
    "#define K(name, T, value) __global__ void k_##name(T *p) { p += threadIdx.x; *p = value; }",
    "K(i32, int, p[1] / p[2]) K(u64, unsigned long long, p[1] / p[2]) K(i8, char, p[1] / p[2])",
    "K(f64, double, p[1] / p[2]) K(root, double, sqrt(p[1])) K(inverse, float, 1 / p[1])",
  }
  for name in UNARY:gmatch("%S+") do
    lines[#lines + 1] = ("K(%s, float, %sf(p[1]))"):format(name, name)
  end
  for name in BINARY:gmatch("%S+") do
    lines[#lines + 1] = ("K(%s, float, %sf(p[1], p[2]))"):format(name, name)
  end
  return table.concat(lines, "\n")
end

for _, target in ipairs(runners.targets) do
  describe("the audit " .. target.title, function()
    local is_hip = target.id:find("^hip")
    local context, build, audit
    local kernels = {}

    setup(function()
      context = gpu.context(target.id)
      local options = { cuda = "-lineinfo -Xptxas=-v" }
      build = context:program({ source = SOURCE, name = "k.cu" }):build { options = options }
      audit = build:audit()
      for _, kernel in ipairs(audit.kernels) do
        kernels[kernel.name] = kernel
      end
    end)

    it("follows calls, and only those that the kernel makes", function()
      assert.are.equal(is_hip and "amdgcn" or "ptx", audit.format)
      assert.matches(is_hip and "^v_exp_f32" or "^ex2.approx", kernels.calls.approximate[1])
      assert.are.same({}, kernels.calls.fused)
      assert.are.same({ {}, 1 }, { kernels.calls_other.approximate, #kernels.calls_other.fused })
    end)

    it("lists the source's intrinsics, and takes neither them nor a divide for a fault", function()
      assert.are.same({
        { name = "__expf", file = "k.cu", line = 1, approximate = true },
        { name = "fmaf", file = "k.cu", line = 3, approximate = false },
      }, audit.intrinsics)
      assert.are.equal(is_hip ~= nil, #kernels.divides.fused > 0)
      assert.are.same({ {}, {} }, { audit.violations, audit.relaxations })
    end)

    it("reports atomics, shared memory, registers and spills", function()
      assert.are.same(
        { 1, 256 },
        { #kernels.adds_shared.atomics, kernels.adds_shared.shared_bytes }
      )
      assert.are.same({ 0, 0 }, { kernels.divides.spills, kernels.divides.private_bytes })
      local crowded = kernels.crowded
      assert.is_true(crowded.spills > 100 and crowded.registers > kernels.divides.registers)
      if not is_hip then
        local stack, registers = build.log:match("for _Z7crowded.-(%d+) bytes stack.-Used (%d+)")
        assert.are.same({ tonumber(stack), tonumber(registers) }, {
          crowded.private_bytes,
          crowded.registers,
        })
      end
    end)

    it("finds no fault in the strict code of the math library #slow", function()
      local library = context:program(library_source()):build():audit()
      assert.are.same({ 46, {} }, { #library.kernels, library.violations })
    end)

    it("takes a kernel's name", function()
      assert.are.same({ kernels.divides }, build:audit("divides").kernels)
      support.raises("usage", function()
        build:audit("absent")
      end, "absent")
    end)
  end)
end

describe("the audit of PTX #cuda", function()
  it("finds what inline assembly does against an enforced rule", function()
    local kernels = gpu
      .context("cuda:sm_90")
      :program([[
        __global__ void loose(float *p) {
          asm("mul.f32 %0, %0, %1; add.f32 %0, %0, %1;" : "+f"(*p) : "f"(p[1]));
        }
        __global__ void rough(float *p) { asm("div.full.f32 %0, %0, %1;" : "+f"(*p) : "f"(p[1])); }
      ]])
      :build()
    local loose, rough = kernels:audit("loose").kernels[1], kernels:audit("rough").kernels[1]
    assert.are.same({ "add.f32", "mul.f32" }, loose.fusable)
    assert.are.same({ "contraction", "mul.f32" }, {
      loose.violations[1].rule,
      loose.violations[1].instruction,
    })
    assert.are.equal(
      "rough: div.full.f32 is an estimate that nothing refines",
      rough.violations[1].message
    )
  end)
end)

describe("a violation", function()
  local function assert_unverified(device, source, rule, warning)
    source = support.unique() .. source
    for _, cache in ipairs { "miss", "memory" } do
      local build = gpu.context(device):program(source):build()
      assert.are.equal(rule, build:audit().violations[1].rule)
      assert.are.same(
        { cache, false, "unverified" },
        { build.cache, build.conformant, build.fp[rule] }
      )
      assert.matches(warning, build.warnings[1], 1, true)
    end
  end

  it("leaves its rule unverified, or fails where warnings are errors #cuda", function()
    local source = [[__global__ void k(float *p) { asm("div.full.f32 %0, %0, %0;" : "+f"(*p)); }]]
    assert_unverified("cuda:sm_90", source, "div_sqrt", "kernel k, div.full.f32 is an estimate")
    local program = gpu.context("cuda:sm_90"):program(source)
    support.raises("fp_policy", function()
      program:build { policy = { warnings = "error" } }
    end, "div.full.f32")
    assert.are.same({}, program:build({ policy = support.waive "div_sqrt" }).warnings)
  end)

  it("is found in AMD's code, where a pasted name has passed the screen #hip", function()
    local source = [[
      #define BUILTIN(name) __builtin_amdgcn_##name
      __global__ void k(float *p) { *p = BUILTIN(rcpf)(*p); }]]
    assert_unverified("hip:gfx90a", source, "div_sqrt", "kernel k, v_rcp_f32")
  end)
end)

describe("strict code", function()
  local function assert_clean(build)
    assert.are.same({ {}, true }, { build:audit().violations, build.conformant })
  end

  it("may call CUDA's f16 and bf16 functions, which estimate and fuse in f32 #cuda", function()
    local build = gpu
      .context("cuda:sm_75")
      :program([[
        #include <cuda_bf16.h>
        __global__ void root(__half *p, __half2 *q) { *p = hsqrt(*p); *q = h2sqrt(*q); }
        __global__ void short_root(__nv_bfloat16 *p) { *p = hsqrt(*p); }
        __global__ void product(__nv_bfloat16 *p) { *p = p[1] * p[2]; }]])
      :build()
    assert.matches("^sqrt.approx", build:audit("root").kernels[1].approximate[1])
    assert_clean(build)
  end)

  for _, target in ipairs(runners.targets) do
    it("may name fma through an option or a pasted name " .. target.title, function()
      local kernel = "\n__global__ void k(float *p) { *p = F(p[1], p[2], p[3]); }"
      local context = gpu.context(target.id)
      assert_clean(context:program(kernel):build { options = "-DF=fmaf" })
      assert_clean(
        context:program("#define F32(name) name##f\n#define F F32(fma)" .. kernel):build()
      )
      support.raises("fp_policy", function()
        context:program(kernel):build {
          options = { "-DF(a,b,c)=__expf(a)" },
          policy = { intrinsics = "refuse" },
        }
      end, "__expf is an approximate")
    end)
  end
end)

describe("the audit on NVIDIA's OpenCL #gpu", function()
  it("reads the binary's PTX", function()
    local id = support.gpu("opencl")
    if not (id and gpu.context(id).device.vendor:find("NVIDIA")) then
      return pending("needs an NVIDIA GPU")
    end
    local program = gpu.context(id):program [[
      kernel void sum(global float *p) { p[0] = p[1] * p[2] + p[3]; }
      kernel void quotient(global float *p) { p[0] = p[1] / p[2]; }]]
    local strict = program:build()
    local relaxed = program:build { policy = support.waive("contraction", "div_sqrt") }
    local sum, loose = strict:audit("sum").kernels[1], relaxed:audit("sum").kernels[1]
    assert.are.same({ {}, {}, {} }, { sum.fused, sum.fusable, strict:audit().violations })
    assert.is_true(#loose.fused + #loose.fusable > 0)
    assert.are.equal("div_sqrt", relaxed:audit("quotient").relaxations[1].rule)
  end)
end)
