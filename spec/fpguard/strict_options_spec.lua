local gpu = require "gpulua"
local methods = require "gpulua.doctor.methods"
local probes = require "gpulua.doctor.probes"
local support = require "spec.support"
local words = require("spec.support.policy").words

for device, options in pairs {
  ["hip:gfx90a"] = [[-ffp-model=strict -frounding-math -fno-gpu-approx-transcendentals
    -fno-cuda-approx-transcendentals -ftrapping-math -ffp-exception-behavior=maytrap
    -fsignaling-nans -fno-cx-limited-range -mamdgpu-ieee -fno-builtin -fPIC -fvisibility=hidden
    -fno-threadsafe-statics -fno-omit-frame-pointer -fgpu-defer-diag -fgpu-inline-threshold=1000
    -mtgsplit]],
  ["cuda:sm_90"] = [[-Xptxas=--verbose --ptxas-options=--opt-level=2 -Xptxas=--warn-on-spills
    -Xptxas=-warn-lmem-usage -Xptxas=-warn-double-usage -Xptxas=--disable-warnings -Xptxas=-dlcm=cg
    -Xptxas=--generate-line-info -Xptxas=--maxrregcount=64 -Xptxas=--register-usage-level=3
    -Xptxas=--allow-expensive-optimizations=true -ewp]],
} do
  local backend = device:match "%a+"
  describe("options that are strict or harmless #" .. backend, function()
    it("are accepted, and leave the code of the doctor's probes strict", function()
      local context, plain, bf16 = gpu.context(device), {}, {}
      for _, probe in ipairs(probes) do
        local applies = (probe.backend or backend) == backend
          and (not probe.applies or probe.applies(context.device))
        if probe.code and applies then
          table.insert(probe.bf16 and bf16 or plain, probe)
        end
      end
      for _, chosen in ipairs { plain, bf16[1] and bf16 } do
        local program = context:program(methods.machine_code.source(chosen))
        local build = program:build { options = words(options), policy = { warnings = "error" } }
        assert.are.same(
          { true, {} },
          { build.conformant, methods.machine_code.check(build, chosen) }
        )
      end
    end)
  end)
end

describe("a value that looks like -I", function()
  it("takes no value of its own, so the next item is split into words", function()
    local policy = gpu.policy(support.waive("known_options"))
    local passed = policy:check("opencl", { "-Xclang", "-I", "a\nb" }).options
    assert.are.same({ "-Xclang", "-I", "a", "b" }, { table.unpack(passed, 1, 4) })
  end)

  it("is no path, so it is split into words itself", function()
    local policy = gpu.policy(support.waive("known_options"))
    local passed = policy:check("opencl", { "-Xclang", "-Ia\nb" }).options
    assert.are.same({ "-Xclang", "-Ia", "b" }, { table.unpack(passed, 1, 3) })
  end)
end)

describe("Intel's options for registers", function()
  it("are accepted", function()
    local options = "-cl-intel-enable-auto-large-GRF-mode -cl-intel-128-GRF-per-thread"
    assert.are.same(
      words(options),
      { table.unpack(gpu.policy():check("opencl", options).options, 1, 2) }
    )
  end)
end)

describe("NVRTC's undocumented --fassociative-math #cuda", function()
  it("is refused even if it is trusted", function()
    local program =
      gpu.context("cuda:sm_90"):program "__global__ void k(float *p) { *p = p[1] * p[2] + p[3]; }"
    support.raises("fp_policy", function()
      program:build {
        options = "--fassociative-math",
        policy = { trust = { "--fassociative-math" } },
      }
    end, "contraction")
  end)
end)
