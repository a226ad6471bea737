local gpu = require "gpulua"
local support = require "spec.support"

local SOURCE = "__kernel void k(__global float *x) { x[0] *= x[1]; }"

describe("gpu.policy", function()
  it("is strict by default", function()
    local policy = gpu.policy()
    assert.are.same({ {}, "refuse", {}, "allow", "warn", {}, false, false }, {
      policy.waive,
      policy.on_conflict,
      policy.trust,
      policy.intrinsics,
      policy.warnings,
      policy.rules,
      policy.binaries,
      policy.experiments,
    })
    assert.is_nil(policy.reason)
    assert.are.equal("policy strict", tostring(policy))
  end)

  it("gives its settings back, and cannot be changed through them", function()
    local settings = {
      waive = { "contraction", "denormals" },
      reason = "100% display",
      on_conflict = "override",
      trust = { "-x" },
      intrinsics = "refuse",
      warnings = "error",
      rules = { mine = { stage = "build", check = print } },
      binaries = true,
      experiments = true,
    }
    local policy = gpu.policy(settings)
    for key, value in pairs(settings) do
      assert.are.same(value, policy[key], key)
    end
    assert.matches("contraction and denormals (100% display)", tostring(policy), 1, true)

    table.insert(policy.waive, "precision")
    policy.rules.mine.check, settings.rules.mine.stage = nil, "source"
    assert.are.equal(2, #policy.waive)
    assert.are.same({ stage = "build", check = print }, policy.rules.mine)
    support.raises("usage", function()
      policy.waive = "all"
    end)
  end)

  for _, case in ipairs {
    { { waive = { "denormals" } }, "needs a reason" },
    { { waive = "all", reason = " " }, "needs a reason" },
    { { waive = { "denormal" }, reason = "x" }, "denormals" },
    { { waive = true, reason = "x" }, "a list of rules" },
    { { wave = {} }, "waive" },
    { { reason = 1 }, "reason" },
    { { on_conflict = "ignore" }, "override" },
    { { intrinsics = false }, "intrinsics" },
    { { warnings = "errors" }, "warnings" },
    { { binaries = "yes" }, "binaries" },
    { { trust = "-x" }, "trust" },
    { { rules = { print } }, "a rule's name" },
    { { rules = { mine = print } }, "rules.mine" },
    { { rules = { mine = { check = print } } }, "needs a stage" },
    { { rules = { mine = { stage = "link", check = print } } }, "link" },
    { { rules = { mine = { stage = "build" } } }, "needs a function" },
    { { rules = { denormals = { stage = "build", check = print } } }, "another name" },
    { "strict", "a policy or a table" },
  } do
    it("names the mistake in bad settings: " .. case[2], function()
      support.raises("usage", function()
        gpu.policy(case[1])
      end, case[2])
    end)
  end

  it("checks options only for a back end that exists", function()
    support.raises("usage", function()
      gpu.policy():check("metal", {})
    end, "metal", "opencl")
    support.raises("usage", function()
      gpu.policy():check("opencl", 3)
    end, "options")
  end)

  it("can be closed", function()
    local policy = gpu.policy()
    policy:close()
    support.raises("closed", function()
      policy:check("opencl")
    end)
    support.raises("closed", function()
      gpu.context { device = support.opencl, policy = policy }
    end)
  end)
end)

describe("a custom rule", function()
  local program
  setup(function()
    program =
      gpu.context(support.opencl):program { source = SOURCE, name = "scale", defines = { N = 2 } }
  end)

  local function build_with(stage, check)
    return program:build {
      options = "-w",
      policy = { rules = { mine = { stage = stage, check = check } } },
    }
  end

  it("sees the source, or the build, also on a hit, and stays out of the key", function()
    local key = program:build({ options = "-w" }).key
    local seen
    local function look(subject)
      seen = subject
    end
    local build = build_with("source", look)
    assert.are.same({ key, "memory" }, { build.key, build.cache })
    assert.are.same({ "scale", "2", "-w" }, { seen.name, seen.defines.N, seen.options[1] })
    assert.matches(SOURCE, seen.source, 1, true)
    build_with("build", look)
    assert.are.same({ key, "memory", "k" }, { seen.key, seen.cache, seen:symbols()[1].name })
  end)

  for _, stage in ipairs { "source", "build" } do
    it("at the " .. stage .. " stage objects by false, a message or an error", function()
      for _, results in ipairs { { false, "why" }, { nil, "why" }, { "why" } } do
        local err = support.raises("fp_policy", function()
          build_with(stage, function()
            return results[1], results[2]
          end)
        end, "mine is broken: why")
        assert.are.equal("mine", err.rule)
      end
      support.raises("fp_policy", function()
        build_with(stage, function()
          return false
        end)
      end, "mine is broken")
      support.raises("fp_policy", function()
        build_with(stage, function()
          error("why")
        end)
      end, "mine raised an error", "why")
      assert.is_true(build_with(stage, function()
        return true, "only if it fails"
      end).conformant)
    end)
  end

  it("runs in the order of the names, until one objects", function()
    local ran, rules = {}, {}
    for _, name in ipairs { "d", "b", "a", "e", "c" } do
      rules[name] = {
        stage = "source",
        check = function()
          table.insert(ran, name)
          return name ~= "d"
        end,
      }
    end
    support.raises("fp_policy", function()
      program:build { policy = { rules = rules } }
    end)
    assert.are.same({ "a", "b", "c", "d" }, ran)
  end)

  it("outlives the policy that a context was given", function()
    local policy = gpu.policy { rules = { never = { stage = "source", check = error } } }
    local context = gpu.context { device = support.opencl, policy = policy }
    policy:close()
    collectgarbage()
    support.raises("fp_policy", function()
      context:program(SOURCE):build()
    end, "never")
  end)

  it("fails only its own item of gpu.build_all", function()
    local policy = { rules = { never = { stage = "build", check = error } } }
    local builds, failures =
      gpu.build_all { { program, options = "-w", policy = policy }, { program, options = "-w" } }
    assert.are.equal("never", failures[1].rule)
    assert.is_nil(builds[1])
    assert.is_true(builds[2].conformant)
  end)
end)

describe('warnings = "error"', function()
  it("refuses an option that would be overridden", function()
    local program = gpu.context(support.opencl):program(SOURCE)
    local err = support.raises("fp_policy", function()
      program:build {
        options = "-cl-mad-enable",
        policy = { on_conflict = "override", warnings = "error" },
      }
    end, 'warnings = "error"')
    assert.are.same({ "contraction", "-cl-mad-enable" }, { err.rule, err.option })
  end)
end)

describe("HIP's row #hip", function()
  local program
  setup(function()
    program = gpu
      .context("hip:gfx90a")
      :program [[extern "C" __global__ void k(float *x) { *x = sqrtf(*x); }]]
  end)

  it("puts the architecture and the required options after the caller's", function()
    local options = table.concat(program:effective_options { "-O2", "-I/x" }, " ")
    assert.matches(
      "^%-O2 %-I/x %-%-offload%-arch=gfx90a .* %-fno%-gpu%-flush%-denormals%-to%-zero$",
      options
    )
  end)

  it("builds without a warning of its own", function()
    assert.are.equal("", program:build({ options = "-Wall -Wextra -Werror" }).log)
  end)

  it("refuses the define that switches unsafe atomics on", function()
    local defines = { __AMDGCN_UNSAFE_FP_ATOMICS__ = 1 }
    local err = support.raises("fp_policy", function()
      program:build { defines = defines }
    end, "__AMDGCN_UNSAFE_FP_ATOMICS__")
    assert.are.equal("atomics", err.rule)
    assert.are.equal(
      "waived",
      program:build({ defines = defines, policy = support.waive "atomics" }).fp.atomics
    )
  end)
end)

describe("NVRTC's row #cuda", function()
  it("hands over each spelling of a define, a path and a forced header", function()
    local directory = support.directory { ["a b/a.h"] = "#define H 8", ["f.h"] = "#define F 16" }
    local source = [[
      #include <a.h>
      static_assert(A + B + C + H + F == 31 && sizeof(S) == 4, "");
      extern "C" __global__ void k() {}]]
    local build = gpu.context("cuda:sm_90"):program(source):build {
      options = {
        "-D A=1",
        "--define-macro",
        "B=2",
        "-D=C=4",
        '-DS="H H"',
        "--include-path=" .. directory .. "/a b",
        "-include",
        directory .. "/f.h",
        " -fmad false ",
        "-std=c++17",
      },
    }
    assert.is_true(build.conformant)
  end)
end)
