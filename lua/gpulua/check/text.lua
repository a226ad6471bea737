-- A check as a compiler would print it.

local core = require "gpulua.core"
local maps = require "gpulua.maps"
local terminal = require "gpulua.terminal"
local words = require "gpulua.check.words"

local text = {}

---@param finding gpulua.CheckFinding
---@param file file*|false where it goes, which decides whether it has colours
---@return string
function text.finding(finding, file)
  local function paint(style, value)
    return terminal.paint(file and style or nil, value, file or nil)
  end
  local is_error, number = words.is_error(finding), tostring(finding.line)
  local margin = (" "):rep(#number)
  local lines = {
    ("%s %s %s [%s]"):format(
      paint("bold", ("%s:%d:"):format(finding.file, finding.line)),
      is_error and paint("red", "error:") or paint("yellow", "warning:"),
      core.printable(finding.message),
      finding.kind
    ),
  }
  lines[2] = finding.text and ("  %s | %s"):format(number, core.printable(finding.text))
  lines[#lines + 1] = ("  %s = %s"):format(margin, core.printable(words.circumstances(finding)))
  return table.concat(lines, "\n")
end

---@param report gpulua.check.Report
---@return string
function text.summary(report)
  local first = ("%s: %s"):format(report.name, words.summary(report))
  return core.printable(table.concat(maps.flatten { { first }, words.coverage(report) }, "\n  "))
end

---@param report gpulua.check.Report
---@param is_plain? boolean whether it has no colours, even if standard output is a terminal
---@return string
function text.report(report, is_plain)
  local findings = maps.convert(report.findings, text.finding, not is_plain and io.stdout)
  return table.concat(maps.flatten { { text.summary(report) }, findings }, "\n")
end

return text
