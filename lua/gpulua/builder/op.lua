-- `gpu.op`: the makers of operators, and the stock set.

local core = require "gpulua.core"
local errors = require "gpulua.errors"
local operator = require "gpulua.builder.operator"

local op = {}

for _, kind in ipairs { "unary", "binary", "select" } do
  op[kind] = function(types, expression)
    return operator.new(kind, types, expression)
  end
end

---The kind of each stock operator, its expression, and another for floats where they need one.
---`fmin` and `fmax` would drop a NaN, and leave the choice between two zeros to the vendor.
---@type table<string, ["unary"|"binary"|"select", string, string?]>
local stock = {
  plus = { "binary", "a + b" },
  minus = { "binary", "a - b" },
  times = { "binary", "a * b" },
  divide = { "binary", "a / b" },
  min = { "binary", "a < b ? a : b", "a < b || a != a || (a == b && signbit((float)a)) ? a : b" },
  max = { "binary", "a > b ? a : b", "a > b || a != a || (a == b && signbit((float)b)) ? a : b" },
  logical_and = { "binary", "(bool)a && (bool)b" },
  logical_or = { "binary", "(bool)a || (bool)b" },
  identity = { "unary", "a" },
  negate = { "unary", "-a" },
  abs = { "unary", "a > 0 ? a : -a", "signbit((float)a) ? -a : a" },
  non_zero = { "select", "a" },
}

-- In these, $A and $B are the operands as complex numbers of the result's type, which is $T.
local to_complex = {
  plus = "$T_add($A, $B)",
  minus = "$T_sub($A, $B)",
  times = "$T_mul($A, $B)",
  divide = "$T_div($A, $B)",
  identity = "$A",
  negate = "$T_make(-$A.re, -$A.im)",
}
local to_real = { abs = "hypot(a.re, a.im)", non_zero = "a.re != 0 || a.im != 0" }

---@param type string?
---@param kind string
---@return boolean
local function is(type, kind)
  return type ~= nil and core.element_types[type].kind == kind
end

---@param name string
---@param a string
---@param b string?
---@param result string?
---@return string
local function complex_expression(name, a, b, result)
  local template = (is(result, "complex") and to_complex or to_real)[name]
  if not template and to_complex[name] then
    errors.usage("gpu.op.%s of complex numbers needs a complex result, not %s", name, result)
  elseif not template and to_real[name] then
    errors.usage("gpu.op.%s gives a real number, not %s", name, result)
  elseif not template then
    errors.usage("gpu.op.%s takes no complex numbers", name)
  end
  local function promoted(operand, type)
    local parts = is(type, "complex") and "$T_make(#.re, #.im)" or "$T_make(#, 0)"
    return type == result and operand or (parts:gsub("#", operand))
  end
  local operands = { A = promoted("a", a), B = promoted("b", b) }
  return (template:gsub("%$([AB])", operands):gsub("%$T", "gpu_" .. tostring(result)))
end

for name, row in pairs(stock) do
  op[name] = function(types)
    local a, b, result = operator.check_types(row[1], types)
    if name == "abs" and is(a, "complex") and (types == a or not types.result) then
      result = core.element_types[a].part
      types = { a = a, result = result }
    end
    local expression = (is(a, "float") or is(b, "float")) and row[3] or row[2]
    if is(a, "complex") or is(b, "complex") or is(result, "complex") then
      expression = complex_expression(name, a, b, result)
    end
    return operator.new(row[1], types, expression)
  end
end

return op
