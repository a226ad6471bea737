local gpu = require "gpulua"
local json = require "dkjson"
local support = require "spec.support"

local function by_rule(device)
  assert.is_nil(device.error)
  local checks = {}
  for _, check in ipairs(device.rules) do
    checks[check.rule] = check
  end
  return checks
end

local function assert_holds(id, evidence, controlled)
  local report = gpu.doctor { devices = { id } }
  assert.is_true(report.ok, tostring(report))
  local checks = by_rule(report.devices[1])
  assert.are.equal(10, #report.devices[1].rules)
  for rule, check in pairs(checks) do
    -- On a processor with bf16 instructions, Intel's runtime flushes, and the build says so.
    if check.state == "unverified" and report.devices[1].toolchain:find("^Intel") then
      assert.matches("^a subnormal narrowed to bf16", check.detail)
    else
      assert.are.equal(
        check.state == "unsupported" and "unsupported" or "holds",
        check.result,
        rule
      )
    end
  end
  for _, rule in ipairs(controlled) do
    assert.are.same({ rule, evidence, true }, { rule, checks[rule].evidence, checks[rule].control })
  end
  assert.are.same(
    { "screen", true },
    { checks.known_options.evidence, checks.known_options.control }
  )
end

describe("the doctor", function()
  local ON_NVIDIA = { "contraction", "div_sqrt", "denormals", "approx_functions" }

  it("runs its probes on OpenCL #opencl", function()
    assert_holds(support.opencl, "execution", { "contraction", "reassociation" })
  end)

  it("reads their code for HIP #hip", function()
    assert_holds("hip:gfx90a", "machine code", {
      "contraction",
      "reassociation",
      "div_sqrt",
      "denormals",
      "finite_math",
      "signed_zeros",
      "atomics",
      "precision",
    })
  end)

  -- The names of those probes that fail with one rule waived.
  local function failing(id, method, names, rule)
    local chosen, failed = {}, {}
    for _, probe in ipairs(require "gpulua.doctor.probes") do
      chosen[#chosen + 1] = names:find(" " .. probe.name .. " ") and probe or nil
    end
    method = require("gpulua.doctor.methods")[method]
    local program = gpu.context(id):program(method.source(chosen))
    local seen = method.check(program:build { policy = support.waive(rule) }, chosen)
    for _, probe in ipairs(chosen) do
      failed[#failed + 1] = seen[probe] and probe.name or nil
    end
    return table.concat(failed, " ")
  end

  it("sees the faults of 16-bit floats on HIP, once their repairs are off #hip", function()
    local id, names = "hip:gfx1030", " half_quotient half_root f16_sum bf16_sum "
    local has_bf16 = require("spec.support.compilers").is_at_least("hip", 6, 2)
    assert.are.equal("half_quotient half_root", failing(id, "machine_code", names, "div_sqrt"))
    assert.are.equal(has_bf16 and "bf16_sum" or "", failing(id, "machine_code", names, "precision"))
  end)

  it("sees those on a CPU runtime #opencl", function()
    local toolchain = gpu.context(support.opencl).device.toolchain
    local is_intel, names = toolchain:find("^Intel"), " bf16_subnormal f16_sum bf16_sum "
    assert.are.equal(
      is_intel and "bf16_subnormal" or toolchain:find("^PoCL 7") and "f16_sum bf16_sum" or "",
      failing(support.opencl, "execution", names, is_intel and "denormals" or "precision")
    )
  end)

  it("sees the -0 of a cast where Intel's runtime makes one #opencl", function()
    local file <close> = assert(io.open("/proc/cpuinfo"))
    local has_fault = gpu.context(support.opencl).device.toolchain:find("^Intel")
      and file:read("a"):find("avx512vl")
    assert.are.equal(
      has_fault and "integer_zero" or "",
      failing(support.opencl, "execution", " integer_zero ", "signed_zeros")
    )
  end)

  it("reads their code for CUDA #cuda", function()
    assert_holds("cuda:sm_90", "machine code", ON_NVIDIA)
  end)

  it("runs them on CUDA #gpu", function()
    assert_holds(support.gpu("cuda") or pending("needs an NVIDIA GPU"), "execution", ON_NVIDIA)
  end)

  it(
    "exits with 3 when a driver breaks an enforced rule, and says what is missing #pocl",
    function()
      local empty = support.directory()
      local result = support.gpulua({ "doctor" }, {
        env = {
          -- This makes PoCL's square root a cube root.
          POCL_EXTRA_BUILD_FLAGS = "-D_cl_sqrt=_cl_cbrt",
          GPULUA_HIPRTC = empty,
          GPULUA_NVRTC = empty,
        },
      })
      assert.are.equal(3, result.status, result.stdout .. result.stderr)
      assert.matches(
        "\ndiv_sqrt +enforced +broken +execution +%l+ +sqrt%(a%) gave %x+, not %x+\n",
        result.stdout
      )
      assert.matches("\ncontraction +enforced +holds +execution +differs\n", result.stdout)
      assert.matches("\nhip is missing: [^\n]*install ROCm.*\ncuda is missing: ", result.stdout)
    end
  )

  it("prints JSON, and goes without controls under a project's policy #cuda", function()
    local policy = support.directory { ["policy.lua"] = "return gpu.policy {}" } .. "/policy.lua"
    local result =
      support.gpulua { "doctor", "--json", "--device", "cuda:sm_90", "--policy", policy }
    assert.are.equal(0, result.status, result.stderr)
    assert.are.same(
      { rule = "contraction", state = "enforced", result = "holds", evidence = "machine code" },
      by_rule(json.decode(result.stdout).devices[1]).contraction
    )
  end)

  it("fails for a device that it cannot check, and refuses wrong options", function()
    local result = support.gpulua { "doctor", "--device", "opencl:99" }
    assert.are.equal(1, result.status)
    assert.matches("opencl:99\ncannot be checked: there is no device", result.stdout)
    for _, options in ipairs { { device = {} }, { devices = "cuda" }, { devices = { 1 } }, 3 } do
      support.raises("usage", function()
        gpu.doctor(options)
      end)
    end
  end)
end)
