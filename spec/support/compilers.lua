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

return compilers
