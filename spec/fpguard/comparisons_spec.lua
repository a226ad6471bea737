-- Choices between floats, which compilers rewrite as if -0 were +0 and nothing were NaN.

local compilers = require "spec.support.compilers"
local gpu = require "gpulua"
local support = require "spec.support"

local NAN = 0 / 0
local WAIVED = support.waive("signed_zeros", "finite_math")

local HELPERS = [[
#include <gpulua.h>
#define LEAST(a, b) ((a) < (b) ? (a) : (b))
GPU_FUNCTION double lift(double a, double low) { return a < low ? low : a; }
]]

-- Each is statements that set `r` from `x`, an `x`, and the right `r`. `seen` lists the toolchains
-- that get it wrong once the rules are waived.
local CASES = {
  { "r = x < 0 ? x : 0;", -0.0, 0.0, seen = "NVRTC NVIDIA" },
  { "double d = x; r = d < 0 ? d : 0;", -0.0, 0.0, seen = "NVRTC NVIDIA" },
  { "r = LEAST(x, 0);", -0.0, 0.0, seen = "NVRTC NVIDIA" },
  { "int zero = 0; r = zero; if (zero > x) r = x;", -0.0, 0.0, seen = "NVRTC NVIDIA" },
  { "bool low = x < 0; r = low ? x : 0;", -0.0, 0.0, seen = "NVRTC NVIDIA" },
  { "r = isless(x, 0.0f) ? x : 0;", -0.0, 0.0, seen = "NVIDIA", only = "opencl" },
  { "r = x > -0.0f ? x : -0.0f;", 0.0, -0.0, seen = "NVRTC NVIDIA" },
  { "r = -0.0f < x ? -0.0f : x;", 0.0, 0.0, seen = "" },
  { "r = -0.0 < x ? -0.0 : x;", 0.0, 0.0, seen = "PoCL3" },
  { "r = x < 0 ? -0.0f : x;", 0.0, 0.0, seen = "PoCL3" },
  { "r = 1 / (0.0 < x ? 0.0 : x);", -0.0, -math.huge, seen = "NVRTC NVIDIA" },
  { "r = lift(x, 0);", -0.0, -0.0, seen = "" },
  { "r = x > 2 ? 2 : x; r = r < 2 ? r : 2;", NAN, 2, seen = "NVRTC NVIDIA PoCL3 PoCL7 Intel" },
  { "r = fabs(x) >= 0 ? 1 : 2;", NAN, 2, seen = "NVRTC NVIDIA" },
  { "r = fmax(fmin(x, 1.0f), 0.0f);", NAN, 1, seen = "NVRTC NVIDIA" },
}

local function kernel(name, statements)
  local body = "GPU_KERNEL void %s(GPU_GLOBAL float *io) { float x = io[0], r; %s io[0] = r; }\n"
  return body:format(name, statements)
end

local function result(ctx, build, name, x)
  local io <close> = ctx:buffer("f32", { x, x })
  build:kernel(name):launch({ global = 1 }, io)
  return io:read():bits(1)
end

local function bits(x)
  return gpu.array("f32", { x }):bits(1)
end

