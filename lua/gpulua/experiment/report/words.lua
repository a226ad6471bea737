-- The figures and phrases that the terminal table and the HTML report share.

local maps = require "gpulua.maps"
local text = require "gpulua.text"
local tolerance = require "gpulua.tolerance"

local words = {}

---With a point in every locale.
---@param layout string
---@param number number
---@return string
function words.decimal(layout, number)
  return (layout:format(number):gsub(",", "."))
end

---@param number number whole
---@return string
function words.count(number)
  local digits = ("%.0f"):format(number):reverse():gsub("%d%d%d", "%0,")
  return (digits:reverse():gsub("^,", ""))
end

---@param count integer
---@param noun string
---@return string
function words.plural(count, noun)
  return ("%s %s%s"):format(words.count(count), noun, count == 1 and "" or "s")
end

---@param items string[]
---@return string
function words.list(items)
  return table.concat(items, ", ", 1, #items - 1) .. (#items > 1 and " and " or "") .. items[#items]
end

---@param seconds number
---@return string
function words.time(seconds)
  for _, unit in ipairs { { "ns", 1e9 }, { "µs", 1e6 }, { "ms", 1e3 } } do
    if seconds * unit[2] < 999.5 then
      return words.decimal("%.3g ", seconds * unit[2]) .. unit[1]
    end
  end
  return words.decimal(seconds < 999.5 and "%.3g s" or "%.0f s", seconds)
end

---@param error number
---@return string
function words.ulp(error)
  return error % 1 == 0 and error < 1e7 and words.count(error) or words.decimal("%.3g", error)
end

---@param error number absolute or relative
---@return string
function words.error(error)
  return words.decimal("%.3g", error)
end

---@param ratio number
---@return string
function words.speedup(ratio)
  return words.decimal("%.2f×", ratio)
end

---Nine digits tell one `f32` from the next, and more would only be noise.
---@param number number|string|boolean
---@return string
local function value(number)
  if type(number) ~= "number" then
    return tostring(number)
  end
  local is_single = math.type(number) == "float" and ("f"):unpack(("f"):pack(number)) == number
  return is_single and words.decimal("%.9g", number) or text.number(number)
end

---Only in an exhaustive sweep is an output known to come from the input at the same index.
---@param row gpulua.Row
---@param worst gpulua.Worst
---@param title string
---@return string
local function describe_element(row, worst, title)
  local inputs = maps.convert(worst.inputs, value)
  local change = ("%s, not %s"):format(value(worst.actual), value(worst.expected))
  if row.sweep_seconds then
    return ("%s: input %s gives %s"):format(title, inputs[1], change)
  end
  local there = #inputs > 0 and (" (inputs there: %s)"):format(table.concat(inputs, ", ")) or ""
  return ("%s: element %d is %s%s"):format(title, worst.index, change, there)
end

local changes = {
  { "nan_changes", "NaN" },
  { "infinity_changes", "infinite" },
  { "subnormal_changes", "subnormal" },
  { "zero_sign_changes", "sign of zero" },
}

---@param row gpulua.Row
---@return string?
local function describe_changes(row)
  local parts = {}
  for _, change in ipairs(changes) do
    local count = row[change[1]] or 0
    parts[#parts + 1] = count > 0 and words.count(count) .. " " .. change[2] or nil
  end
  return #parts > 0 and "changes: " .. table.concat(parts, ", ") or nil
end

---@param row gpulua.Row
---@return string?
local function describe_cause(row)
  local rules, alone = row.waived or {}, row.waiver and row.waiver.mismatches
  if row.cause == "waiver" then
    local waived = #rules > 2 and #rules .. " rules" or table.concat(rules, " and ")
    return "caused by waiving " .. waived .. (row.waiver and "; the options add nothing" or "")
  elseif row.cause == "options" then
    return "caused by the options; their waivers alone change nothing"
  elseif row.cause == "both" then
    local effect = alone and "differ on " .. words.plural(alone, "element") or "change it too"
    return "caused by options and waivers; the waivers alone " .. effect
  end
end

---What a table's columns leave unsaid of a row.
---@param row gpulua.Row
---@return string[]
function words.details(row)
  local lines = {}
  lines[#lines + 1] = row.message
  lines[#lines + 1] = row.worst and describe_element(row, row.worst, "worst")
  local outlier = row.first_outlier
  if
    outlier
    and not (row.worst and row.worst.index == outlier.index and row.worst.output == outlier.output)
  then
    lines[#lines + 1] = describe_element(row, outlier, "first outlier")
  end
  if not row.outliers and (row.max_absolute or 0) > 0 and row.max_relative then
    local layout = "largest errors: %s absolute, %s relative"
    lines[#lines + 1] = layout:format(words.error(row.max_absolute), words.error(row.max_relative))
  end
  lines[#lines + 1] = describe_changes(row)
  lines[#lines + 1] = describe_cause(row)
  lines[#lines + 1] = row.difference and "not reproducible: " .. row.difference
  lines[#lines + 1] = row.repeatable == false and "its results differ from run to run" or nil
  return lines
end

---@param row gpulua.Row
---@param device gpulua.ExperimentDevice
---@return string phrase
---@return "best"|"good"|"poor"|"failed"|"plain" class
function words.verdict(row, device)
  if row.status ~= "ok" then
    return (row.status:gsub("_", " ")), row.status == "pending" and "plain" or "failed"
  elseif row == device.best then
    return "best", "best"
  elseif row == device.best_conformant then
    return "fastest conformant", "best"
  elseif row.within_tolerance == false then
    return "out of tolerance", "poor"
  elseif row.same_as then
    return "same binary as " .. row.same_as, "plain"
  end
  return "ok", row.within_tolerance and "good" or "plain"
end

---@param device gpulua.ExperimentDevice
---@return string
function words.device(device)
  return ("%s, %s, %s"):format(device.id, device.name, device.toolchain)
end

---@param report gpulua.lab.Report
---@return string
function words.tolerance(report)
  return report.tolerance and tolerance.describe(report.tolerance) or "exact"
end

---@param define string
---@return string
function words.unused(define)
  return ("no source or header mentions the define %s, so it may be misspelt"):format(define)
end

---Whether the strict rows of two devices differ, where `reproducible` might mend that.
---@param report gpulua.lab.Report
---@return boolean
local function targets_differ(report)
  local first
  for _, device in ipairs(report.devices) do
    local row = device.rows[1]
    if row and row.mismatches and row.reproducible == nil and row.repeatable ~= false then
      first = first or row
      if row.mismatches ~= first.mismatches or row.mean_ulp ~= first.mean_ulp then
        return true
      end
    end
  end
  return false
end

---Sentences about the experiment as a whole.
---@param report gpulua.lab.Report
---@return string[]
function words.remarks(report)
  local resumed, pending, lines = 0, 0, {}
  for _, row in ipairs(report.rows) do
    resumed, pending =
      resumed + (row.resumed and 1 or 0), pending + (row.status == "pending" and 1 or 0)
  end
  if report.is_bisection then
    lines[1] = report.culprit and "smallest set that changes the result: " .. report.culprit.name
      or "all the options together do not change the result"
  end
  lines[#lines + 1] = targets_differ(report)
      and "the targets differ even when strict; policy = { reproducible = true } makes their math agree"
    or nil
  for _, define in ipairs(report.unused_defines) do
    lines[#lines + 1] = words.unused(define)
  end
  lines[#lines + 1] = resumed > 0
      and words.plural(resumed, "row") .. " from an earlier run; resume = false measures again"
    or nil
  lines[#lines + 1] = pending > 0 and words.plural(pending, "row") .. " left to other shards" or nil
  return lines
end

---@class gpulua.lab.Column
---@field title string
---@field number fun(row: gpulua.Row): number?
---@field show fun(number: number): string

---@param title string
---@param show fun(number: number): string
---@param field string
---@param holder? string the row's table that has the field
---@return gpulua.lab.Column
local function column(title, show, field, holder)
  return {
    title = title,
    show = show,
    number = function(row)
      return (holder and (row[holder] or {}) or row)[field]
    end,
  }
end

---These errors have columns where they are judged, and are otherwise among a row's details.
---@param title string
---@param field string
---@return gpulua.lab.Column
local function error_column(title, field)
  return {
    title = title,
    show = words.error,
    number = function(row)
      return row.outliers and row[field]
    end,
  }
end

local columns = {
  column("time", words.time, "seconds"),
  {
    title = "spread",
    number = function(row)
      return row.spread and row.seconds > 0 and 100 * row.spread / row.seconds or nil
    end,
    show = function(percent)
      return words.decimal("%.1f%%", percent)
    end,
  },
  column("speed-up", words.speedup, "speedup"),
  column("by relaxing", words.speedup, "relaxing_speedup"),
  column("mismatches", words.count, "mismatches"),
  column("max ULP", words.ulp, "max_ulp"),
  column("mean ULP", words.ulp, "mean_ulp"),
  error_column("max absolute", "max_absolute"),
  error_column("max relative", "max_relative"),
  column("outliers", words.count, "outliers"),
  column("lines added", words.count, "added", "code"),
  column("removed", words.count, "removed", "code"),
  column("fused", words.count, "fused", "code"),
  column("approximate", words.count, "approximate", "code"),
  column("flushing", words.count, "flushing", "code"),
  column("registers", words.count, "registers", "code"),
  column("spills", words.count, "spills", "code"),
}

---The columns of figures in which any of these rows has one.
---@param rows gpulua.Row[]
---@return gpulua.lab.Column[]
function words.columns(rows)
  local used = {}
  for _, candidate in ipairs(columns) do
    for _, row in ipairs(rows) do
      if candidate.number(row) then
        used[#used + 1] = candidate
        break
      end
    end
  end
  return used
end

---The strict row, then those within tolerance, the others that ran and the failures, each by time.
---@param rows gpulua.Row[]
---@return gpulua.Row[]
function words.by_merit(rows)
  local sorted, positions = table.move(rows, 1, #rows, 1, {}), {}
  for index, row in ipairs(rows) do
    positions[row] = index
  end
  local function tier(row)
    return row == rows[1] and 0 or row.within_tolerance and 1 or row.status == "ok" and 2 or 3
  end
  table.sort(sorted, function(a, b)
    if tier(a) ~= tier(b) then
      return tier(a) < tier(b)
    elseif a.seconds ~= b.seconds then
      return (a.seconds or math.huge) < (b.seconds or math.huge)
    end
    return positions[a] < positions[b]
  end)
  return sorted
end

return words
