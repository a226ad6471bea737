-- Findings as the workflow commands of GitHub Actions.

local core = require "gpulua.core"

---@param text string
---@param special string a pattern for the characters that would end the field
---@return string
local function escape(text, special)
  return (
    core.printable(text):gsub(special, function(character)
      return ("%%%02X"):format(character:byte())
    end)
  )
end

---@param list gpulua.PlacedFinding[]
---@return string
return function(list)
  local lines = {}
  for index, finding in ipairs(list) do
    lines[index] = ("::%s file=%s,line=%d,title=%s::%s\n"):format(
      finding.level,
      escape(finding.file, "[%%\r\n:,]"),
      finding.line,
      escape("gpulua " .. finding.rule, "[%%\r\n:,]"),
      escape(finding.message, "[%%\r\n]")
    )
  end
  return table.concat(lines)
end
