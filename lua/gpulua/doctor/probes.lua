-- Small expressions whose result, and whose machine code, show whether a rule holds.

local backends = require "gpulua.backends"

---@class gpulua.Probe
---@field name string its kernel's, where its code is read
---@field rule gpulua.Rule
---@field text string what messages call it
---@field expression string of the floats `a`, `b` and `c`
---@field case? fun(random: number, other: number): number, number, number, number
---@field ulp? number the error that a result may have
---@field code? fun(kernel: gpulua.KernelAudit): boolean whether the code is strict; without it, only a run can tell
---@field needs? gpulua.Rule it says nothing unless this rule is enforced too
---@field bf16? boolean it is built apart, since f16 beside it would cost a claim
---@field is_unrepaired? boolean a build that it would break must not claim the rule, so it is built alone
---@field f64? boolean
---@field backend? string the only one that has it
---@field header? string an embedded file that its expression needs
---@field applies? fun(device: gpulua.Device): boolean

---@param kernel gpulua.KernelAudit
---@param ... string patterns
---@return integer
local function count(kernel, ...)
  local total = 0
  for opcode, times in pairs(kernel.instructions) do
    for _, pattern in ipairs { ... } do
      total = total + (opcode:find(pattern) and times or 0)
    end
  end
  return total
end

---@param kernel gpulua.KernelAudit
---@return boolean
local function unfused(kernel)
  return #kernel.fused + #kernel.fusable == 0
end

---@param kernel gpulua.KernelAudit
---@return integer
local function sums(kernel)
  return count(kernel, "^add%..*f32", "^sub%..*f32", "^[vs]_add_f32", "^[vs]_sub%l*_f32")
end

---@param kernel gpulua.KernelAudit
---@return boolean
local function divides(kernel)
  return count(kernel, "^div%.rn%.", "^v_div_fixup_f32") > 0
end

---@param kernel gpulua.KernelAudit
---@return boolean
local function multiplies(kernel)
  return count(kernel, "^mul%..*f32", "^[vs]_mul_f32") == 1
end

---@param kernel gpulua.KernelAudit
---@return boolean
local function chooses(kernel)
  return count(kernel, "^m[ia][nx]%..*f%d%d", "^[vs]_m[ia][nx]_.*f%d%d") == 0
end

local F16, BF16 = "probes/f16.h", "probes/bf16.h"

---Other toolchains have no such types, or leave a source that names them unverified.
---@param device gpulua.Device
---@return boolean
local function has_clangs_halves(device)
  return device.backend == "hip" and device.toolchain >= "hiprtc 6.2"
    or device.type == "cpu"
      and (device.toolchain:find("^PoCL") or device.toolchain:find("^Intel")) ~= nil
end

