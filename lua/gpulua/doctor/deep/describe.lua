-- The text of a deep check.

local terminal = require "gpulua.terminal"

---@param value gpulua.DeepValue
---@return string
local function with_bits(value)
  return ("%s (%s)"):format(value.value, value.bits)
end

---@param finding gpulua.DeepFinding
---@return string
local function describe_finding(finding)
  local title = ("Expression %d, in groups of %d"):format(finding.number, finding.group)
    .. (finding.count > 1 and (", and %d like it"):format(finding.count - 1) or "")
    .. (finding.alone and ":" or ", only when built with others:")
  local lines = { terminal.paint("red", title), (finding.code:gsub("\n", "\n  ")) }
  for _, input in ipairs(finding.actual and finding.inputs or {}) do
    local values = {}
    for index, value in ipairs(input.values) do
      values[index] = input.values[2] and value.value or with_bits(value)
    end
    lines[#lines + 1] = ("%s = %s"):format(input.name, table.concat(values, ", "))
  end
  lines[#lines + 1] = finding.instruction and "became " .. finding.instruction
    or ("gave %s, not %s"):format(with_bits(finding.actual), with_bits(finding.expected))
  return table.concat(lines, "\n  ")
end

---@param check gpulua.DeepCheck
---@return string
return function(check)
  local excuses = {}
  for excuse, count in pairs(check.excuses) do
    excuses[#excuses + 1] = ("%d with %s"):format(count, excuse)
  end
  table.sort(excuses)
  local lines = {
    ("Seed %d, %d expressions, by %s in %.0f s: %d claimed, %d wrong; %d excused, %d differ."):format(
      check.seed,
      check.count,
      check.evidence,
      check.seconds,
      check.claimed,
      check.wrong,
      check.excused,
      check.differences
    ),
  }
  local function note(wanted, format, ...)
    lines[#lines + 1] = wanted and format:format(...) or nil
  end
  note(excuses[1], "Excused: %s.", table.concat(excuses, ", "))
  note(check.not_covered[1], "Not covered: %s.", table.concat(check.not_covered, ", "))
  note(check.error, "Not checked: %d. Error: %s", check.unchecked, check.error)
  note(check.control and check.differences == 0, "The control found no difference.")
  for _, finding in ipairs(check.findings) do
    lines[#lines + 1] = "\n" .. describe_finding(finding)
  end
  return table.concat(lines, "\n") .. "\n"
end
