-- Says what a shrunken failure is: its code and its values.

local formats = require "gpulua.doctor.deep.formats"
local source = require "gpulua.doctor.deep.source"
local syntax = require "gpulua.doctor.deep.syntax"
local tree = require "gpulua.doctor.deep.tree"

---@param type gpulua.DeepFormat
---@param value number
---@return gpulua.DeepValue
local function shown(type, value)
  local text = type.precision and syntax.number(value) or tostring(value)
  if not type.precision and not type.signed and value < 0 then
    text = ("0x%x"):format(value)
  end
  return { value = text, bits = formats.bits(type, value) }
end

---@param dialect gpulua.DeepDialect
---@param outcome gpulua.DeepOutcome one with a fault
---@return gpulua.DeepFinding
return function(dialect, outcome)
  local case, fault = outcome.case, assert(outcome.fault)
  local code, inputs = source.excerpt(dialect, case)
  local finding = {
    count = 1,
    number = case.number,
    group = case.group,
    code = code,
    source = source.program(dialect, { case }, 1).text,
    instruction = fault.instruction,
    inputs = {},
  }
  for index, input in ipairs(inputs) do
    local values = {}
    for trip = 1, fault.lane and (input.trips or 1) or 0 do
      values[trip] =
        shown(input.node.type, input.node.values[(fault.lane + trip - 2) % tree.LANES + 1])
    end
    finding.inputs[index] = { name = input.name, values = values }
  end
  if fault.lane then
    finding.expected = shown(case.root.type, assert(tree.evaluate(case.root))[fault.lane])
    finding.actual = shown(case.root.type, fault.actual)
  end
  return finding
end
