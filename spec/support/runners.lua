-- The places where portable kernels must work: devices that run them, and targets that build them.

local gpu = require "gpulua"
local support = require "spec.support"

local runners = {}

-- `id` takes the spec's own `pending`, and calls it if the device is missing.
runners.devices = {
  {
    title = "on OpenCL #opencl",
    id = function()
      return support.opencl
    end,
  },
  {
    title = "on CUDA #gpu",
    id = function(pending)
      return support.gpu("cuda") or pending("needs an NVIDIA GPU")
    end,
  },
}

runners.targets = {
  { title = "for HIP #hip", id = "hip:gfx90a" },
  { title = "for CUDA #cuda", id = "cuda:sm_90" },
}

function runners.assert_same_bits(expected, actual)
  local comparison = gpu.compare(actual, expected)
  local message = ("%d differ, such as element %s"):format(comparison.mismatches, comparison.worst)
  require("luassert").are.equal(0, comparison.mismatches, message)
end

return runners
