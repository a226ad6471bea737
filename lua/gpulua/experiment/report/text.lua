-- An experiment as tables for a terminal.

local headline = require "gpulua.experiment.report.headline"
local maps = require "gpulua.maps"
local terminal = require "gpulua.terminal"
local words = require "gpulua.experiment.report.words"

-- A longer table shows only its best rows.
local MOST_ROWS = 40
local MOST_DETAIL_LINES = 6

local styles = { best = "green", poor = "yellow", failed = "red", plain = "dim" }

---@param device gpulua.ExperimentDevice
---@param rows gpulua.Row[]
---@return string
local function figures(device, rows)
  local columns, cells = words.columns(rows), {}
  local titles = { "variant" } ---@type gpulua.Column[]
  for index, column in ipairs(columns) do
    titles[index + 1] = { column.title, align = "right" }
  end
  titles[#titles + 1] = "verdict"
  for index, row in ipairs(rows) do
    cells[index] = { row.name }
    for position, column in ipairs(columns) do
      local number = column.number(row)
      cells[index][position + 1] = number and column.show(number) or "-"
    end
    local verdict, class = words.verdict(row, device)
    cells[index][#titles] = { verdict, style = styles[class] }
  end
  return terminal.table(titles, cells)
end

---Rows with the same details are listed once.
---@param rows gpulua.Row[]
---@return string
local function details(rows)
  local cells, firsts = {}, {}
  for _, row in ipairs(rows) do
    local lines = words.details(row)
    local whole = table.concat(lines, "\n")
    local first = firsts[whole]
    if first then
      first.others = first.others + 1
      first.cell[1] = ("%s and %d more"):format(first.name, first.others)
    else
      local name = { row.name, style = "dim" }
      firsts[whole] = { cell = name, name = row.name, others = 0 }
      local shown = 0
      for line in whole:gmatch("[^\n]+") do
        shown = shown + 1
        cells[#cells + 1] = shown <= MOST_DETAIL_LINES and { shown == 1 and name or "", line }
          or nil
      end
      cells[#cells + 1] = shown > MOST_DETAIL_LINES and { "", "..." } or nil
    end
  end
  return terminal.table({ "", "" }, cells)
end

---@param rows gpulua.Row[] those left out
---@return string
local function omission(rows)
  local layout = "and %s, of which %d failed; :save() writes them all\n"
  return layout:format(words.plural(#rows, "more row"), #maps.pluck(rows, "kind"))
end

---@param line string
---@return string
local function plain_line(line)
  return terminal.table({ "" }, { { line } })
end

---@param report gpulua.lab.Report
---@return string
return function(report)
  local layout = "%s: against %s, tolerance %s"
  local out = { plain_line(layout:format(report.name, report.reference, words.tolerance(report))) }
  for _, device in ipairs(report.devices) do
    local rows, rest = device.rows, nil
    if #rows > MOST_ROWS then
      local sorted = words.by_merit(rows)
      rows = table.move(sorted, 1, MOST_ROWS // 2, 1, {})
      rest = table.move(sorted, #rows + 1, #sorted, 1, {})
    end
    out[#out + 1] = "\n" .. plain_line(words.device(device)) .. figures(device, rows)
    out[#out + 1] = rest and omission(rest)
    local notes, nonfinite = details(rows), headline.nonfinite(device)
    out[#out + 1] = notes ~= "" and "\n" .. notes or nil
    out[#out + 1] = nonfinite and "\n" .. plain_line(nonfinite)
    for index, finding in ipairs(report.is_bisection and {} or headline.findings(device)) do
      local line = ("%s: %s; %s"):format(
        finding.title,
        finding.figure,
        table.concat(finding.notes, "; ")
      )
      out[#out + 1] = (index == 1 and "\n" or "") .. plain_line(line)
    end
  end
  for index, remark in ipairs(words.remarks(report)) do
    out[#out + 1] = (index == 1 and report.is_bisection and "\n" or "") .. plain_line(remark)
  end
  return table.concat(out):sub(1, -2)
end
