local core = require "gpulua.core"
local gpu = require "gpulua"
local support = require "spec.support"

-- Each probe has inputs of its own, so that no compiler can share work between two of them.
local SOURCE = [[
float narrow(float x, __global half *scratch) {
  vstore_half(x, 0, scratch);
  return vload_half(0, scratch);
}

__kernel void probe(__global const float *in, __global float *out, __global half *scratch) {
  out[0] = in[0] * in[1] + in[2];
  out[1] = (in[3] + in[4]) - in[3];
  out[2] = in[5] / 3.0f;
  out[3] = in[6] + 0.0f;
  out[4] = in[7] != in[7];
  out[5] = in[8] * in[9];
  out[6] = in[10] * 0.1;
  out[7] = narrow(narrow(in[11] * 1.1f, scratch) + 1000, scratch);
  out[8] = fma(in[12], in[13], in[14]);
}
]]

-- stylua: ignore
local INPUTS = {
  0x3f800800, 0x3f800800, 0xbf801000,
  0x4cbebc20, 0x3f800000,
  0x40a00000,
  0x80000000,
  0x7fc00000,
  0x00800000, 0x3f000000,
  0x41100000,
  0x40b5e000,
  0x3f800800, 0x3f800800, 0xbf801000,
}

local PROBES = {
  { "a*b+c rounds twice", strict = 0, relaxed = 0x33800000, waive = { "contraction" } },
  {
    "(a+b)-a keeps its order",
    strict = 0,
    relaxed = 0x3f800000,
    option = "-cl-unsafe-math-optimizations",
  },
  {
    "x/3 stays a division",
    strict = 0x3fd55555,
    relaxed = 0x3fd55556,
    option = "-cl-unsafe-math-optimizations",
  },
  { "-0 + 0 is +0", strict = 0, relaxed = 0x80000000, option = "-cl-no-signed-zeros" },
  { "NaN differs from itself", strict = 0x3f800000, relaxed = 0, option = "-cl-finite-math-only" },
  {
    "a subnormal product is kept",
    strict = 0x00400000,
    relaxed = 0,
    option = "-cl-denorms-are-zero",
    -- NVIDIA's compiler flushes only in the products that it is free to contract.
    waive = { "denormals", "contraction" },
  },
  {
    "0.1 is a double",
    strict = 0x3f666666,
    relaxed = 0x3f666667,
    option = "-cl-single-precision-constant",
  },
}

-- Whether each toolchain makes use of each probe's relaxation. Where it does not, the control
-- cannot tell, and must give the strict result. Where that is not known, it may give either.
local EXPLOITS = {
  PoCL = { true, true, true, true, true, true, true },
  Intel = { true, true, true, true, false, true, true },
  Oclgrind = { true, false, false, false, false, false, false },
  NVIDIA = { [1] = true, [6] = true },
}

