-- One context for each compiler, for specs that hold on all of them and launch nothing.

local gpu = require "gpulua"
local support = require "spec.support"

local function compiler(tag, device, kernel)
  local context
  return {
    tag = tag,
    device = device,
    -- The start of a kernel `k` with the one parameter `float *x`.
    kernel = kernel,
    context = function()
      context = context or gpu.context(device)
      return context
    end,
  }
end

local cpp = 'extern "C" __global__ void k(float *x)'
local compilers = {
  opencl = compiler("#opencl", support.opencl, "kernel void k(global float *x)"),
  hip = compiler("#hip", "hip:gfx90a", cpp),
  cuda = compiler("#cuda", "cuda:sm_90", cpp),
}
compilers.all = { compilers.opencl, compilers.hip, compilers.cuda }

-- Whether the NVRTC or hiprtc under test is this version or a later one.
function compilers.is_at_least(backend, major, minor)
  local has_major, has_minor = compilers[backend].context().device.toolchain:match("(%d+)%.?(%d*)")
  return tonumber(has_major) * 100 + (tonumber(has_minor) or 0) >= major * 100 + minor
end

-- Whether the hiprtc under test has what came with LLVM 17, such as gfx942 and fused narrowings.
function compilers.has_llvm_17()
  return compilers.is_at_least("hip", 5, 7)
end

return compilers
