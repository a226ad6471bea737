-- Expressions, and their exact values.

local exact = require "gpulua.doctor.deep.exact"
local formats = require "gpulua.doctor.deep.formats"

---An operation, with its operands as a list. Nodes never change, and may be shared.
---@class gpulua.DeepNode
---@field op string "input", "constant", "loop", or a key of `OPERATIONS`
---@field type gpulua.DeepFormat
---@field style? string how it is written, which never changes its value
---@field value? number of a constant
---@field step? string of a loop: a key of `STEPS`
---@field trips? integer of a loop
---@field values? number[] one for each lane: given for an input, and otherwise kept once known
---@field bytes? string an input's values, packed
---@field [integer] gpulua.DeepNode

---An expression, and how it is run.
---@class gpulua.DeepCase
---@field root gpulua.DeepNode
---@field width integer the elements of its vectors, or 1
---@field group integer the work-items in a group
---@field number integer its place among the expressions of its seed

local tree = {}

---The sets of inputs that each expression gets, one for each work-item.
tree.LANES = 96

local LANES = tree.LANES

---Each is Lua for one lane. As a loop of its own, it runs several times faster than as a call.
local OPERATIONS = {
  ["+"] = "round(x[i] + y[i])",
  ["-"] = "round(x[i] - y[i])",
  ["*"] = "round(x[i] * y[i])",
  ["/"] = "round(x[i] / y[i])",
  ["<"] = "x[i] < y[i]",
  ["<="] = "x[i] <= y[i]",
  [">"] = "x[i] > y[i]",
  [">="] = "x[i] >= y[i]",
  ["=="] = "x[i] == y[i]",
  ["!="] = "x[i] ~= y[i]",
  ["&&"] = "x[i] and y[i]",
  ["||"] = "x[i] or y[i]",
  ["!"] = "not x[i]",
  negate = "-x[i]",
  abs = "math.abs(x[i])",
  sqrt = "round(math.sqrt(x[i]))",
  fma = "exact.fma(type, x[i], y[i], z[i])",
  select = "x[i] and y[i] or z[i]",
  convert = "round(x[i])",
  through_f16 = "f16.round(x[i])",
  from_bool = "x[i] and 1.0 or 0.0",
  from_integer = "exact.from_integer(type, from, x[i])",
  to_integer = "exact.to_integer(type, x[i]) if not result[i] then return nil end",
}

---What a loop does with the value `s` that it carries, and its term `t`.
local STEPS = {
  add = "round(s + t)",
  subtract = "round(s - t)",
  multiply = "round(s * t)",
  horner = "round(round(s * 0.75) + t)",
  least = "t < s and t or s",
  greatest = "s > t and s or t",
}

local OVER_LANES = [[
  local node, x, y, z = ...
  local type, from, round, result = node.type, node[1].type, node.type.round, { table.unpack(x) }
  for i = 1, %d do %s end
  return result]]

---In trip k, a work-item reads the term's inputs k places after its own.
local OVER_TRIPS = [[
  local s = x[i]
  for k = i - 1, i + node.trips - 2 do local t = y[k %% %d + 1] s = %s end
  result[i] = s]]

local evaluators = {}
do
  local scope = { exact = exact, f16 = formats.f16, math = math, table = table }
  local function define(name, body)
    evaluators[name] = assert(load(OVER_LANES:format(LANES, body), name, "t", scope))
  end
  for op, lane in pairs(OPERATIONS) do
    define(op, "result[i] = " .. lane)
  end
  for step, lane in pairs(STEPS) do
    define(step, OVER_TRIPS:format(LANES, lane))
  end
end

---@param node gpulua.DeepNode
---@return number[]? values for each lane; nil if a conversion is undefined in any
function tree.evaluate(node)
  if node.op == "constant" and not node.values then
    node.values = {}
    for lane = 1, LANES do
      node.values[lane] = node.value
    end
  elseif not node.values then
    local operands = {}
    for index, operand in ipairs(node) do
      operands[index] = tree.evaluate(operand)
      if not operands[index] then
        return nil
      end
    end
    node.values = evaluators[node.step or node.op](node, table.unpack(operands))
  end
  return node.values
end

---@param type gpulua.DeepFormat
---@param values number[]
---@return gpulua.DeepNode
function tree.input(type, values)
  return { op = "input", type = type, values = values, bytes = formats.pack(type, values) }
end

---@param node gpulua.DeepNode
---@return gpulua.DeepNode copy without its style or values
function tree.plain_copy(node)
  return { op = node.op, type = node.type, step = node.step, trips = node.trips, table.unpack(node) }
end

---An expression with some of its nodes replaced.
---@param node gpulua.DeepNode
---@param replaced table<gpulua.DeepNode, gpulua.DeepNode> grows, so that shared nodes stay shared
---@return gpulua.DeepNode
function tree.rewrite(node, replaced)
  if not replaced[node] then
    local copy, changed = tree.plain_copy(node), false
    for index, operand in ipairs(node) do
      copy[index] = tree.rewrite(operand, replaced)
      changed = changed or copy[index] ~= operand
    end
    copy.style = node.style
    replaced[node] = changed and copy or node
  end
  return replaced[node]
end

---@param root gpulua.DeepNode
---@return gpulua.DeepNode[] nodes each once, operands first
function tree.nodes(root)
  local list, seen = {}, {}
  local function visit(node)
    if not seen[node] then
      seen[node] = true
      for _, operand in ipairs(node) do
        visit(operand)
      end
      list[#list + 1] = node
    end
  end
  visit(root)
  return list
end

---@param root gpulua.DeepNode
---@return table<string, integer> counts of each operation, type, and both as in "f16 /"
function tree.census(root)
  local counts = {}
  for _, node in ipairs(tree.nodes(root)) do
    for _, key in ipairs { node.op, node.type.name, node.type.name .. " " .. node.op } do
      counts[key] = (counts[key] or 0) + 1
    end
  end
  return counts
end

return tree