---Each `case` makes `a`, `b`, `c` and the exact result from two random floats. A quotient or a root
---that is rounded to f64 and then to f32 is still correctly rounded.
---@type gpulua.Probe[]
return {
  {
    name = "multiply_add",
    rule = "contraction",
    text = "a*b+c",
    expression = "a * b + c",
    case = function()
      return 0x1.001p0, 0x1.001p0, -0x1.002p0, 0
    end,
    code = unfused,
  },
  {
    name = "narrowing",
    rule = "contraction",
    text = "a product narrowed to f16",
    expression = "narrow(narrow(a * 1.1f) + 1000)",
    case = function()
      return 5.68359375, 0, 0, 1006
    end,
    code = unfused,
  },
  {
    name = "constants",
    rule = "contraction",
    text = "c*-3+c for a constant c",
    expression = "-1.1f * -3.0f + -1.1f",
    case = function()
      return 0, 0, 0, 0x1.19999cp1
    end,
  },
  {
    name = "quarter",
    rule = "contraction",
    text = "a/4+c",
    expression = "a / 4.0f + c",
    needs = "denormals",
    applies = backends.is_nvidia,
    case = function()
      return 0x1p-148, 0, 0x1p-149, 0x1p-149
    end,
  },
  {
    name = "cancellation",
    rule = "reassociation",
    text = "(a+b)-a",
    expression = "(a + b) - a",
    case = function()
      return 1e8, 1, 0, 0
    end,
    code = function(kernel)
      return sums(kernel) == 2
    end,
  },
  {
    name = "loop",
    rule = "reassociation",
    text = "a sum in a loop",
    expression = "total(in + 3 * (i - lane), 200 * (int)b + 100)",
    case = function()
      return 0x1p24, 1, -0x1p24, 0
    end,
  },
  {
    name = "third",
    rule = "reassociation",
    text = "a/3",
    expression = "a / 3.0f",
    needs = "div_sqrt",
    case = function()
      return 5, 0, 0, 5 / 3
    end,
    code = divides,
  },
  {
    name = "quotient",
    rule = "div_sqrt",
    text = "a/b",
    expression = "a / b",
    case = function(a, b)
      return a, b, 0, a / b
    end,
    code = divides,
  },
  {
    name = "root",
    rule = "div_sqrt",
    text = "sqrt(a)",
    expression = "SQRT(a)",
    case = function(a)
      return a, 0, 0, math.sqrt(a)
    end,
    code = function(kernel)
      return count(kernel, "^sqrt%.rn%.", "^[vs]_fma") > 0
    end,
  },
  {
    name = "half_quotient",
    rule = "div_sqrt",
    text = "a quotient of f16 values",
    expression = "narrow(narrow(a) / narrow(b))",
    case = function(a)
      local odd = a // 1 % 300 * 2 + 1 -- The quotient is halfway between two subnormals.
      return 3 * odd * 0x1p-24, 2 * odd, 0, 0x1p-23
    end,
    code = divides,
  },
  {
    name = "half_root",
    rule = "div_sqrt",
    text = "the root of an f16 value",
    expression = "__builtin_sqrtf16((_Float16)a)",
    backend = "hip",
    code = function(kernel)
      return count(kernel, "sqrt_f16") == 0
    end,
  },
  {
    name = "bf16_subnormal",
    rule = "denormals",
    text = "a subnormal narrowed to bf16",
    expression = "(float)BF16(a)",
    bf16 = true,
    header = BF16,
    backend = "opencl",
    applies = has_clangs_halves,
    case = function()
      return 0x1p-127, 0, 0, 0x1p-127
    end,
  },
  {
    name = "subnormal",
    rule = "denormals",
    text = "a subnormal product",
    expression = "a * b",
    case = function()
      return 0x1p-126, 0.5, 0, 0x1p-127
    end,
    code = function(kernel)
      return kernel.denormals == "kept" and #kernel.flushing == 0
    end,
  },
  {
    name = "not_a_number",
    rule = "finite_math",
    text = "a!=a",
    expression = "a != a ? 1.0f : 0.0f",
    case = function()
      return 0 / 0, 0, 0, 1
    end,
    code = function(kernel)
      return count(kernel, "^setp%..*f32", "^testp%.", "^[vs]_cmp_.*_f32") > 0
    end,
  },
  {
    name = "infinite_product",
    rule = "finite_math",
    text = "inf*0",
    expression = "a * 0.0f",
    case = function()
      return math.huge, 0, 0, 0 / 0
    end,
    code = multiplies,
  },
  {
    name = "infinite_difference",
    rule = "finite_math",
    text = "inf-inf",
    expression = "a - a",
    case = function()
      return math.huge, 0, 0, 0 / 0
    end,
    code = function(kernel)
      return sums(kernel) == 1
    end,
  },
  {
    name = "zero_product",
    rule = "signed_zeros",
    text = "-1*0",
    expression = "a * 0.0f",
    case = function()
      return -1, 0, 0, -0.0
    end,
    code = multiplies,
  },
  {
    name = "second_limit",
    rule = "finite_math",
    text = "a second limit on NaN",
    expression = "(c = a > 2.0f ? 2.0f : a, c < 2.0f ? c : 2.0f)",
    case = function()
      return 0 / 0, 0, 0, 2
    end,
    code = function(kernel)
      return count(
        kernel,
        "^setp%..*f32",
        "^m[ia][nx]%..*f32",
        "^[vs]_cmp_.*_f32",
        "^[vs]_m[ia][nx]_.*f32"
      ) >= 2
    end,
  },
  {
    name = "magnitude",
    rule = "finite_math",
    text = "fabs(a)>=0",
    expression = "fabs(a) >= 0.0f ? b : c",
    case = function()
      return 0 / 0, 1, 2, 2
    end,
  },
  {
    name = "saturation",
    rule = "finite_math",
    text = "fmax(fmin(a,1),0)",
    expression = "fmax(fmin(a, 1.0f), 0.0f)",
    case = function()
      return 0 / 0, 0, 0, 1
    end,
  },
  {
    name = "minimum",
    rule = "signed_zeros",
    text = "a<0?a:0",
    expression = "a < 0.0f ? a : 0.0f",
    case = function()
      return -0.0, 0, 0, 0
    end,
    code = chooses,
  },
  {
    name = "other_zero",
    rule = "signed_zeros",
    text = "a<0?-0:a",
    expression = "a < 0.0f ? -0.0f : a",
    case = function()
      return 0, 0, 0, 0
    end,
  },
  {
    name = "widened",
    rule = "signed_zeros",
    text = "a<0.0?0.0:a",
    expression = "a < 0.0 ? 0.0 : a",
    f64 = true,
    case = function()
      return -0.0, 0, 0, -0.0
    end,
  },
  {
    name = "integer_zero",
    rule = "signed_zeros",
    text = "(float)(int)a",
    -- All work-items share the operands, so that the arithmetic stays scalar.
    expression = "(float)(int)in[3 * (i - lane)] * in[3 * (i - lane) + 1]",
    case = function()
      return -0.5, 1, 0, 0
    end,
  },
  {
    name = "zero",
    rule = "signed_zeros",
    text = "a+0",
    expression = "a + 0.0f",
    case = function()
      return -0.0, 0, 0, 0
    end,
    code = function(kernel)
      return sums(kernel) == 1
    end,
  },
  {
    name = "negated_choice",
    rule = "signed_zeros",
    text = "-(a>b?1:0)",
    expression = "-(a > b ? 1.0f : 0.0f)",
    needs = "signed_zeros",
    is_unrepaired = true,
    applies = backends.is_nvidia,
    case = function()
      return 0, 1, 0, -0.0
    end,
  },
  {
    name = "scaled_truth",
    rule = "signed_zeros",
    text = "a truth from a branch over -4",
    expression = "(a != b ? (float)(in[3 * (i - lane)] != a) : 2.0f) / -4.0f",
    needs = "signed_zeros",
    is_unrepaired = true,
    applies = backends.is_nvidia,
    case = function()
      return 0, 1, 0, -0.0
    end,
  },
  {
    name = "sine",
    rule = "approx_functions",
    text = "sin(a)",
    expression = "SIN(a)",
    case = function(a)
      return a, 0, 0, math.sin(a)
    end,
    ulp = 4, -- OpenCL's bound, which is the loosest of the three.
    code = function(kernel)
      return count(kernel, "^sin%.approx", "^v_sin_") == 0
    end,
  },
  {
    name = "atomic_sum",
    rule = "atomics",
    text = "atomicAdd",
    expression = "atomicAdd(out + threadIdx.y + 64, a)",
    backend = "hip",
    code = function(kernel)
      return #kernel.atomics == 0
    end,
  },
  {
    name = "call",
    rule = "precision",
    text = "a half passed to a function",
    expression = "through_call(a)",
    case = function()
      return 3, 0, 0, -3
    end,
  },
  {
    name = "f16_sum",
    rule = "precision",
    text = "a*a+c in f16",
    expression = "F16_SUM(a, c)",
    header = F16,
    applies = has_clangs_halves,
    case = function()
      return 1 + 0x1p-6, 0, -1 - 0x1p-5, 0
    end,
    code = function(kernel)
      return count(kernel, "fma", "_mul_f32", "_add_f32") == 0
    end,
  },
  {
    name = "bf16_sum",
    rule = "precision",
    text = "a*a+c in bf16",
    expression = "BF16_SUM(a, c)",
    bf16 = true,
    header = BF16,
    applies = has_clangs_halves,
    case = function()
      return 1 + 0x1p-4, 0, -1 - 0x1p-3, 0
    end,
    -- Each rounding tests for NaN or has an instruction. Two are the inputs', so three lack one.
    code = function(kernel)
      return count(kernel, "_cmp_[uo]_f32", "^v_cvt_pk_bf16_f32") ~= 3
    end,
  },
  {
    name = "tenth",
    rule = "precision",
    text = "a*0.1",
    expression = "a * 0.1",
    f64 = true,
    case = function()
      return 9, 0, 0, 9 * 0.1
    end,
    code = function(kernel)
      return count(kernel, "^mul%..*f64", "^v_mul_f64") == 1
    end,
  },
}
