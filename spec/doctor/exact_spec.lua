-- A short run of the deep check on each toolchain. scripts/deep is the long one.

local gpu = require "gpulua"
local support = require "spec.support"

local function assert_exact(device, count)
  local report = gpu.doctor { devices = { device }, deep = { count = count, shrink = 2 } }
  assert.is_true(report.ok, tostring(report))
  -- Builds that mostly withhold their claims would show nothing.
  assert.is_true(report.devices[1].deep.claimed > 0.8 * count, tostring(report))

  report = gpu.doctor { devices = { device }, deep = { count = 100, control = true } }
  assert.is_true(report.ok, tostring(report))
  assert.is_true(report.devices[1].deep.differences > 0)
end

describe("random expressions", function()
  it("are exact on OpenCL, and differ with the rules waived #opencl", function()
    assert_exact(support.opencl, 400)
  end)

  it("are exact on CUDA, and differ with the rules waived #gpu", function()
    assert_exact(support.gpu("cuda") or pending("needs an NVIDIA GPU"), 4000)
  end)
end)
