-- Foresees which expressions will cost their program a claim, so that they can be built apart. A
-- wrong guess costs only time or coverage: each result is judged by what its own build claims.

local backends = require "gpulua.backends"
local formats = require "gpulua.doctor.deep.formats"
local tree = require "gpulua.doctor.deep.tree"

---Whether a compiler can fold a node to a constant or a choice of constants, or knows its sign.
---@param node gpulua.DeepNode
---@return boolean
local function is_evident(node)
  local op = node.op
  if op == "abs" or op == "from_bool" or (op == "*" and node[1] == node[2]) then
    return true
  end
  for index = op == "select" and 2 or 1, #node do
    if not is_evident(node[index]) then
      return false
    end
  end
  return op ~= "input"
end

---Both sides of a choice count, even one that no input takes.
---@param node gpulua.DeepNode
---@param sign integer by which to multiply its values
---@param kinds table<string, boolean> gains "+0", "-0", "+" or "-" for each value, "unit" for 1 or -1, and "special" for an infinity or NaN
---@return table<string, boolean> kinds
local function add_kinds(node, sign, kinds)
  if node.op == "select" then
    return add_kinds(node[2], sign, add_kinds(node[3], sign, kinds))
  elseif node.op == "negate" then
    return add_kinds(node[1], -sign, kinds)
  end
  for _, value in ipairs(node.op == "from_bool" and { 0.0, 1.0 } or tree.evaluate(node) or {}) do
    local signed = sign * value
    kinds[signed == 0 and (1 / signed < 0 and "-0" or "+0") or signed < 0 and "-" or "+"] = true
    kinds.special = kinds.special or value - value ~= 0
    kinds.unit = kinds.unit or math.abs(value) == 1
  end
  return kinds
end

---The faults of NVIDIA's assembler that src/fpguard/nvidia/ptxas.c looks for.
---@param node gpulua.DeepNode
---@return boolean
local function confuses_zeros(node)
  if node.op == "abs" and is_evident(node[1]) then
    local kinds = add_kinds(node[1], 1, {})
    return kinds["-0"] or (kinds["+0"] and kinds["-"]) or false
  elseif node[1] and node.type.precision and is_evident(node) then
    local kinds = add_kinds(node, 1, {})
    return kinds["-0"] and kinds.unit or false
  end
  return false
end

---What src/fpguard/nvidia/nvvm.c also looks for on NVIDIA's OpenCL.
---@param node gpulua.DeepNode
---@return boolean
local function confuses_halves(node)
  local kinds = node[1] and node.type == formats.f16 and is_evident(node) and add_kinds(node, 1, {})
  return kinds and kinds["+0"] and (kinds["-"] or kinds["-0"] or kinds.special)
    or confuses_zeros(node)
end

---An integer that becomes a bf16. LLVM also makes that of a chain of conversions, and the repair of a
---comparison does with its zero.
---@param node gpulua.DeepNode
---@return boolean
local function rounds_twice(node)
  if node.op:find("^[<>]") or node.step == "least" or node.step == "greatest" then
    return node[1].type == formats.bf16
  end
  local has = node.type == formats.bf16 and tree.census(node) or {}
  return (has.from_integer or has.from_bool) ~= nil
end

---@param device gpulua.Device
---@param case gpulua.DeepCase
---@return boolean
return function(device, case)
  local is_nvidia = backends.is_nvidia(device)
  local has = tree.census(case.root)
  if not is_nvidia and has.bf16 and (has.f16 or has.through_f16) then
    return true
  end
  local is_suspect = device.backend == "cuda" and confuses_zeros
    or is_nvidia and confuses_halves
    or rounds_twice
  for _, node in ipairs(tree.nodes(case.root)) do
    if is_suspect(node) then
      return true
    end
  end
  return false
end
