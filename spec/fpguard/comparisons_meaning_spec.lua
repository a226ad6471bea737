-- The repair of comparisons keeps a program's meaning, and says so where it cannot repair.

local compilers = require "spec.support.compilers"
local support = require "spec.support"

local WAIVED = support.waive("signed_zeros", "finite_math")
local CHOICE = "x[9] = x[9] < 0 ? x[9] : 0;"
local SATURATION = "x[8] = fmaxf(fminf(x[8], 1.f), 0.f);"

local function build(compiler, before, statements, settings)
  local source = ("%s\n%s {\n%s\n}"):format(before, compiler.kernel, statements)
  return compiler.context():program(source):build(settings)
end

local function assert_enforced(made)
  assert.are.same(
    { "enforced", "enforced" },
    { made.fp.signed_zeros, made.fp.finite_math },
    made.warnings[#made.warnings]
  )
end

local function assert_warns(made, rule, pattern)
  assert.are.equal("unverified", made.fp[rule])
  assert.matches(pattern, table.concat(made.warnings, "\n"))
end

local function has_minimum(made)
  local code = made:disassemble()
  return (code:find("%smin%.f32") or code:find("v_min_f32")) ~= nil
end

-- A static_assert that the edit broke would leave the build unverified.
for _, compiler in ipairs { compilers.cuda, compilers.hip } do
  describe("the repair of comparisons in C++ " .. compiler.tag, function()
    it("selects the same overloads", function()
      assert_enforced(build(
        compiler,
        [[
        struct Q {};
        enum E { e = -1 };
        #define GIVES(left, right, n) \
          __device__ constexpr int operator<(left, right) { return n; }
        GIVES(short, Q, 1) GIVES(int, Q, 2) GIVES(bool, Q, 3) GIVES(float &, Q, 4)
        GIVES(float &&, Q, 5) GIVES(Q, char, 6) GIVES(Q, int, 7) GIVES(short, E, 8)
        template <int N> __device__ constexpr int operator<(int (&)[N], Q) { return 9; }
        struct Bits { unsigned wide : 3; unsigned char narrow : 3; };
        __device__ constexpr bool same() {
          short s = 0; bool b = false; float f = 0; int a[2] = {}; Q q{}; Bits bits{1, 1};
          return (s < q) == 1 && (b < q) == 3 && (f < q) == 4 && (f + 1 < q) == 5 &&
                 (q < 'c') == 6 && (s < e) == 8 && (a < q) == 9 && bits.wide > e && bits.narrow > e;
        }
        static_assert(same(), "");]],
        CHOICE,
        { options = { "-std=c++17" } }
      ))
    end)

    for what, case in pairs {
      ["a global name"] = { "constexpr float Z = 0;", "x[0] = x[0] < ::Z ? x[0] : ::Z;" },
      ["a directive"] = { "", "float a = x[0]; x[0] = a<0?a:\n#if 1\n0\n#endif\n;" },
      ["a binding"] = { "__device__ int a(int a);", "auto [a, b] = *(P *)x; x[0] = a < 0 ? a : 0;" },
      ["braces"] = {
        "using T = float;",
        "x[0] = x[0] < T{0} ? x[0] : T{0}; x[1] = T{0} + x[2] < 1;",
      },
      ["void pointers"] = { "", "void *a = x, *b = x + 1; x[0] = a < b;" .. CHOICE },
      ["a conversion"] = {
        "struct R { float v; __device__ operator float() const { return v; } };",
        "R r{x[0]}; x[0] = r < 0.f ? r.v : 0.f;",
      },
      ["a class that subtracts anything"] = {
        [[template <class S> __device__ P operator-(P p, S s) { return {p.a - s}; }
          __device__ bool operator<(P p, P q) { return p.a < q.a; }]],
        "P p{x[0]}, q{x[1]}; x[0] = p < q;" .. CHOICE,
      },
      ["spaces in a template"] = {
        "template <int A, int B> __device__ float f(float a) { return a < 0 ? a : A - B; }",
        "x[0] = f < 1, 1 > (x[0]);",
      },
    } do
      it("reaches a choice beside " .. what, function()
        local before, options = "struct P { float a, b; };\n" .. case[1], { "-std=c++17" }
        local made = build(compiler, before, case[2], { options = options })
        assert_enforced(made)
        local control = build(compiler, before, case[2], { options = options, policy = WAIVED })
        assert.are.same({ false, true }, { has_minimum(made), has_minimum(control) })
      end)
    end

    it("is not broken by the user's defines", function()
      local defines = { A = 1, B = 16, T = 2, zero = 0, value = 3, get = 4, is_float = 5 }
      assert_enforced(build(compiler, "", CHOICE, { defines = defines }))
    end)
  end)
end

describe("the repair of a saturation #cuda", function()
  local cuda = compilers.cuda

  it("leaves the program's own min alone", function()
    local own = [[
      namespace own {
        template <class T> __device__ constexpr const T &min(const T &a, const T &b) {
          return b < a ? b : a;
        }
        constexpr float low = 1, high = 2;
        constexpr unsigned char byte = 1;
        static_assert(&min(low, high) == &low && sizeof(min(byte, byte)) == 1, "");
      }]]
    assert_enforced(build(cuda, own, SATURATION))
  end)

  it("reaches a call after ::, after a cast, and beside overloads for vectors", function()
    local overload = "__device__ float2 fminf(float2 a, float2 b) { return a; }"
    local calls =
      "x[0] = ::fmaxf(::fminf(x[0], 1.f), 0.f); x[1] = fmaxf((float)fmin(x[1], 1.f), 0.f);"
    assert_enforced(build(cuda, overload, calls))
  end)

  it("finds in the PTX what it has missed", function()
    local alias = build(cuda, "#define LOW fminf", "x[0] = fmaxf(LOW(x[0], 1.f), 0.f);")
    assert_warns(alias, "finite_math", "gives 0 for NaN")
    local wrapper = "struct R { float v; __device__ operator float() const { return v; } };"
    local choice = "R r{x[0]}, zero{0}; x[0] = r < zero ? r.v : zero.v;"
    assert_warns(build(cuda, wrapper, choice), "signed_zeros", "made a minimum")
  end)
end)

for _, compiler in ipairs(compilers.all) do
  describe("the repair of comparisons in macros " .. compiler.tag, function()
    local STRINGS = "#define S(a) sizeof(#a)\n#define XS(a) S(a)\n"

    for what, case in pairs {
      ["an expansion"] = { "#define LOW x[0] < 0.5f", "x[0] = LOW; x[1] = XS(LOW);", "LOW also" },
      ["an alias"] = { "#define LEN S", "x[1] = LEN(x[0] < 1.f);", "LEN makes" },
      ["a callback"] = { "#define CALL(f, a) f(a)", "x[1] = CALL(S, x[0] < 1.f);", "CALL makes" },
      ["a statement"] = {
        "#define DO(s) x[1] = S(s); s",
        "DO(if (x[0] < 0) x[0] = 0);",
        "DO makes",
      },
      ["#if"] = {
        "#define NEGATIVE(v) ((v) < 0)\n#if NEGATIVE(1)\n#endif",
        "x[0] = NEGATIVE(x[0]) ? x[0] : 0;",
        "NEGATIVE is also used in #if",
      },
    } do
      it("warns of what it leaves alone for " .. what, function()
        assert_warns(
          build(compiler, STRINGS .. case[1], case[2] .. CHOICE),
          "signed_zeros",
          case[3]
        )
      end)
    end

    it("takes no operand of defined for a use in #if", function()
      local macro = "#if !defined(NEGATIVE)\n#define NEGATIVE(v) ((v) < 0)\n#endif"
      local made = build(compiler, macro, "x[0] = NEGATIVE(x[0]) ? x[0] : 0;")
      assert_enforced(made)
      assert.is_false(compiler ~= compilers.opencl and has_minimum(made))
    end)

    -- NVRTC has no such macro.
    if compiler ~= compilers.cuda then
      it("does not advance __COUNTER__", function()
        assert_enforced(
          build(
            compiler,
            "#define NEXT __COUNTER__\nenum { first = __COUNTER__ };",
            [[x[0] = x[0] < __COUNTER__; x[1] = x[1] < NEXT;
          typedef char same[__COUNTER__ == first + 3 ? 1 : -1];]] .. CHOICE
          )
        )
      end)
    end

    it("reads digraphs and compound literals", function()
      local literal = compiler == compilers.opencl and "x[2] = (vload2(0, x) < (float2){1, 1}).x;"
      local digraphs = "if (x<:0:> < 1) <% x<:1:> = 2; %>"
      assert_enforced(build(compiler, "", digraphs .. (literal or "")))
    end)

    -- With a copy of each operand, this would expand to millions of them.
    it("does not multiply the arguments of nested macros #long", function()
      local macros = [[
        #define MOST(a, b) ((a) > (b) ? (a) : (b))
        #define MOST3(a, b, c) MOST(MOST(a, b), c)]]
      local nest = ("MOST3("):rep(5) .. "x[0]" .. (", x[1], 1.f)"):rep(5)
      assert_enforced(build(compiler, macros, "x[0] = " .. nest .. ";"))
    end)
  end)
end
