-- What the doctor's controls are built with.

local core = require "gpulua.core"

local relaxing = {}

---With every rule waived, these relax all that each compiler can.
relaxing.options = {
  opencl = "-cl-fast-relaxed-math -cl-denorms-are-zero -cl-single-precision-constant",
  hip = "-ffast-math -fgpu-flush-denormals-to-zero -fno-hip-fp32-correctly-rounded-divide-sqrt "
    .. "-munsafe-fp-atomics -cl-single-precision-constant",
  cuda = "--use_fast_math",
}

---For random kernels. Where Clang may assume finite values, a branch on a NaN or an infinity is
---undefined, and such a kernel can loop for ever. NVIDIA's OpenCL cannot assemble some
---conversions if it flushes subnormals, as -cl-unsafe-math-optimizations makes it do.
relaxing.defined_options = {
  opencl = "-cl-mad-enable -cl-no-signed-zeros -cl-single-precision-constant",
  hip = relaxing.options.hip .. " -fno-finite-math-only",
  cuda = relaxing.options.cuda,
}

---Waives every rule. Raises `fp_policy` if the project's policy allows no experiments.
---@return gpulua.Policy
function relaxing.policy()
  return core.experiment_policy(nil, "all", "the doctor's control")
end

return relaxing
