local runners = require "spec.support.runners"
local support = require "spec.support"

local KERNEL = "#include <gpulua.h>\nGPU_KERNEL void k(GPU_GLOBAL float *p) { p[0] *= p[1]; }"

-- In gpulua-new-rule, signed_zeros stands for a rule that was added with no row of evidence.
local REPORT = [[
  local gpu = require "gpulua"
  local program = gpu.context(%q):program(%q)
  local function report(settings)
    -- Some devices lack this one, which is a warning of its own.
    settings.waive, settings.reason = { "div_sqrt", settings.waive }, "a spec"
    local ok, build = pcall(program.build, program, { policy = settings })
    if ok then
      print(build.cache, build.fp.signed_zeros, build.fp.finite_math, #build.warnings)
    else
      print(build.kind, build.rule)
    end
  end
  report {}
  report { warnings = "error" }
  report { warnings = "error", waive = "signed_zeros" }
]]

for _, target in ipairs {
  { title = "on OpenCL #opencl", id = support.opencl },
  table.unpack(runners.targets),
} do
  describe("a rule with no row of evidence, " .. target.title, function()
    it("is unverified with a warning, even in entries from before it", function()
      local code = REPORT:format(target.id, support.unique() .. KERNEL)
      local function run(executable)
        local result = support.execute { support.build_dir .. "/" .. executable, "-e", code }
        assert.are.equal(0, result.status, result.stderr)
        return result.stdout:gsub("\t", " "), result.stderr
      end
      assert.are.equal(
        "miss enforced enforced 0\nmiss enforced enforced 0\nmiss waived enforced 0\n",
        (run("gpulua"))
      )
      local output, warnings = run("gpulua-new-rule")
      assert.are.equal(
        "disk unverified enforced 1\nfp_policy signed_zeros\ndisk waived enforced 0\n",
        output
      )
      assert.matches("the rule signed_zeros is unverified", warnings)
    end)
  end)
end
