-- Makes failing expressions as small as they can be while they still fail.

local formats = require "gpulua.doctor.deep.formats"
local syntax = require "gpulua.doctor.deep.syntax"
local tree = require "gpulua.doctor.deep.tree"

local PER_PROGRAM = 1000

---@param case gpulua.DeepCase
---@return integer
local function weight(case)
  local total = case.width > 1 and 1 or 0
  for _, node in ipairs(tree.nodes(case.root)) do
    total = total
      + (node.op == "input" and 2 or node.op == "constant" and 3 or 8)
      + (node.style and 1 or 0)
  end
  return total
end

---@param case gpulua.DeepCase
---@param dialect gpulua.DeepDialect
---@return gpulua.DeepCase[] smaller those that are one step away, and defined in every lane
local function reductions(case, dialect)
  local list, limit = {}, weight(case)
  local function offer(root, width)
    local smaller =
      { root = root, width = width or case.width, group = case.group, number = case.number }
    if weight(smaller) < limit and syntax.can_write(dialect, smaller) and tree.evaluate(root) then
      list[#list + 1] = smaller
    end
  end
  local function replace(node, other)
    offer(tree.rewrite(case.root, { [node] = other }))
  end

  offer(case.root, 1)
  for _, node in ipairs(tree.nodes(case.root)) do
    if node ~= case.root and node.type ~= formats.bool and node.op ~= "input" then
      -- An input that holds the node's exact values leaves the expected result as it was.
      replace(node, tree.input(node.type, assert(tree.evaluate(node))))
      if node[1] then
        offer(node)
      end
    end
    for _, operand in ipairs(node) do
      if operand.type == node.type and (node ~= case.root or not operand[1]) then
        replace(node, operand)
      end
    end
    if node.style then
      replace(node, tree.plain_copy(node))
    end
  end
  return list
end

---All the failures take each step together, since a build costs much more than an expression.
---@param tester gpulua.DeepTester
---@param failures gpulua.DeepOutcome[]
---@return gpulua.DeepOutcome[] smallest in the same order
return function(tester, failures)
  local smallest = table.move(failures, 1, #failures, 1, {})
  local waiting, next_waiting = {}, 1
  for index in ipairs(failures) do
    waiting[index] = index
  end
  while waiting[next_waiting] do
    local cases, owners, shrunk = {}, {}, {}
    while waiting[next_waiting] and #cases < PER_PROGRAM do
      local index = waiting[next_waiting]
      for _, case in ipairs(reductions(smallest[index].case, tester.dialect)) do
        cases[#cases + 1], owners[case] = case, index
      end
      next_waiting = next_waiting + 1
    end
    local outcomes = tester:check(cases)
    for _, case in ipairs(cases) do
      local index, outcome = owners[case], outcomes[case]
      if tester:is_failure(outcome) and weight(case) < weight(smallest[index].case) then
        waiting[#waiting + 1] = not shrunk[index] and index or nil
        smallest[index], shrunk[index] = outcome, true
      end
    end
  end
  return smallest
end
