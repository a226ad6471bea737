-- Operators: typed C expressions, and the device functions that they become.

local class = require "gpulua.class"
local core = require "gpulua.core"
local errors = require "gpulua.errors"

local operator = {}

local Operator = class {
  name = "operator",
  methods = {},
  fields = { "kind", "expression", "a", "b", "result" },
  -- This says all that there is to an operator, so it also serves as a key.
  describe = function(op)
    local operands = op.b and op.a .. ", " .. op.b or op.a
    return ("(%s) -> %s: %s"):format(operands, op.result or "bool", op.expression)
  end,
}

---@param name any
---@param what string
---@return string
function operator.check_scalar_type(name, what)
  errors.check_type(name, what, "string")
  if not core.element_types[name] then
    errors.usage(
      "%s must be one of %s, not '%s'",
      what,
      table.concat(core.element_types, ", "),
      name
    )
  end
  return name
end

---@param kind string
---@param types any
---@return string a, string? b, string? result
function operator.check_types(kind, types)
  if type(types) ~= "table" or kind == "select" then
    types = { a = operator.check_scalar_type(types, "the operator's type") }
  end
  local keys = kind == "binary" and { "a", "b", "result" } or { "a", "result" }
  errors.check_keys(types, "the operator's types", keys)
  local a = operator.check_scalar_type(types.a, "the type of a")
  local b = operator.check_scalar_type(types.b or a, "the type of b")
  local result = operator.check_scalar_type(types.result or a, "the type of the result")
  return a, kind == "binary" and b or nil, kind ~= "select" and result or nil
end

---@param kind "unary"|"binary"|"select"
---@param types any
---@param expression any
---@return gpulua.Operator
function operator.new(kind, types, expression)
  local a, b, result = operator.check_types(kind, types)
  errors.check_type(expression, "the operator's expression", "string")
  if not expression:find("%S") then
    errors.usage("the operator's expression is empty")
  end
  return Operator.new { kind = kind, a = a, b = b, result = result, expression = expression }
end

---@param value any
---@param what string
function operator.check(value, what)
  if type(value) == "function" then
    errors.usage('%s must be an operator, such as gpu.op.plus("f32"), not a function', what)
  elseif not Operator.is(value) then
    errors.usage("%s must be an operator, not %s", what, core.type(value))
  end
end

---A select operator's answer as 1 or 0 of a type that no `bool` converts to. Others stay as they are.
---@param op gpulua.Operator
---@param result string
---@return gpulua.Operator
function operator.into(op, result)
  local is_complex = core.element_types[result].kind == "complex"
  if op.kind ~= "select" or not is_complex and result ~= "bf16" then
    return op
  end
  local layout = is_complex and "gpu_" .. result .. "_make((bool)(%s\n), 0)"
    or "(float)(bool)(%s\n)"
  return operator.new("unary", { a = op.a, result = result }, layout:format(op.expression))
end

-- How a function returns an expression as each type that a cast would not give.
local returns = {
  bf16 = "GPULUA_AUTO gpulua_value = (%s); GPULUA_RETURN_BF16(gpulua_value);",
  bool = "return (bool)(%s);",
  c64 = "return (%s);",
  c128 = "return (%s);",
}

---@param result string a type as C spells it
---@return string layout
local function return_of(result)
  return returns[result:match("^gpu_(.*)")] or ("return (%s)(%%s);"):format(result)
end

---The expression starts on the first line, so diagnostics count its lines as its author does.
---@param op gpulua.Operator
---@param name string
---@return string
function operator.source(op, name)
  local result = op.result and "gpu_" .. op.result or "bool"
  local parameters, widenings = {}, ""
  for index, operand in ipairs { "a", op.b and "b" } do
    local is_bf16 = op[operand] == "bf16"
    parameters[index] = ("gpu_%s %s%s"):format(
      op[operand],
      is_bf16 and "gpulua_stored_" or "",
      operand
    )
    if is_bf16 then
      widenings = widenings
        .. ("float %s = gpu_bf16_to_f32(gpulua_stored_%s); "):format(operand, operand)
    end
  end
  -- A comment or a directive would swallow what follows it on its line.
  local ending = (op.expression:find("//", 1, true) or op.expression:find("#")) and "\n" or ""
  local body = return_of(result):format(op.expression .. ending)
  local layout = "GPU_FUNCTION %s %s(%s) { %s%s }\n"
  return layout:format(result, name, table.concat(parameters, ", "), widenings, body)
end

---@param source string
---@return string? expression nil unless `operator.source` made the source
function operator.expression_in(source)
  local layout = return_of(source:match("^GPU_FUNCTION (%S+)") or "")
  local pattern = layout:gsub("[()]", "%%%0"):gsub("%%s", "(.*)")
  return source:match(pattern .. " }%s*$")
end

return operator
