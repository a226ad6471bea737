-- What reports say about findings and checks.

local maps = require "gpulua.maps"
local plural = require("gpulua.experiment.report.words").plural
local scope = require "gpulua.check.scope"

local words = {}

local symbols = { add = "+", subtract = "-", multiply = "*", divide = "/" }

---@param value number
---@return number
local function narrowed(value)
  return (("f"):unpack(("f"):pack(value)))
end

---With no more digits than tell it from its neighbours, as an f32 if it is one.
---@param value number
---@return string
local function number(value)
  local is_narrow = narrowed(value) == value
  for digits = 6, is_narrow and 9 or 17 do
    local shown = ("%." .. digits .. "g"):format(value):gsub(",", ".")
    local read = tonumber(shown)
    if read and (is_narrow and narrowed(read) or read) == value then
      return shown
    end
  end
  return value ~= value and "NaN" or value > 0 and "infinity" or "-infinity"
end

---In the precision of the value that it stands beside.
---@param finding gpulua.CheckFinding
---@return string
local function exact(finding)
  local value, result = assert(finding.exact), assert(finding.result)
  local is_narrow = result ~= result or narrowed(result) == result
  local fits = math.abs(narrowed(value) - value) <= math.abs(value) * 1e-6
  return number(is_narrow and fits and narrowed(value) or value)
end

---@param item integer[]
---@return string
local function work_item(item)
  return ("work-item (%s)"):format(table.concat(item, ", "))
end

---@param finding gpulua.CheckFinding
---@return string
local function made(finding)
  local operands, symbol = maps.convert(finding.operands, number), symbols[finding.operation]
  local operation = symbol and table.concat(operands, " " .. symbol .. " ")
    or ("%s(%s)"):format(finding.operation, table.concat(operands, ", "))
  return ("%s gives %s%s%s"):format(
    operation,
    number(finding.result),
    finding.lane and " in lane " .. finding.lane or "",
    finding.exact and ", where exact arithmetic gives " .. exact(finding) or ""
  )
end

---@param finding table
---@return string
local function memory(finding)
  local space = finding.memory and finding.memory .. " memory" or "memory"
  return finding.variable and ("'%s' in %s"):format(finding.variable, space) or space
end

---@type table<gpulua.FindingKind, fun(finding: table): string>
local messages = { nan = made, infinity = made }

function messages.cancellation(finding)
  local first, second = finding.operands[1], finding.operands[2]
  return ("%s %s %s cancels, and an output is %s where exact arithmetic gives %s"):format(
    number(first),
    second < 0 and "-" or "+",
    number(math.abs(second)),
    number(finding.result),
    exact(finding)
  )
end

function messages.out_of_bounds(finding)
  local access = ("a %s of %s"):format(finding.access, plural(finding.size, "byte"))
  if finding.capacity == 0 then
    return ("%s through a pointer to no %s buffer"):format(access, finding.memory)
  end
  local layout = "%s at byte %d of %s, which has %d"
  return layout:format(access, finding.offset, memory(finding), finding.capacity)
end

function messages.race(finding)
  local other = finding.other
  return ("this %s of %s races with a write by %s%s"):format(
    finding.access,
    memory(finding),
    other.work_item and work_item(other.work_item) or "another work-item",
    other.file == finding.file and " on line " .. other.line
      or (" at %s:%d"):format(other.file, other.line)
  )
end

function messages.uninitialized(finding)
  local what = finding.variable and ("'%s'"):format(finding.variable) or "memory"
  return ("this reads %s before anything has written it, and the value is used"):format(what)
end

local only_for_messages =
  { "complaint", "access", "memory", "variable", "offset", "size", "capacity" }

---Gives the finding its `message`, in place of the fields that only serve that.
---@param finding table
---@return gpulua.CheckFinding
function words.describe(finding)
  finding.message = finding.complaint or messages[finding.kind](finding)
  for _, field in ipairs(only_for_messages) do
    finding[field] = nil
  end
  return finding
end

---@param finding gpulua.CheckFinding
---@return boolean
function words.is_error(finding)
  return finding.kind == "out_of_bounds"
    or finding.kind == "race"
    or finding.kind == "uninitialized"
end

---How often it happened, and where first.
---@param finding gpulua.CheckFinding
---@return string
function words.circumstances(finding)
  local parts = { plural(finding.count, finding.error and "output" or "time") }
  if finding.error and finding.error < math.huge then
    parts[1] = ("%s, with a relative error of up to %.2g"):format(parts[1], finding.error)
  end
  parts[#parts + 1] = finding.work_item and "first in " .. work_item(finding.work_item)
  parts[#parts + 1] = finding.kernel and "kernel " .. finding.kernel
  parts[#parts + 1] = finding.stage and ("stage '%s'"):format(finding.stage)
  parts[#parts + 1] = finding.operator and "operator " .. finding.operator
  return table.concat(parts, "; ")
end

---@param by_kind table<gpulua.FindingKind, string>
---@param layout string takes some kinds, and the text that they share
---@return string[]
local function grouped(by_kind, layout)
  local texts, kinds = {}, {}
  for _, kind in ipairs(scope.kinds) do
    local text = by_kind[kind]
    if text then
      texts[#texts + 1] = not kinds[text] and text or nil
      kinds[text] = kinds[text] and kinds[text] .. ", " .. kind or kind
    end
  end
  return maps.convert(texts, function(text)
    return layout:format(kinds[text], text)
  end)
end

---Which checks ran, and which could not.
---@param report gpulua.check.Report
---@return string[]
function words.coverage(report)
  return maps.flatten {
    grouped(report.ran, "checked for %s, by %s"),
    report.notes,
    grouped(report.skipped, "not checked for %s: %s"),
  }
end

---@param report gpulua.check.Report
---@return string
function words.summary(report)
  local count = #report.findings == 0 and "no findings" or plural(#report.findings, "finding")
  return count .. (report.complete and "" or ", but the check is incomplete")
end

return words
