-- An experiment as one HTML file that loads nothing else.

local changes = require "gpulua.listing.changes"
local code = require "gpulua.experiment.report.code"
local headline = require "gpulua.experiment.report.headline"
local maps = require "gpulua.maps"
local markup = require "gpulua.experiment.report.markup"
local page = require "gpulua.experiment.report.page"
local plot = require "gpulua.experiment.report.plot"
local text = require "gpulua.text"
local words = require "gpulua.experiment.report.words"

local element = markup.element

-- A table longer than this opens with its best rows first.
local MOST_UNSORTED = 20
local MOST_DIFFS, MOST_DIFF_LINES = 8, 400

---@param finding gpulua.lab.Finding
---@return gpulua.lab.Markup
local function card(finding)
  return element("div", {
    element("small", { (finding.title:gsub("^%l", string.upper)) }),
    element("b", { finding.figure }),
    maps.convert(finding.notes, markup.sentence),
  })
end

---@param device gpulua.ExperimentDevice
---@return string|false
local function tally(device)
  local counts = { within = 0, outside = 0, failed = 0 }
  for _, row in ipairs(device.rows) do
    local kind = row.kind and "failed"
      or row.within_tolerance and "within"
      or row.count and "outside"
    counts[kind or "other"] = (counts[kind] or 0) + 1
  end
  local layout = "%s within tolerance, %d outside, %d failed"
  return counts.within + counts.outside > 0
    and layout:format(words.plural(counts.within, "row"), counts.outside, counts.failed)
end

---@param row gpulua.Row
---@param device gpulua.ExperimentDevice
---@param columns gpulua.lab.Column[]
---@return gpulua.lab.Markup
local function row_body(row, device, columns)
  local cells, notes = { element("th", { scope = "row", row.name }) }, {}
  for _, column in ipairs(columns) do
    local number = column.number(row)
    local exact = number and text.number(number)
    cells[#cells + 1] = element(
      "td",
      { title = exact, data_name = column.title, number and column.show(number) or "–" }
    )
  end
  local verdict, class = words.verdict(row, device)
  cells[#cells + 1] =
    element("td", { class = "verdict", element("span", { class = class, verdict }) })
  for index, detail in ipairs(words.details(row)) do
    notes[index] = element(detail:find("\n") and "pre" or "span", { detail })
  end
  return element("tbody", {
    element("tr", cells),
    #notes > 0 and element("tr", { element("td", { class = "notes", colspan = #cells, notes }) }),
    "\n",
  })
end

---@param device gpulua.ExperimentDevice
---@return gpulua.lab.Markup
local function figures(device)
  local columns = words.columns(device.rows)
  local titles = { element("th", { element("button", { "variant" }) }) }
  for index, column in ipairs(columns) do
    titles[index + 1] = element("th", { class = "figure", element("button", { column.title }) })
  end
  titles[#titles + 1] = element("th", { element("button", { "verdict" }) })
  local rows = #device.rows > MOST_UNSORTED and words.by_merit(device.rows) or device.rows
  local bodies = maps.convert(rows, row_body, device, columns)
  local head = element("thead", { element("tr", titles) })
  local class = #rows > MOST_UNSORTED and "panel long" or "panel"
  return element("div", { class = class, element("table", { head, bodies }) })
end

---@param lines gpulua.DiffLine[]
---@return table
local function diff_body(lines)
  local classes, parts = { ["+"] = "added", ["-"] = "removed", ["@"] = "source" }, {}
  for index, hunk in ipairs(changes.hunks(lines, code.CONTEXT)) do
    parts[#parts + 1] = index > 1 and element("span", { class = "gap", "⋯" }) or nil
    for _, line in ipairs(hunk) do
      if #parts >= MOST_DIFF_LINES then
        return { parts, element("span", { class = "gap", "⋯ result:diff(row) gives the rest" }) }
      end
      parts[#parts + 1] = element("span", { class = classes[line.op], line.op .. " " .. line.text })
    end
  end
  return parts
end

---@param report gpulua.lab.Report
---@param device gpulua.ExperimentDevice
---@return table|false
local function machine_code(report, device)
  local blocks, reason = {}, nil
  for index, row in ipairs(words.by_merit(device.rows)) do
    if index > 1 and #blocks < MOST_DIFFS and row.status == "ok" and not row.same_as then
      local lines, why = code.if_available(report.diff, row)
      reason = why or reason
      if not lines then
        break
      end
      local change = ("%d added, %d removed"):format(changes.count(lines))
      blocks[#blocks + 1] = element("details", {
        class = "panel",
        open = #blocks == 0 and "",
        element("summary", { element("b", { row.name }), " ", change }),
        element("pre", { diff_body(lines) }),
      })
    end
  end
  return (#blocks > 0 or reason ~= nil)
    and {
      element("h3", { "Machine code, against strict" }),
      #blocks > 0 and blocks or element("p", { "None to show: ", reason }),
    }
end

---@param device gpulua.ExperimentDevice
---@param report gpulua.lab.Report
---@return gpulua.lab.Markup
local function section(device, report)
  local chart, counts = plot(device, report.tolerance), tally(device)
  local findings, nonfinite = headline.findings(device), headline.nonfinite(device)
  return element("section", {
    element("h2", { device.name, element("small", { device.id, " · ", device.toolchain }) }),
    nonfinite ~= nil and element("div", { class = "panel caution", markup.sentence(nonfinite) }),
    #findings > 0 and element("div", { class = "cards", maps.convert(findings, card) }),
    chart and element("div", { class = "panel", chart }),
    counts and element("h3", { counts }),
    figures(device),
    machine_code(report, device),
  })
end

---@param report gpulua.lab.Report
---@return string
return function(report)
  local summary = ("%s, compared with %s. Tolerance: %s"):format(
    words.plural(#report.rows, "row"),
    report.reference,
    words.tolerance(report)
  )
  return page {
    name = report.name,
    kind = "experiment",
    lead = maps.convert(maps.flatten { { summary }, words.remarks(report) }, markup.sentence),
    body = {
      maps.convert(report.devices, section, report),
      report.check
        and require "gpulua.check.html"(require("gpulua.check.result").state(report.check)),
    },
    method = "Times are medians of device time, and spread is their interquartile range. ",
  }
end