describe("on OpenCL #opencl", function()
  local context, runtime, program, strict

  local function run(settings)
    local out = context:buffer("f32", 9)
    local inputs = context:buffer("f32", gpu.from_bits("f32", INPUTS))
    program
      :build(settings)
      :kernel("probe")
      :launch({ global = 1 }, inputs, out, context:buffer("f16", 1))
    return out:read()
  end

  local function assert_bits(expected, array, index)
    assert.are.equal(("%08x"):format(expected), ("%08x"):format(array:bits(index)))
  end

  setup(function()
    context = gpu.context(support.opencl)
    runtime = context.devices[1].toolchain:match("%a+")
    program = context:program(SOURCE)
    strict = run()
  end)

  for index, probe in ipairs(PROBES) do
    it(probe[1] .. ", and not once that is waived", function()
      assert_bits(probe.strict, strict, index)
      local rules = probe.waive or core.rules_relaxed_by("opencl", probe.option)
      local control = run { options = probe.option, policy = support.waive(table.unpack(rules)) }
      local exploits = (EXPLOITS[runtime] or {})[index]
      if exploits == nil then
        exploits = control:bits(index) ~= probe.strict
      end
      assert_bits(exploits and probe.relaxed or probe.strict, control, index)
    end)
  end

  it("an explicit fma rounds once", function()
    assert_bits(0x33800000, strict, 9)
  end)

  it("a product rounds to f32 before it narrows to f16", function()
    assert.are.equal(1006, strict[8])
    -- No OpenCL compiler at hand fuses this, so the control rounds once on the host.
    local product = gpu.f16(5.68359375 * gpu.f32(1.1).value).value
    assert.are.equal(1006.5, gpu.f16(product + 1000).value)
  end)

  it("a waiver leaves the other rules in force", function()
    local control = run { options = "-cl-finite-math-only", policy = support.waive "finite_math" }
    for index, probe in ipairs(PROBES) do
      if probe.option ~= "-cl-finite-math-only" then
        assert_bits(probe.strict, control, index)
      end
    end
  end)

  it("an overridden option changes nothing, and warns", function()
    local settings = { options = "-cl-fast-relaxed-math", policy = { on_conflict = "override" } }
    assert.are.equal(strict:bytes(), run(settings):bytes())
    assert.matches(
      "-cl-fast-relaxed-math is overridden",
      program:build(settings).warnings[1],
      1,
      true
    )
  end)

  it("a warm cache hides no violation", function()
    local option = "-cl-unsafe-math-optimizations"
    local waived = {
      options = option,
      policy = support.waive(table.unpack(core.rules_relaxed_by("opencl", option))),
    }
    program:build(waived)
    assert.are.equal("memory", program:build(waived).cache)
    assert.are.equal("memory", program:build().cache)
    local err = support.raises("fp_policy", function()
      program:build { options = option }
    end, option, "reassociation")
    assert.are.equal(option, err.option)
    assert.are.equal("reassociation", err.rule)
  end)

  it("div_sqrt is enforced where the device can keep it, and otherwise warns", function()
    local build = program:build()
    local options = table.concat(build.options, " ")
    local required = options:find("-cl-fp32-correctly-rounded-divide-sqrt", 1, true) ~= nil
    if runtime == "Intel" or runtime == "Oclgrind" then
      assert.are.same(
        { "unsupported", false, false },
        { build.fp.div_sqrt, build.conformant, required }
      )
      assert.matches("div_sqrt is unsupported", build.warnings[1])
      local err = support.raises("fp_policy", function()
        program:build { policy = { warnings = "error" } }
      end, "unsupported")
      assert.are.equal("div_sqrt", err.rule)
    else
      assert.are.same({ "enforced", true, true }, { build.fp.div_sqrt, build.conformant, required })
      assert.are.same({}, build.warnings)
    end
  end)

  it("defines and paths in options reach the source as text", function()
    local directory =
      support.directory { ["a 'b'/h.h"] = "#define H 4", ["first.h"] = "#define F 5" }
    local source = [[
      #include "h.h"
      #ifdef GONE
      #error
      #endif
      __kernel void k(__global int4 *x) { *x = (int4)(sizeof(S), ONE, TWICE(H), F); }]]
    local options = {
      '-DS="a -cl-mad-enable"',
      "-D ONE -DGONE -UGONE",
      "-DTWICE(x)=(x + x)",
      "-I",
      directory .. "/a 'b'",
      "-include",
      directory .. "/first.h",
    }
    local x = context:buffer("i32", 4)
    context:program(source):build({ options = options }):kernel("k"):launch({ global = 1 }, x)
    assert.are.same({ 17, 1, 8, 5 }, x:read():totable())
  end)
end)

