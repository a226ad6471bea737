local gpu = require "gpulua"
local support = require "spec.support"
local with_variable = require("spec.support.policy").with_variable

local function check(policy, backend, name, value)
  return with_variable(name, value, function()
    return gpu.policy(policy):check(backend)
  end)
end

describe("a driver's environment variable", function()
  for _, case in ipairs {
    { "opencl", "POCL_EXTRA_BUILD_FLAGS", "-w -cl-mad-enable", "contraction" },
    { "opencl", "POCL_EXTRA_BUILD_FLAGS", "-w\t-cl-denorms-are-zero\n", "denormals" },
    { "opencl", "POCL_EXTRA_BUILD_FLAGS", "-DA=x-cl-no-signed-zeros", "signed_zeros" },
    { "opencl", "OCLGRIND_BUILD_OPTIONS", "-cl-finite-math-only", "finite_math" },
    { "opencl", "OPENCL_PROGRAM_COMPILE_OPTIONS", '-DA="1 -cl-mad-enable"', "contraction" },
    { "opencl", "CL_CONFIG_USE_FAST_RELAXED_MATH", "True", "reassociation" },
    { "opencl", "CL_CONFIG_LLVM_OPTIONS", "-O1", "known_options" },
    { "opencl", "AMD_OCL_BUILD_OPTIONS_APPEND", "-cl-mad-enable", "contraction" },
    { "opencl", "AMD_GPU_FORCE_SINGLE_FP_DENORM", "0", "denormals" },
    { "opencl", "IGC_ExtraOCLOptions", "-cl-fast-relaxed-math", "reassociation" },
    { "opencl", "IGC_ExtraOCLInternalOptions", "-cl-intel-anything", "known_options" },
    { "opencl", "IGC_UseMathWithLUT", "1", "known_options" },
    { "opencl", "InjectApiBuildOptions", "-cl-mad-enable", "contraction" },
    { "opencl", "NEO_OCL_InjectInternalBuildOptions", "-cl-intel-anything", "known_options" },
    { "opencl", "POCL_VECTORIZER_FORCE_VECTOR_WIDTH", "8", "reassociation" },
    { "opencl", "POCL_PLATFORM_NAME_OVERRIDE", "Other", "known_options" },
    { "opencl", "RADEON_REPLACE_SHADERS", "1:/a.bin", "known_options" },
    { "opencl", "CLVK_CLSPV_NATIVE_BUILTINS", "sqrt", "known_options" },
    { "hip", "HIPRTC_COMPILE_OPTIONS_APPEND", "-ffast-math", "reassociation" },
    -- These come after the required options, so nothing cancels them.
    { "hip", "HIPRTC_COMPILE_OPTIONS_APPEND", "-ffp-contract=fast", "contraction" },
    { "hip", "HIPRTC_COMPILE_OPTIONS_APPEND", "--offload-arch=gfx906", "known_options" },
    -- Its pragmas would go unseen.
    { "hip", "HIPRTC_COMPILE_OPTIONS_APPEND", "-include /a.h", "known_options" },
    { "hip", "HIPRTC_LINK_OPTIONS_APPEND", "-mllvm -x", "known_options" },
    { "cuda", "NVRTC_APPEND_FLAGS", "--fmad true", "contraction" },
  } do
    local backend, name, value, rule = table.unpack(case)
    it(("%s=%q is refused, also under override"):format(name, value:gsub("%s", " ")), function()
      for _, policy in ipairs { {}, { on_conflict = "override" } } do
        local verdict = check(policy, backend, name, value)
        assert.are.equal(1, #verdict.violations)
        assert.are.equal(rule, verdict.violations[1].rule)
        assert.matches(name, verdict.violations[1].message, 1, true)
      end
      local rules = check(nil, backend, name, value).violations[1].rules
      assert.is_true(check(support.waive(table.unpack(rules)), backend, name, value).ok)
    end)
  end

  it("passes when it is harmless, off or another back end's", function()
    assert.is_true(check(nil, "opencl", "POCL_EXTRA_BUILD_FLAGS", "-g -DA=1 -I /x").ok)
    assert.is_true(check(nil, "opencl", "CL_CONFIG_LLVM_OPTIONS", "").ok)
    assert.is_true(check(nil, "opencl", "CL_CONFIG_USE_FAST_RELAXED_MATH", "False").ok)
    assert.is_true(check(nil, "opencl", "AMD_GPU_FORCE_SINGLE_FP_DENORM", "1").ok)
    assert.is_true(check(nil, "opencl", "IGC_ShaderDumpEnable", "1").ok)
    assert.is_true(check(nil, "opencl", "IGC_ExtraOCLOptions", "-cl-intel-256-GRF-per-thread").ok)
    assert.is_true(check(nil, "cuda", "POCL_EXTRA_BUILD_FLAGS", "-cl-mad-enable").ok)
  end)

  it("is refused with a dangling option, which would crash the driver", function()
    local violation = check(nil, "opencl", "POCL_EXTRA_BUILD_FLAGS", "-w -I").violations[1]
    assert.are.equal("usage", violation.kind)
    assert.matches("POCL_EXTRA_BUILD_FLAGS, option -I needs a value", violation.message, 1, true)
  end)
end)

describe("on PoCL #pocl", function()
  local build = ([[
    local context = gpu.context { device = %q, policy = POLICY }
    local program = context:program "__kernel void k(__global float *x) { x[0] *= x[1]; }"
    local ok, build = pcall(program.build, program)
  ]]):format(support.opencl)

  it("the variable that is refused would change a result", function()
    local env = { POCL_EXTRA_BUILD_FLAGS = "-cl-finite-math-only" }
    local code = build:gsub("x%[0%] %*= x%[1%]", "x[0] = x[0] != x[0]")
      .. [[
      if not ok then return print(build.rule) end
      local x = context:buffer("f32", { 0 / 0 })
      build:kernel("k"):launch({ global = 1 }, x)
      print(x:read()[1])]]
    assert.are.equal("finite_math", support.script(code, { env = env }))
    local waiver = 'POLICY = { waive = { "finite_math" }, reason = "a control" } '
    assert.are.equal("0.0", support.script(waiver .. code, { env = env }))
  end)

  it("a forced vector width is refused, and from version 7 would reorder a sum #opencl", function()
    local env = { POCL_VECTORIZER_FORCE_VECTOR_WIDTH = "8" }
    local sum = "float s = 0; int n = x[1]; for (int i = 0; i < n; i++) s += x[i + 2]; x[0] = s"
    local code = build:gsub("x%[0%] %*= x%[1%]", sum)
      .. [[
      if not ok then return print(build.rule) end
      local values = { 0, 256, 1e8 }
      for index = 4, 258 do values[index] = 1 end
      local x = context:buffer("f32", values)
      build:kernel("k"):launch({ global = 1 }, x)
      print(x:read()[1] ~= 1e8)]]
    assert.are.equal("reassociation", support.script(code, { env = env }))
    local waiver = 'POLICY = { waive = { "reassociation" }, reason = "a control" } '
    local version = gpu.context(support.opencl).device.toolchain:match "%d+"
    assert.are.equal(
      tostring(tonumber(version) >= 7),
      support.script(waiver .. code, { env = env })
    )
  end)

  it("a variable is in the key only if it can change this compiler's output", function()
    local function key(env)
      return support.script(build .. "assert(ok, build) print(build.key)", { env = env })
    end
    local plain = key {}
    assert.are_not.equal(plain, key { POCL_WORK_GROUP_METHOD = "loops" })
    assert.are.equal(
      plain,
      key { POCL_MAX_PTHREAD_COUNT = "1", CL_CONFIG_USE_FAST_RELAXED_MATH = "1", CPATH = "/x" }
    )
  end)
end)

describe("on hiprtc #hip", function()
  it("CPATH and CPLUS_INCLUDE_PATH are searched in that order, after the options", function()
    local directory = support.directory {
      ["option/a.h"] = "#define A 1",
      ["cpath/a.h"] = "#error hidden",
      ["cpath/b.h"] = "#define B 2",
      ["cplus/b.h"] = "#error hidden",
      ["cplus/c.h"] = "#define C 3",
    }
    local code = [[
      local source = '#include <a.h>\n#include <b.h>\n#include <c.h>\n'
        .. 'extern "C" __global__ void k(int *x) { *x = A + B + C; }'
      print(gpu.context("hip:gfx90a"):program(source):build { options = "-Ioption" }.conformant)]]
    local env = { CPATH = "absent:cpath", CPLUS_INCLUDE_PATH = directory .. "/cplus" }
    assert.are.equal("true", support.script(code, { cwd = directory, env = env }))
  end)
end)

describe("a trusted option that names a file #hip", function()
  it("is built uncached, so an edit of the file shows", function()
    local header = support.directory() .. "/m.h"
    local option = "-imacros" .. header
    local context = gpu.context { device = "hip:gfx90a", policy = { trust = { option } } }
    local program = context:program 'extern "C" __global__ void NAME() {}'
    for _, name in ipairs { "first", "second" } do
      support.write(header, "#define NAME " .. name .. "\n")
      local build = program:build { options = { option } }
      assert.are.same({ "off", name }, { build.cache, build:symbols()[1].name })
      assert.matches(option, tostring(build:explain()), 1, true)
    end
  end)
end)