local function check_cases(id)
  local ctx <close> = gpu.context(id)
  local source, cases = HELPERS, {}
  for _, case in ipairs(CASES) do
    if (case.only or ctx.device.backend) == ctx.device.backend then
      cases[#cases + 1] = case
      source = source .. kernel("k" .. #cases, case[1])
    end
  end
  local program = ctx:program(source)
  local strict, control = program:build(), program:build { policy = WAIVED }
  assert.are.same({ "enforced", "enforced" }, { strict.fp.signed_zeros, strict.fp.finite_math })
  local toolchain = ctx.device.toolchain:gsub("^PoCL ", "PoCL"):match("^%w+")
  local unseen = {}
  for index, case in ipairs(cases) do
    assert.are.equal(bits(case[3]), result(ctx, strict, "k" .. index, case[2]), case[1])
    if
      case.seen:find(toolchain) and result(ctx, control, "k" .. index, case[2]) == bits(case[3])
    then
      unseen[#unseen + 1] = case[1]
    end
  end
  assert.are.same({}, unseen)
end

describe("a choice between floats", function()
  it("keeps -0 and NaN, and not once those rules are waived #opencl #long", function()
    check_cases(support.opencl)
  end)

  for _, backend in ipairs { "opencl", "cuda" } do
    it(("keeps them on NVIDIA's %s #gpu"):format(backend), function()
      if not support.gpu("cuda") then
        return pending("needs an NVIDIA GPU")
      end
      check_cases(support.gpu(backend))
    end)
  end

  local function has_minimum(compiler, source, policy, options)
    local build = compiler.context():program(source):build { policy = policy, options = options }
    assert.is_true(policy ~= nil or build.conformant, build.warnings[1])
    local code = build:disassemble()
    return (code:find("%smin%.f%d%d") or code:find("v_min_f%d%d")) ~= nil
  end

  local function assert_repaired(compiler, source, options)
    assert.are.same({ false, true }, {
      has_minimum(compiler, source, nil, options),
      has_minimum(compiler, source, WAIVED, options),
    })
  end

  for _, compiler in ipairs { compilers.cuda, compilers.hip } do
    for index = 1, 5 do
      it(("is no minimum in `%s` %s"):format(CASES[index][1], compiler.tag), function()
        assert_repaired(compiler, HELPERS .. kernel("k", CASES[index][1]))
      end)
    end

    for what, case in pairs {
      ["a macro for the operator"] = { "r = x LESS 0 ? x : 0;", "-DLESS=<" },
      ["a macro from an option"] = { "r = LOW(x);", "-DLOW(a)=(a < 0 ? a : 0)" },
      ["a type from an option"] = {
        "\n#ifndef REAL\n#define REAL int\n#endif\nREAL t = x; r = t < 0 ? t : 0;",
        "-DREAL=float",
      },
    } do
      it(("is no minimum with %s %s"):format(what, compiler.tag), function()
        assert_repaired(compiler, "#include <gpulua.h>\n" .. kernel("k", case[1]), { case[2] })
      end)
    end

    it("is no minimum in a template " .. compiler.tag, function()
      local least =
        "template <class T> __device__ T least(const T &a, const T &b) { return b<a ? b : a; }"
      assert_repaired(compiler, HELPERS .. least .. kernel("k", "r = least<float>(0, x);"))
    end)
  end

  it("is no minimum in the toolchain's own header #cuda", function()
    local call = kernel("k", "r = cuda::std::min(0.0f, x);")
    local header = compilers.is_at_least("cuda", 12, 8) and "__algorithm/min.h" or "array"
    assert_repaired(compilers.cuda, ("#include <cuda/std/%s>\n"):format(header) .. HELPERS .. call)
  end)

  it("is no minimum between halves #hip", function()
    local choice =
      "__half h = __float2half(x), zero = __float2half(0); r = __half2float(h < zero ? h : zero);"
    assert.is_false(has_minimum(compilers.hip, HELPERS .. kernel("k", choice)))
  end)
end)

describe("a product of halves that NVIDIA's OpenCL makes a choice of #gpu", function()
  it("leaves signed_zeros unverified, unless its zero is an argument", function()
    if not support.gpu("cuda") then
      return pending("needs an NVIDIA GPU")
    end
    local ctx <close> = gpu.context(support.gpu("opencl"))
    local function outcome(choice)
      local statements = ("half a = x, b = io[1]; r = (half)-3 * (a < 1 ? %s : (half)2);"):format(
        choice
      )
      local source = "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n" .. HELPERS
      local build = ctx:program(source .. kernel("k", statements)):build()
      return { build.fp.signed_zeros, result(ctx, build, "k", 0) }
    end
    assert.are.same({ "unverified", bits(0.0) }, outcome "(half)(a > b)")
    assert.are.same({ "enforced", bits(-0.0) }, outcome "(a > b ? (half)1 : b)")
  end)
end)

describe("a zero whose sign NVIDIA's compiler or assembler loses", function()
  -- The assembler would merge a plain negation or conversion with the fault, and so undo it.
  local HEADERS = "#include <cuda_bf16.h>\n"
    .. HELPERS
    .. [[
    GPU_FUNCTION float negated(float a, float *io) { return a * (io[1] - 1); }
    GPU_FUNCTION float widened(__half a) { return __int_as_float(__half_as_ushort(a) << 16); }
  ]]
  -- Statements that set `r` to -0 if `x` is 0, and the same as the warning advises.
  for faulty, advised in pairs {
    ["r = x > io[1] ? 1 : -0.0f;"] = "r = x > 1 ? 1 : -io[1];",
    ["r = negated(fabs(x > io[1] ? 2 : -0.0f), io);"] = "r = negated(fabs(x > 1 ? 2 : -io[1]), io);",
    ["__nv_bfloat16 a = x, b = io[1]; r = -(__nv_bfloat16)(int)(a > b);"] = "r = (__nv_bfloat16)(x > 1 ? -1 : -io[1]);",
    ["r = widened(-__habs((__half)(int)((__half)2.0f <= (__half)x)));"] = "r = (__half)(x >= 2 ? -1 : -io[1]);",
    ["r = 2; if (x == 0) r = io[1] != x; r *= -3;"] = "r = 2; if (x == 0) r = io[1] != x; r *= io[1] - 3;",
  } do
    local function build(ctx, statements)
      return ctx:program(HEADERS .. kernel("k", statements)):build()
    end

    it(("leaves signed_zeros unverified in `%s` #cuda"):format(faulty), function()
      local made = build(compilers.cuda.context(), faulty)
      assert.are.same({ "unverified", "enforced" }, { made.fp.signed_zeros, made.fp.finite_math })
      assert.matches("as an argument", made.warnings[1])
      assert.is_true(build(compilers.cuda.context(), advised).conformant)
    end)

    it(("is kept by the advice for `%s` #gpu"):format(faulty), function()
      if not support.gpu("cuda") then
        return pending("needs an NVIDIA GPU")
      end
      local ctx <close> = gpu.context(support.gpu("cuda"))
      assert.are.equal(bits(-0.0), result(ctx, build(ctx, advised), "k", 0))
      assert.are.equal(bits(0.0), result(ctx, build(ctx, faulty), "k", 0))
    end)
  end

  it("may stand for a NaN, which leaves finite_math unverified #cuda", function()
    local function build(statements)
      local source = "#include <gpulua.h>\n" .. kernel("k", statements)
      return compilers.cuda.context():program(source):build()
    end
    local made = build "r = 2; if (x == 0) r = io[1] != x; r *= (float)1e300;"
    assert.matches("selp%.f32[^\n]*0f7F800000, 0f00000000", made:disassemble())
    assert.are.same({ "enforced", "unverified" }, { made.fp.signed_zeros, made.fp.finite_math })
    for _, sound in ipairs {
      "r = 0; if (x == 0) r = io[1] != x ? -INFINITY : 0;",
      "r = 1; if (x == 0) r = io[1] != x ? -1.0f : 0.0f;",
      "r = x; if (x == 0) r = io[1] != x ? -3.0f : 0.0f;",
      "r = -3.0f * (io[1] != x);",
      "r = 1; if (x == 0) r = io[1] != x ? -0.0f : 0.0f;",
      "r = x == 0 && io[1] != 0 ? 0.f : -INFINITY;",
      "r = x != 0 || io[1] != 0 ? -1e9f : 0;",
      "r = x != 0 && io[1] != 0 ? -9.81f : 0;",
      "r = x == 1 ? 4.0f : x == 2 ? -2.0f : 0.0f;",
      "r = tgamma((double)x) + powf(-2, x);",
    } do
      assert.is_true(build(sound).conformant, sound)
    end
  end)

  it("is found in a product that is used further, flattened or computed #cuda", function()
    local truth = "r = 2; if (x > 5) r = io[1] != x; "
    for statements, rule in pairs {
      [truth .. "r *= -3; if (io[2] > 4) r *= io[3];"] = "signed_zeros",
      [truth .. "r *= -3; for (int k = 0; k < io[2]; k++) r *= io[k];"] = "signed_zeros",
      [truth .. "((double *)io)[2] = r * -3; r = x;"] = "signed_zeros",
      [truth .. "((int *)io)[2] = __float_as_int(r * -3); r = x;"] = "signed_zeros",
      [truth .. "r = signbit(r * -3);"] = "signed_zeros",
      [truth .. "r *= 1 / 0.0f;"] = "finite_math",
      [truth .. "r *= -3; io[2] = io[3] != 0 ? 0 : -2; io[3] = x != 0 ? -3 * x : 0;"] = "signed_zeros",
      [truth .. "r *= -1 / 0.0f; io[2] = io[3] != 0 ? -1 : 0;"] = "finite_math",
      ["r = 1; if (x > 5) r = io[1] != x; r *= -3;"] = "signed_zeros",
      ["r = (io[1] >= io[2] ? (float)(io[1] > io[2]) : 2) * -3;"] = "signed_zeros",
      ["r = 2; if (io[1] >= io[2]) r = io[1] != io[2]; r *= -3;"] = "signed_zeros",
      ["r = 0; if (x > 5) r = io[1] != x; r *= (float)1e300;"] = "finite_math",
    } do
      local source = "#include <gpulua.h>\n" .. kernel("k", statements)
      local program = compilers.cuda.context():program(source)
      local made = program:build()
      assert.matches("selp%.f32[^\n]*, 0f00000000,", made:disassemble())
      assert.are.equal("unverified", made.fp[rule], statements)
    end
  end)

  it("is suspected on NVIDIA's OpenCL in a quotient, but not in pow or sign #gpu", function()
    if not support.gpu("cuda") then
      return pending("needs an NVIDIA GPU")
    end
    local ctx <close> = gpu.context(support.gpu("opencl"))
    local function build(statements)
      return ctx:program(HELPERS .. kernel("k", statements)):build()
    end
    local truth = "r = 2; if (x == 0) r = io[1] != x; "
    local quotient = build(truth .. "r /= -4;")
    assert.are.equal(bits(0.0), result(ctx, quotient, "k", 0))
    assert.are.equal("unverified", quotient.fp.signed_zeros)
    for statements, expected in pairs {
      [truth .. "r *= -3;"] = -0.0,
      [truth .. "r *= -0.0f;"] = -0.0,
      [truth .. "r *= INFINITY; r = r != r;"] = 1,
      ["r = pow(x + 1, -1.5f) + pow(x + 1.0, (double)io[1]) + pow(2, x) + sign(x);"] = 3,
    } do
      local made = build(statements)
      assert.is_true(made.conformant, statements)
      assert.are.equal(bits(expected), result(ctx, made, "k", 0), statements)
    end
  end)

  it("is not suspected in common choices #cuda", function()
    local common =
      "r = fabs(x > 1 ? x : 0) + (x > 2 ? 1 : 0) + fabs(log1pf(x)) + tgammaf(x) + fmodf(x, 3);"
    assert.is_true(
      compilers.cuda.context():program(HELPERS .. kernel("k", common)):build().conformant
    )
  end)
end)

describe("a half on NVIDIA's OpenCL #gpu", function()
  it("reaches a function that is marked noinline", function()
    if not support.gpu("cuda") then
      return pending("needs an NVIDIA GPU")
    end
    local ctx <close> = gpu.context(support.gpu("opencl"))
    local program = ctx:program(HELPERS .. [[
      #pragma OPENCL EXTENSION cl_khr_fp16 : enable
      __attribute__((noinline)) half negated(half h) { return -h; }
    ]] .. kernel("k", "r = negated((half)x);"))
    local strict = program:build()
    assert.are.same({ bits(-3), true }, { result(ctx, strict, "k", 3), strict.conformant })
    assert.are_not.equal(
      bits(-3),
      result(ctx, program:build { policy = support.waive "precision" }, "k", 3)
    )
  end)
end)

for _, compiler in ipairs(compilers.all) do
  local function build(source, settings)
    return compiler.context():program(source):build(settings)
  end

  local function assert_enforced(made)
    assert.are.same(
      { "enforced", "enforced" },
      { made.fp.signed_zeros, made.fp.finite_math },
      made.warnings[#made.warnings]
    )
  end

  describe("the repair of comparisons " .. compiler.tag, function()
    it("leaves a rectifier, fmin, fmax and integers enforced", function()
      assert_enforced(build(compiler.kernel .. [[ {
        float a = x[0];
        for (int i = 1; i < 4; i++) x[i] = a > 0 ? a : 0;
        x[4] = fmin(a, 0.0f) + fmax(a, -0.0f);
      }]]))
    end)

    it("keeps constants constant, and pointers and the preprocessor working", function()
      assert_enforced(build([[
        #include <gpulua.h>
        #ifndef GPU_OPENCL
        #define __constant __constant__
        #endif
        #define MOST(a, b) ((a) > (b) ? (a) : (b))
        #define IS_NEW (UNDEFINED_VERSION >= 3)
        #define APPLY(a, op, b) ((a) op (b))
        #if IS_NEW
        #error the condition changed
        #endif
        enum { WIDTH = MOST(2, 3) };
        __constant float limit = MOST(1.0f, 2.0f);
      ]] .. compiler.kernel .. [[ {
        float kept[MOST(WIDTH, 4)] = {0};
        for (GPU_GLOBAL float *p = x; p < &x[WIDTH]; p++)
          kept[p - x] = MOST(*p, limit) + APPLY(*p, <, 0);
        if (x[5] != 0) x[0] < 0 ? x[1]++ : x[2]++;
        x[3] = kept[1] <
        #ifdef OTHER
          1
        #else
          0
        #endif
          ? kept[1] : 0;
      }]]))
    end)

    it("keeps the log of the source as it was written", function()
      local made = build(compiler.kernel .. " {\n x[0] = x[0] < 0 ? x[0] : 0; x[1] == 2;\n}")
      assert.matches("warning", made.log)
      assert.is_nil(made.log:find("GPULUA_ZERO"))
      local waived = build(
        compiler.kernel .. " {\n x[0] = x[0] < 0 ? x[0] : 0; x[1] == 2;\n}",
        { policy = WAIVED }
      )
      assert.are.equal(waived.log, made.log)
    end)

    for what, case in pairs {
      ["a macro that #if also uses"] = {
        "#define LEAST(a, b) ((a) < (b) ? (a) : (b))\n#if LEAST(1, 2)\n#endif\n",
        "x[0] = LEAST(x[0], 0);",
        "does not compile with gpulua's repair",
      },
      ["an argument that becomes a string"] = {
        "#define NAMED(e) (sizeof #e ? (e) : 1)\n",
        "x[0] = NAMED(x[0] < 0 ? x[0] : 0);",
        ":2: .* NAMED makes a string",
      },
    } do
      it("leaves both rules unverified for a choice in " .. what, function()
        local made = build(("%s%s { %s }"):format(case[1], compiler.kernel, case[2]))
        assert.are.same(
          { "unverified", "unverified" },
          { made.fp.signed_zeros, made.fp.finite_math }
        )
        assert.matches(case[3], made.warnings[#made.warnings])
      end)
    end

    it("takes vectors and C++ as they are", function()
      if compiler == compilers.opencl then
        return assert_enforced(build([[kernel void k(global float4 *x, global uchar4 *c) {
          x[0] = x[0] < 0 ? x[0] : 0;
          x[1] = select(x[2], x[3], 0.5f >= x[2]);
          c[0] = as_uchar4(c[1] > c[2].yzwx);
        }]]))
      end
      assert_enforced(build([[
        template <bool B, class T = int> struct when {};
        template <class T> struct when<true, T> { typedef T type; };
        template <class T> struct box {
          T value;
          unsigned flags : 3;
          __device__ bool operator<(const box &other) const { return value < other.value; }
        };
        #define APPLY(a, op, b) ((a) op (b))
        enum class size { small, large };
        template <int N> __device__ typename when<(N > 1) && N != 9, float>::type pick(box<box<float>> b) {
          return b.value.value<0 && b.value.value>-2 ? b.value.value : 0;
        }
        __device__ constexpr float most(float a, float b) { return a > b ? a : b; }
        static_assert(most(1, 2) > 1.5f, "constant");
      ]] .. compiler.kernel .. [[ {
        box<float> a{x[0], 1}, b{x[1], 2};
        size s = static_cast<size>(x[2] >= 1);
        auto below = [&](float limit) { return a.value < limit; };
        x[3] = pick<2>({a < b ? a : b, 0}) + (s < size::large) + below(0) + (a.flags > -1);
        x[4] = APPLY(a, <, b) + APPLY(x[0], <, 0) + APPLY(x, <, x + 1);
      }]]))
    end)
  end)
end

describe("a binary from before the repair", function()
  local repairs =
    assert(package.loadlib(support.build_dir .. "/fixtures/repairs.so", "luaopen_repairs"))()

  for source, doubted in pairs {
    ["void k(float *x, int n) { int i = get_global_id(0); if (i < n) x[i] *= 2; }"] = false,
    ["#define TILE (4 * 4)\nvoid k(uint *a) { for (size_t i = 0, n = 9; i < n * TILE && a[i] > 0x1f; i++); }"] = false,
    ["typedef long index; void k(index i) { if (blockIdx.x * blockDim.x >= i) return; }"] = false,
    ["#define LEAST(a, b) (a < b ? a : b)\nint k(int n) { return LEAST(n, 4); }"] = false,
    ["#define LEAST(a, b) (a < b ? a : b)\nint k(int n, float x) { LEAST(n, 4); LEAST(x, 0); }"] = true,
    ["float k(float x) { return x > 0 ? x : 0; }"] = false,
    ["float k(float x) { return fmax(fmin(x, 1), 0); } // x < 0"] = false,
    ["template <class T> void k(array<pair<T, int>> a) { static_cast<int>(1 >> 2); }"] = false,
    ["float k(float x) { return x > 0.0 ? x : 0.0; }"] = true,
    ["float k(int n) { float a, i; return i < n ? i : n; } void other(int i);"] = true,
    ["float k(float4 v, int x) { return v.x < 0 ? v.x : 0; }"] = true,
    ["float k(int i) { return i < 1e3 || i > .5; }"] = true,
    ["int a, b;\n#define LEAST(a, b) (a < b ? a : b)"] = true,
    ["#define REAL(n) float n\nint x; void k() { REAL(x) = 1; x < 0; }"] = true,
    ["#define NEW(T, n) T *n;\n#define REAL(n) NEW(float, n)\nint x; REAL(x) int y = *x < 0;"] = true,
    ["#define REAL(n) float v_##n\nint v_x; void k() { REAL(x); v_x < 0; }"] = true,
    ["#define JOIN(a, b) a##b\nint vx; void k() { float JOIN(v, x); vx < 0; }"] = true,
    ["#define REAL float x\nint x; void k(REAL) { x < 0; }"] = true,
    ["#define NAME x\nint x; void k(float NAME) { x < 0; }"] = true,
    ["#define TYPE(n) float##n\nint x; void k(TYPE(4) x) { x < 0; }"] = true,
    ["#define EACH(i, n) for (int i = 0; i != n; i++)\nvoid k(int n) { EACH(i, n) { i < 2; } }"] = false,
    ["#define AT(a, b) (a * b)\nvoid k(int i, int n) { AT(i, n); i < n; }"] = false,
    ["#define LESS <"] = true,
    ["void k(float x, float y) { f(x<y, x>y); }"] = true,
    ["int k(point p) { return p.x<0 && p.y>limit; }"] = true,
  } do
    it(("is %s: %s"):format(doubted and "doubted" or "trusted", source:gsub("\n", " ")), function()
      assert.are.equal(doubted, repairs.doubts(source, ""))
    end)
  end

  it("is trusted if its PTX compares no float with a constant", function()
    local source, ptx =
      "float k(float x, float y) { return x < y ? x : y; }", ".version 8.0 .entry k() { %s }"
    assert.is_false(repairs.doubts(source, ptx:format("setp.lt.f32 %p1, %f1, %f2;")))
    assert.is_true(repairs.doubts(source, ptx:format("min.f32 %f2, %f1, 0f00000000;")))
  end)

  it("is doubted if its PTX chooses between zero and a negative or infinite half", function()
    local ptx = ".version 8.0 .entry k() { selp.b16 %%h1, %s, 0x0000, %%p1; }"
    assert.is_true(repairs.doubts("", ptx:format "0xC200"))
    assert.is_true(repairs.doubts("", ptx:format "0x7C00"))
    assert.is_false(repairs.doubts("", ptx:format "0x4200"))
  end)

  it("is judged without harm whatever its text", function()
    local pieces = {}
    for piece in
      ("< > >> <= ( ) [ ] { } , ; ? : . * & # \\ \" ' a int 1 min isless template typedef"):gmatch(
        "%S+"
      )
    do
      pieces[#pieces + 1] = piece
    end
    table.move({ " ", "\n", "\n#define ", "\n#if ", "/*" }, 1, 5, #pieces + 1, pieces)
    math.randomseed(1)
    local doubted = 0
    for _ = 1, 5000 do
      local text = {}
      for index = 1, math.random(24) do
        text[index] = pieces[math.random(#pieces)]
      end
      doubted = doubted + (repairs.doubts(table.concat(text), "") and 1 or 0)
    end
    assert.is_true(doubted > 500 and doubted < 4500)
  end)
end)
