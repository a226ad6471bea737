local gpu = require "gpulua"
local support = require "spec.support"
require "gpulua.busted"

-- Asserts that the assertion fails on these arguments, with each fragment in its message.
local function fails(assertion, arguments, ...)
  local ok, failure = pcall(assertion, table.unpack(arguments))
  assert.is_false(ok, "the assertion held")
  local message = type(failure) == "table" and failure.message or failure
  assert.matches("Expected ", message, 1, true)
  for _, fragment in ipairs { ... } do
    assert.matches(fragment, message, 1, true)
  end
end

describe("the assertions on options", function()
  it("tell accepted, overridden and refused apart", function()
    local options = { accepted = "-O3", overridden = "-ffp-contract=fast", refused = "-Ofast" }
    for verdict, option in pairs(options) do
      for claim in pairs(options) do
        assert.are.equal(verdict == claim, (pcall(assert["options_" .. claim], "hip", option)))
        assert.are.equal(
          verdict ~= claim,
          (pcall(assert.is_not["options_" .. claim], "hip", option))
        )
      end
    end
  end)

  it("take a rule and a policy", function()
    assert.options_refused("opencl", { "-cl-fast-relaxed-math" }, "finite_math")
    assert.options_refused("hip", "-ffp-contract=on", { warnings = "error" })
    assert.options_refused("hip", "-ffp-contract=on", "contraction", { warnings = "error" })
    assert.options_accepted("opencl", "-cl-mad-enable", support.waive "contraction")
    assert.options_overridden("cuda", { cuda = "--ftz=true" }, { on_conflict = "override" })
  end)

  it("show the evidence", function()
    fails(
      assert.options_accepted,
      { "opencl", { "-w", "-cl-mad-enable" } },
      "[-w -cl-mad-enable] to be accepted",
      "breaks the rule contraction"
    )
    fails(assert.options_refused, { "cuda", "-G" }, "effective options: -G --fmad=false")
    fails(
      assert.options_refused,
      { "cuda", "--ftz=true", "precision" },
      "under the rule precision",
      "the rule denormals"
    )
    fails(
      assert.is_not.options_overridden,
      { "hip", "-munsafe-fp-atomics" },
      "not to be overridden",
      "the rule atomics"
    )
  end)

  it("do not take a malformed option or a misspelt rule for a verdict", function()
    support.raises("usage", function()
      assert.options_refused("opencl", "-I")
    end, "needs a value")
    support.raises("usage", function()
      assert.is_not.options_refused("opencl", "-cl-denorms-are-zero", "denormal")
    end, "denormal")
    support.raises("usage", function()
      assert.options_accepted("opencl", nil)
    end, "the options")
  end)
end)

describe("the assertions on data", function()
  local ones = gpu.array("f32", { 1, 1, 0 })
  local off = gpu.from_bits("f32", { 0x3f800001, 0x3f800003, 0x80000000 })

  it("compare bits, with the worst element as evidence", function()
    assert.bit_equal(ones, gpu.array("f32", ones))
    assert.bit_equal({ 1, 1, 0 }, ones)
    fails(
      assert.bit_equal,
      { ones, off },
      "3 of 3 elements differ",
      "element 2, by 3 ULP",
      "expected: 1 (0x3f800000)",
      "(0x3f800003)",
      "zero sign changes: 1"
    )
    fails(assert.bit_equal, { { -1 }, gpu.array("i8", { 2 }) }, "expected: -1 (0xff)")
  end)

  it("take any NaN for another, unless told not to", function()
    local a, b = gpu.from_bits("f32", { 0x7fc00000 }), gpu.from_bits("f32", { 0x7fc00001 })
    assert.bit_equal(a, b)
    assert.is_not.bit_equal(a, b, { nan = "bits" })
  end)

  it("allow an error of n ULP, but no NaN", function()
    assert.within_ulp(ones, off, 3)
    fails(assert.within_ulp, { ones, off, 2 }, "within 2 ULP", "by 3 ULP")
    fails(assert.within_ulp, { ones, gpu.array("f32", { 1, 0 / 0, 0 }), 1e9 }, "nan changes: 1")
  end)

  it("allow an absolute and a relative error, and show the first element past them", function()
    local actual = gpu.array("f32", { 2 ^ -30, 101, 2 })
    assert.within_tolerance({ 0, 100, 2 }, actual, { absolute = 1e-6, relative = 0.01 })
    fails(
      assert.within_tolerance,
      { { 0, 100, 2 }, actual, { absolute = 1e-6 } },
      "be within 1e-06 absolute",
      "1 out of tolerance; the first is element 2",
      "largest errors are 1 absolute and inf relative"
    )
    support.raises("usage", function()
      assert.within_tolerance(actual, actual, {})
    end, "needs a bound")
  end)
end)

describe("the assertions on builds", function()
  it("name each rule that is not enforced", function()
    local program =
      gpu.context(support.opencl):program "__kernel void k(__global float *x) { x[0] *= x[1]; }"
    assert.conformant(program:build())
    fails(
      assert.conformant,
      { program:build { policy = support.waive "denormals" } },
      "denormals is waived"
    )
  end)

  for tag, case in pairs { hip = { "hip:gfx90a", "v_fma" }, cuda = { "cuda:sm_90", "fma.rn" } } do
    it("find an instruction, but not a kernel of that name #" .. tag, function()
      local program = gpu.context(case[1]):program [[
        extern "C" __global__ void no_fma(float *x) { x[0] = x[0] * x[1] + x[2]; }]]
      assert.instruction_absent(program:build(), "fma")
      fails(
        assert.instruction_absent,
        { program:build { policy = support.waive "contraction" }, "FMA" },
        "1 of ",
        case[2]
      )
    end)
  end

  it("do not call an instruction absent where there is no machine code to read #pocl", function()
    local program =
      gpu.context(support.opencl):program "__kernel void k(__global float *x) { x[0] *= x[1]; }"
    support.raises("unavailable", function()
      assert.instruction_absent(program:build(), "fma")
    end)
  end)
end)

describe("a stock busted #tools #slow", function()
  it("loads the assertions on their own, in each spec file", function()
    local spec = [[
      require "gpulua.busted"
      it("holds", function() assert.options_refused("hip", "-Ofast") end)
      it("fails", function() assert.options_accepted("hip", "-Ofast") end)]]
    local directory = support.directory { ["spec/a_spec.lua"] = spec, ["spec/b_spec.lua"] = spec }
    local result = support.execute(
      { "sh", "-c", 'exec lua5.4 "$(command -v busted)"' },
      { cwd = directory, env = { LUA_CPATH = support.build_dir .. "/?.so;;" } }
    )
    assert.matches("2 successes / 2 failures / 0 errors", result.stdout, 1, true)
    assert.matches("a_spec.lua:3: Expected the hip options [-Ofast]", result.stdout, 1, true)
  end)
end)
