-- `gpu.op`: the makers of operators, and the stock set.

local core = require "gpulua.core"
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

for name, row in pairs(stock) do
  op[name] = function(types)
    local a, b = operator.check_types(row[1], types)
    local has_float = core.element_types[a].kind == "float"
      or core.element_types[b or a].kind == "float"
    return operator.new(row[1], types, has_float and row[3] or row[2])
  end
end

return op
