-- The 16-bit floats in AMD's code. Nothing here runs on a GPU: an emulator runs the listing.

local compilers = require "spec.support.compilers"
local emulator = require "spec.support.amd_emulator"
local gpu = require "gpulua"
local support = require "spec.support"

local f16, bf16 = emulator.f16, emulator.bf16

-- All are in one program, so no repair may undo another.
local FUNCTIONS = [[
#define FUNCTION(name, Type, value)                                                  \
  extern "C" __device__ __attribute__((noinline)) float name(float x, float y, float z) { \
    Type a = x, b = y, c = z;                                                        \
    return value;                                                                    \
  }                                                                                  \
  __global__ void calls_##name(float *p) { p += threadIdx.x; *p = name(p[1], p[2], p[3]); }
FUNCTION(widened, __half, __float2half(__half2float(a) / __half2float(b)))
FUNCTION(quotient, __half, a / b)
FUNCTION(reciprocal, _Float16, 1 / a)
FUNCTION(root, __half, hsqrt(a))
FUNCTION(product, float, __float2half(a * b))
FUNCTION(fused, float, (_Float16)fmaf(a, b, c))
#ifdef BRAIN
FUNCTION(brain, BRAIN, a * b + c)
#endif
]]

-- stylua: ignore
local EXACT = {
  widened = function(a, b) return f16(a / b) end,
  quotient = function(a, b) return f16(a / b) end,
  reciprocal = function(a) return f16(1 / a) end,
  root = function(a) return f16(math.sqrt(a)) end,
  brain = function(a, b, c) return bf16(bf16(bf16(a) * bf16(b)) + bf16(c)) end,
}

