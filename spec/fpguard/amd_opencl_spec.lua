-- Code that comgr makes from OpenCL C for an AMD GPU. No AMD driver is needed: a layer hands that
-- code to gpulua in the place of another driver's.

local compilers = require "spec.support.compilers"
local support = require "spec.support"

local PRAGMAS = "#pragma OPENCL FP_CONTRACT OFF\n#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n"

local function source_of(statement)
  return PRAGMAS .. ("kernel void k(global half *h, global float *x) { %s; }"):format(statement)
end

-- The path of the code object.
local function compile(statement, arch)
  local path = support.directory() .. "/code"
  local result = support.execute(
    { support.build_dir .. "/fixtures/amd-opencl", arch, source_of(statement), path },
    { env = { TMPDIR = support.directory() } }
  )
  assert.are.equal(0, result.status, result.stderr)
  return path
end

-- The states of contraction, div_sqrt and precision, and the warnings.
local function verdict(binary, policy, body)
  local code = ([[
    local ctx = gpu.context { device = %q, cache = false, policy = %s }
    local fp = ctx:program("kernel void k(global float *x) { %s }"):build().fp
    print(fp.contraction, fp.div_sqrt == "unsupported" and "?" or fp.div_sqrt, fp.precision)
  ]]):format(support.opencl, policy or "{}", body or "")
  return support.script(code, {
    env = {
      OPENCL_LAYERS = support.build_dir .. "/fixtures/layer.so",
      FAULTS = "amd-gpu",
      FAULT_BINARY = binary or false,
    },
  })
end

describe("an OpenCL driver's code for an AMD GPU #hip #pocl", function()
  it("is unverified where it fuses a narrowing, unless that is waived", function()
    -- comgr 2.4 fuses only an explicit fma.
    local product = compilers.has_llvm_17() and "x[0] * x[1]" or "__builtin_fmaf(x[0], x[1], x[2])"
    for _, arch in ipairs { "gfx90a", compilers.has_llvm_17() and "gfx1100" or "gfx1030" } do
      local binary = compile(("h[0] = (half)(%s)"):format(product), arch)
      local states, warnings = verdict(binary)
      assert.are.equal("unverified\tenforced\tenforced", states)
      assert.matches("v_fma_mixlo_f16.*volatile", warnings)
      assert.are.same(
        { "waived\tenforced\tenforced", "" },
        { verdict(binary, '{ waive = { "contraction" }, reason = "the control" }') }
      )
    end
  end)

  it("is unverified where it divides f16 values", function()
    local states, warnings = verdict(compile("h[0] = h[1] / h[2]", "gfx1030"))
    assert.matches("\tunverified\tenforced$", states)
    assert.matches("divides f16 values", warnings)
  end)

  it("is enforced once the source follows the warnings' advice", function()
    local statements = [[
      volatile float product = x[0] * x[1], quotient = (float)h[2] / (float)h[3];
      h[0] = (half)product, h[1] = (half)quotient, h[4] *= h[5], x[2] /= x[3]
    ]]
    assert.are.same(
      { "enforced\tenforced\tenforced", "" },
      { verdict(compile(statements, "gfx1030")) }
    )
  end)

  it("is unverified if it is no code object", function()
    local states, warnings = verdict(nil)
    assert.are.equal("unverified\tunverified\tenforced", states)
    assert.matches("no AMD machine code that gpulua can read", warnings)
  end)

  it("is unverified if the source has __bf16", function()
    local states, warnings = verdict(compile("x[0] = 1", "gfx90a"), nil, "sizeof(__bf16);")
    assert.are.equal("enforced\tenforced\tunverified", states)
    assert.matches("__bf16", warnings)
  end)
end)
