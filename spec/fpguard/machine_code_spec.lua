local compilers = require "spec.support.compilers"
local gpu = require "gpulua"
local methods = require "gpulua.doctor.methods"
local probes = require "gpulua.doctor.probes"
local support = require "spec.support"

local function kernels_of(build)
  local kernels = {}
  for _, kernel in ipairs(build:audit().kernels) do
    kernels[kernel.name] = kernel
  end
  return kernels
end

-- How many of the kernel's instructions begin so.
local function count(kernel, prefix)
  local total = 0
  for opcode, times in pairs(kernel.instructions) do
    total = total + (opcode:sub(1, #prefix) == prefix and times or 0)
  end
  return total
end

local function rules_of(findings)
  local rules = {}
  for _, finding in ipairs(findings) do
    rules[finding.rule] = true
  end
  return rules
end

local function build_all(items)
  local builds, failures = gpu.build_all(items)
  assert.is_nil(select(2, next(failures)))
  return builds
end

local KERNELS = [[
#define KERNEL(name, type, value) \
  __global__ void name(type *p) { p += threadIdx.x * 4; p[0] = value; }
KERNEL(multiply_add, float, p[1] * p[2] + p[3])
KERNEL(divide, float, p[1] / p[2])
KERNEL(root, float, sqrtf(p[1]))
#ifdef __HIPCC_RTC__
KERNEL(narrow, _Float16, (_Float16)((float)(_Float16)((float)p[1] * 1.1f) + 1000))
KERNEL(narrow_half, __half, __float2half(__half2float(p[1]) * 1.1f))
typedef float Floats __attribute__((ext_vector_type(2)));
typedef _Float16 Halves __attribute__((ext_vector_type(2)));
__global__ void narrow_pair(Halves *out, Floats *in) {
  *out = __builtin_convertvector(in[0] * in[1], Halves);
}
#endif
]]

for _, arch in ipairs { "gfx90a", "gfx1030", "gfx1100" } do
  describe(arch .. " #hip", function()
    it("has strict code, and relaxed code once the rules are waived", function()
      if arch == "gfx1100" and not compilers.is_at_least("hip", 5, 3) then
        support.raises("usage", function()
          gpu.context("hip:gfx1100")
        end, "gfx1100", "gfx1030")
        return
      end
      local program = gpu.context("hip:" .. arch):program(KERNELS)
      local builds = build_all {
        program,
        {
          program,
          policy = support.waive("contraction", "div_sqrt", "denormals", "approx_functions"),
          options = {
            "-fgpu-flush-denormals-to-zero",
            -- Version 5.2 heeds only the first of these for a divide, and 5.7 the second for a root.
            "-fapprox-func",
            "-fno-hip-fp32-correctly-rounded-divide-sqrt",
          },
        },
      }
      local strict, relaxed = kernels_of(builds[1]), kernels_of(builds[2])
      assert.is_true(builds[1].conformant)

      local sum = strict.multiply_add
      assert.are.same({ 1, 1, {} }, { count(sum, "v_mul_f32"), count(sum, "v_add_f32"), sum.fused })
      assert.are.equal(0, count(relaxed.multiply_add, "v_mul_f32"))

      assert.are.equal(1, count(strict.divide, "v_div_fixup_f32"))
      assert.are.equal(0, count(relaxed.divide, "v_div_fixup_f32"))

      assert.is_true(#strict.root.fused >= 2, "nothing refines the root")
      assert.are.same({ 1, {} }, { count(relaxed.root, "v_sqrt_f32"), relaxed.root.fused })

      assert.are.same({ 3, "kept" }, { sum.denormal_mode, sum.denormals })
      assert.are.same({ 0, "flushed" }, { relaxed.root.denormal_mode, relaxed.root.denormals })

      for _, name in ipairs { "narrow", "narrow_half", "narrow_pair" } do
        assert.are.equal(0, count(strict[name], "v_fma_mix"))
        assert.is_true(count(strict[name], "v_cvt_f16_f32") > 0)
        -- The control. Version 5.2 fuses none of these, and gfx90a has a packed multiply for the pair.
        local fuses = compilers.is_at_least("hip", 5, 7)
          and not (name == "narrow_pair" and arch == "gfx90a")
        assert.are.equal(fuses, count(relaxed[name], "v_fma_mixlo_f16") > 0, name)
      end

      assert.are.same({}, builds[1]:audit().violations)
      assert.are.same({}, builds[2]:audit().violations)
      assert.are.same(
        { contraction = true, div_sqrt = true, denormals = true },
        rules_of(builds[2]:audit().relaxations)
      )
    end)
  end)
end

describe("a fused narrowing that cannot be removed #hip", function()
  it("leaves contraction unverified, and the audit finds it", function()
    local code = ([[
      local build = gpu.context("hip:gfx1030"):program(%q):build()
      print(build.fp.contraction, build:audit().violations[1].instruction)
    ]]):format [[
      __global__ void k(float *p) { asm("v_fma_mixlo_f16 %0, %1, %1, 0" : "=v"(*p) : "v"(p[1])); }
    ]]
    local output, warnings = support.script(code)
    assert.are.equal("unverified\tv_fma_mixlo_f16", output)
    assert.matches("could not remove", warnings)
  end)
end)

describe("sm_90 #cuda", function()
  it("has strict code, and relaxed code once the rules are waived", function()
    local program = gpu.context("cuda:sm_90"):program(KERNELS)
    local relaxed = program:build {
      policy = support.waive("contraction", "div_sqrt", "denormals"),
      options = "--ftz=true --prec-div=false --prec-sqrt=false",
    }
    local strict, loose = kernels_of(program:build()), kernels_of(relaxed)
    assert.are.equal(1, strict.multiply_add.instructions["mul.rn.f32"])
    assert.are.equal(1, strict.multiply_add.instructions["add.rn.f32"])
    assert.are.same({ "fma.rn.ftz.f32" }, loose.multiply_add.fused)
    assert.are.equal(1, strict.divide.instructions["div.rn.f32"])
    assert.are.same({ "div.full.ftz.f32" }, loose.divide.approximate)
    assert.are.equal(1, strict.root.instructions["sqrt.rn.f32"])
    assert.are.same({ "sqrt.approx.ftz.f32" }, loose.root.approximate)
    assert.are.same({ "kept", "flushed" }, { strict.divide.denormals, loose.divide.denormals })
    assert.are.same(
      { contraction = true, div_sqrt = true, denormals = true },
      rules_of(relaxed:audit().relaxations)
    )
  end)
end)

-- Each list mixes harmless, cancelled, relaxing and malformed options in several spellings.
-- stylua: ignore
local OPTIONS = {
  hip = {
    "-O1", "-O2", "-O3", "-Os", "-g", "-Wall", "-w", "-std=c++17", "-DN=1", "-D", "-I", "-I.", "-UN",
    "-ffp-contract=fast", "-ffp-contract=on", "-ffp-contract=fast-honor-pragmas",
    "-fgpu-flush-denormals-to-zero", "-fno-hip-fp32-correctly-rounded-divide-sqrt",
    "-munsafe-fp-atomics", "-fno-fast-math", "-fno-unsafe-math-optimizations", "-fno-math-errno",
    "-fno-trapping-math", "-fno-slp-vectorize", "-mcumode", "-fdenormal-fp-math=ieee",
    "-Ofast", "-ffast-math", "-ffp-model=fast", "-ffp-model=precise", "-ffinite-math-only",
    "-fno-signed-zeros", "-freciprocal-math", "-fapprox-func", "-fassociative-math",
    "-fno-honor-nans", "-fdenormal-fp-math=preserve-sign", "-cl-fast-relaxed-math",
    "-cl-single-precision-constant", "-Xclang -ffast-math", "-Wp,-ffast-math",
    "-D__AMDGCN_UNSAFE_FP_ATOMICS__", "-fgpu-approx-transcendentals",
  },
  cuda = {
    "-lineinfo", "--std=c++17", "-DN=1", "-D", "-I", "-I.", "-w", "--restrict", "--minimal",
    "--maxrregcount=32", "--extra-device-vectorization", "--dopt=on", "-Xptxas=-O1",
    "--fmad=false", "-ftz=false", "--prec-div=true", "--fmad", "true", "false", "--ftz", " --fmad=true",
    "-fmad=true", "--ftz=true", "-prec-div=false", "--prec-sqrt=false", "--use_fast_math",
    "-use_fast_math", "-Xnvvm=-fast-math", "-Xptxas=--fmad=true", "-D__USE_FAST_MATH__",
  },
}

for _, case in ipairs {
  { backend = "hip", id = "hip:gfx90a", builds = 6, relaxing = "-ffast-math" },
  { backend = "cuda", id = "cuda:sm_90", builds = 16, relaxing = "--use_fast_math" },
} do
  describe(("options that the guard accepts #%s"):format(case.backend), function()
    local chosen, program = {}, nil

    setup(function()
      for _, probe in ipairs(probes) do
        local fits = probe.code and (probe.backend or case.backend) == case.backend
        chosen[#chosen + 1] = fits and probe or nil
      end
      program = gpu.context(case.id):program(methods.machine_code.source(chosen))
    end)

    -- A list grows by every random option that leaves it accepted, so each build tries many.
    it("never relax the probes' code", function()
      math.randomseed(20261225)
      local pool, items = {}, {}
      for _, option in ipairs(OPTIONS[case.backend]) do
        local is_too_new = option == "--minimal" and not compilers.is_at_least("cuda", 12, 4)
        pool[#pool + 1] = not is_too_new and option or nil
      end
      for index = 1, case.builds do
        local policy = gpu.policy { on_conflict = index % 2 == 0 and "override" or "refuse" }
        local options = {}
        for _ = 1, 24 do
          local longer = table.move(options, 1, #options, 1, {})
          for _ = 1, math.random(2) do
            table.insert(longer, math.random(#longer + 1), pool[math.random(#pool)])
          end
          options = policy:check(case.backend, longer).ok and longer or options
        end
        items[index] = { program, options = options, policy = policy }
      end
      local builds, failures = gpu.build_all(items)
      local built = 0
      for index, item in ipairs(items) do
        local line = table.concat(item.options, " ")
        if builds[index] then
          built = built + 1
          assert.is_nil(select(2, next(methods.machine_code.check(builds[index], chosen))), line)
        else
          -- NVRTC refuses some repeated options.
          assert.are.equal("compile", failures[index].kind, line)
        end
      end
      assert.is_true(built >= case.builds / 2, "too few of the lists compiled")
    end)

    it("are told from one that does", function()
      local policy = gpu.policy { waive = "all", reason = "the control of a spec" }
      local build = program:build { options = case.relaxing, policy = policy }
      assert.is_not_nil(next(methods.machine_code.check(build, chosen)))
    end)
  end)
end