describe("divide and square root on a million random inputs", function()
  local COUNT = 1000000
  local source = [[
    __kernel void k(__global const float *a, __global const float *b, __global float *quotient,
                    __global float *root) {
      size_t i = get_global_id(0);
      quotient[i] = a[i] / b[i];
      root[i] = sqrt(fabs(a[i]));
    }]]

  -- Gives the mismatches of divide and of square root under each policy. An f64 has more than twice
  -- the bits of an f32, so the host's result, rounded again, is the correctly rounded one.
  local function mismatches(device, ...)
    local a, b = gpu.array("f32", COUNT):random_bits(1), gpu.array("f32", COUNT):random_bits(2)
    local quotients, roots = gpu.array("f32", COUNT), gpu.array("f32", COUNT)
    for i = 1, COUNT do
      quotients[i], roots[i] = a[i] / b[i], math.sqrt(math.abs(a[i]))
    end
    local context, counts = gpu.context(device), {}
    for _, policy in ipairs { ... } do
      local quotient, root = context:buffer("f32", COUNT), context:buffer("f32", COUNT)
      local kernel = context:program(source):build({ policy = policy }):kernel("k")
      kernel:launch(
        { global = COUNT },
        context:buffer("f32", a),
        context:buffer("f32", b),
        quotient,
        root
      )
      table.insert(counts, {
        gpu.compare(quotient:read(), quotients).mismatches,
        gpu.compare(root:read(), roots).mismatches,
      })
    end
    return table.unpack(counts)
  end

  -- CPUs are exact with or without the rule, so only the next spec has a control.
  it("equal the host's on a CPU #pocl #slow", function()
    assert.are.same({ 0, 0 }, mismatches(support.opencl, gpu.policy()))
  end)

  it("equal the host's on a GPU, and differ once div_sqrt is waived #gpu", function()
    local device = support.gpu("opencl")
    if not device then
      return pending("needs an OpenCL GPU")
    end
    local exact, waived = mismatches(device, gpu.policy(), support.waive "div_sqrt")
    assert.are.same({ 0, 0 }, exact)
    assert.is_true(waived[1] > 0, "no quotient differs")
    assert.is_true(waived[2] > 0, "no root differs")
  end)
end)

describe("in OpenCL C 1.1 #pocl", function()
  local function tenth_of_nine(before, policy)
    local context = gpu.context(support.opencl)
    local build = context
      :program(before .. "kernel void k(global float *x) { x[0] *= 0.1; }")
      :build { options = "-cl-std=CL1.1", policy = policy }
    local x = context:buffer("f32", { 9 })
    build:kernel("k"):launch({ global = 1 }, x)
    return { build.fp.precision, x:read():bits(1) }
  end

  it("0.1 is a double, unless the source disables doubles", function()
    assert.are.same({ "enforced", 0x3f666666 }, tenth_of_nine "")
    assert.are.same({ "waived", 0x3f666667 }, tenth_of_nine("", support.waive "precision"))
    local disable = "#pragma OPENCL EXTENSION cl_khr_fp64 : disable\n"
    assert.are.same({ "unverified", 0x3f666667 }, tenth_of_nine(disable))
  end)
end)

describe("the sum in a plain loop #opencl", function()
  it("keeps its order, which Intel's runtime would not", function()
    local context = gpu.context(support.opencl)
    local program = context:program(support.unique() .. [[
      kernel void k(global float *x, int n) {
        float sum = 0;
        for (int i = 0; i < n; i++) sum += x[i];
        x[0] = sum;
      }]])
    local function sum(policy)
      local terms = gpu.array("f32", 1024):fill(1)
      terms[1] = 2.0 ^ 24
      local buffer = context:buffer("f32", terms)
      program:build({ policy = policy }):kernel("k"):launch({ global = 1 }, buffer, #terms)
      return buffer:read()[1]
    end
    -- The control comes first, so that a worker which served it would be seen to serve the other.
    if context.device.toolchain:find "^Intel" and context.device.type == "cpu" then
      assert.is_true(sum(support.waive "reassociation") > 2.0 ^ 24)
    end
    assert.are.equal(2.0 ^ 24, sum())
  end)
end)