-- Special values, quotients that lie halfway between two subnormals, the root that is closest to
-- halfway, and random values.
local function inputs()
  local all, special = {}, { 0.0, -0.0, 1, -3, 0x1p-24, 65504, math.huge, -math.huge, 0 / 0 }
  for _, a in ipairs(special) do
    for _, b in ipairs(special) do
      all[#all + 1] = { a, b, 1 }
    end
  end
  for odd = 3, 127, 2 do
    all[#all + 1] = { odd * 3 * 0x1p-24, 2 * odd, 0 }
  end
  all[#all + 1] = { 4 - 0x1p-9, 1, 0 }
  math.randomseed(16)
  local function random()
    return f16((1 + math.random()) * 2.0 ^ math.random(-20, 14))
  end
  for _ = 1, 200 do
    all[#all + 1] = { random(), -random(), random() }
  end
  return all
end

local function wrong_results(listing, name)
  local run, wrong = emulator.load(listing, name), 0
  for _, input in ipairs(inputs()) do
    local exact = EXACT[name](table.unpack(input, 1, 3))
    for skew = -1, 1 do
      local result = run(skew, table.unpack(input))
      local same = result == exact and 1 / result == 1 / exact
      wrong = wrong + ((same or result ~= result and exact ~= exact) and 0 or 1)
    end
  end
  return wrong
end

local function rules_of(findings, kernel)
  local rules = {}
  for _, finding in ipairs(findings) do
    rules[#rules + 1] = finding.kernel == kernel and finding.rule or nil
  end
  return rules
end

describe("AMD code #hip", function()
  local strict, relaxed = {}, {}

  setup(function()
    local all = { "gfx90a", "gfx1030", "gfx942", "gfx1100" }
    for _, arch in ipairs(compilers.has_llvm_17() and all or { all[1], all[2] }) do
      local program = gpu.context("hip:" .. arch):program {
        source = FUNCTIONS,
        defines = { BRAIN = compilers.is_at_least("hip", 6, 2) and "__bf16" or nil },
      }
      local waived = support.waive("contraction", "div_sqrt", "precision")
      for builds, build in pairs {
        [strict] = program:build(),
        [relaxed] = program:build { policy = waived, options = "-ffp-contract=off" },
      } do
        builds[arch] = { build = build, listing = build:disassemble() }
      end
    end
  end)

  it("keeps the rules with every fault in one program", function()
    local mixes_halves = compilers.is_at_least("hip", 6, 2)
    for arch, code in pairs(strict) do
      for rule, state in pairs(code.build.fp) do
        local expected = mixes_halves and rule == "precision" and "unverified" or "enforced"
        assert.are.equal(expected, state, arch .. " " .. rule)
      end
      assert.are.same({}, code.build:audit().violations)
    end
  end)

  for _, name in ipairs { "widened", "quotient", "reciprocal", "root" } do
    it(("rounds the f16 function %s correctly, unless div_sqrt is waived"):format(name), function()
      for arch, code in pairs(strict) do
        assert.are.equal(0, wrong_results(code.listing, name), arch)
        -- Version 5.2 takes a reciprocal in f32, and none is close enough to halfway to go wrong.
        if name ~= "reciprocal" or compilers.has_llvm_17() then
          assert.is_true(wrong_results(relaxed[arch].listing, name) > 0, arch)
        end
      end
    end)
  end

  it("rounds to f32 before f16, unless contraction is waived", function()
    -- The exact result is just over halfway between two f16 values, and the f32 one is halfway.
    local a, b = 1 + 0x1p-11 - 0x1p-23, 1 + 0x1p-23
    for arch, code in pairs(strict) do
      assert.are.equal(1, emulator.load(code.listing, "product")(0, a, b), arch)
      assert.are.equal(1, emulator.load(code.listing, "fused")(0, a, b, 0), arch)
      local control = compilers.has_llvm_17() and "product" or "fused"
      assert.are.equal(1 + 0x1p-10, emulator.load(relaxed[arch].listing, control)(0, a, b, 0), arch)
    end
  end)

  it("rounds each bf16 operation, where there are any, unless precision is waived", function()
    for arch, code in pairs(strict) do
      if compilers.is_at_least("hip", 6, 2) then
        assert.are.equal(0, wrong_results(code.listing, "brain"), arch)
        assert.is_true(wrong_results(relaxed[arch].listing, "brain") > 0, arch)
      end
    end
  end)

  it("has an audit that does not take v_div_fixup_f16 for a refinement", function()
    for arch, code in pairs(relaxed) do
      local rules = rules_of(code.build:audit().relaxations, "calls_widened")
      assert.are.equal("div_sqrt", rules[#rules], arch)
    end
  end)
end)

describe("the repair of AMD code #hip", function()
  local function build(source, options)
    local context = gpu.context(compilers.has_llvm_17() and "hip:gfx1100" or "hip:gfx1030")
    local result = context:program(source):build { options = options }
    return result, result:disassemble()
  end

  it("covers vectors, library functions and templates, with debug information", function()
    local result, listing = build(
      [[
      typedef _Float16 Halves __attribute__((ext_vector_type(13)));
      typedef float Floats __attribute__((ext_vector_type(13)));
      __global__ void wide(Halves *p, Floats *x) {
        p[0] = (_Float16)3 / p[1] + __builtin_convertvector(x[0] * x[1], Halves);
      }
      __global__ void pairs(__half2 *p) { p[0] = h2sqrt(p[1]) / h2log(p[2]) + h2exp10(p[3]); }
      __global__ void others(__half *p) { p[0] = hlog10(p[1]); p[2] = hrsqrt(p[3]); }
      __global__ void rest(_Float16 *p) { p[0] = __builtin_fmodf16(p[1], p[2]); }
      __global__ void single(float *p) { p[0] = sqrtf(p[1]); }
      template <class T> __global__ void ratio(T *p) { p[0] = p[1] / p[2]; }
    ]],
      "-g"
    )
    assert.is_true(result.conformant)
    assert.are.same({}, result:audit().violations)
    -- What needed no repair is as it was: the reciprocal root, and version 5's root in f64.
    assert.is_true(
      compilers.is_at_least("hip", 5, 7) ~= compilers.is_at_least("hip", 6, 2)
        or listing:find("v_rsq_f16") ~= nil
    )
    assert.is_true(compilers.is_at_least("hip", 6, 0) or listing:find("v_rsq_f64") ~= nil)
    assert.are.equal(1, result:audit("ratio<_Float16>").kernels[1].instructions.v_div_fixup_f32)
  end)

  it("rounds a root before it divides by it", function()
    local result, listing =
      build "__global__ void k(_Float16 *p) { p[0] = 1 / __builtin_sqrtf16(p[1]); }"
    assert.is_true(result.conformant)
    assert.does_not.match("v_rsq_f16", listing)
  end)

  it("keeps contraction beside a divide that may be rough", function()
    local source =
      "__global__ void k(__half *p, float *x) { p[0] = p[1] / p[2]; p[3] = x[0] * x[1]; }"
    local result =
      gpu.context("hip:gfx1030"):program(source):build { policy = support.waive "div_sqrt" }
    assert.are.equal("enforced", result.fp.contraction)
    assert.matches("v_div_fixup_f16", result:disassemble())
  end)

  it("leaves an estimate that the source asks for", function()
    local result, listing = build [[
      __global__ void k(_Float16 *p) { p[0] = __builtin_amdgcn_rcph(p[1]); p[2] = 1 / p[3]; }
    ]]
    assert.is_true(result.conformant)
    assert.are.same({ 1, 1 }, {
      select(2, listing:gsub("v_rcp_f16", "")),
      select(2, listing:gsub("v_div_fixup_f32", "")),
    })
  end)

  it("leaves precision unverified where a bf16 is truncated, or comes from an integer", function()
    local source = [[
      #if __clang_major__ < 17
      #define __bf16 _Float16
      #endif
      __global__ void k(__bf16 *p, int n) { *p = %s; }
    ]]
    -- LLVM 17 truncates every bf16.
    local truncates = compilers.has_llvm_17() and not compilers.is_at_least("hip", 6, 2)
    assert.are.equal(not truncates, build(source:format "(float)n").conformant)
    assert.are.equal(
      compilers.has_llvm_17() and "unverified" or "enforced",
      build(source:format "n").fp.precision
    )
  end)

  it("keeps what it mended when another fault stays", function()
    local output, warnings = support.script([[
      local build = gpu.context("hip:gfx1030"):program([=[
        __global__ void stays() { asm("v_div_fixup_f16 v0, v0, v0, v0"); }
        __global__ void narrow(_Float16 *p, float *x) { p[0] = (_Float16)(x[0] * x[1] * 1.1f); }
        __global__ void fused(_Float16 *p, float *x) { p[0] = (_Float16)fmaf(x[0], x[1], x[2]); }
      ]=]):build()
      print(build.fp.contraction, build.fp.div_sqrt, (build:disassemble():find("v_fma_mixlo")))
    ]])
    assert.are.equal("enforced\tunverified\tnil", output)
    assert.matches("divides f16 values.*could not remove.*divide in f32", warnings)
  end)
end)
