-- A check as a section of an HTML report.

local maps = require "gpulua.maps"
local markup = require "gpulua.experiment.report.markup"
local words = require "gpulua.check.words"

local element = markup.element

---@param finding gpulua.CheckFinding
---@return gpulua.lab.Markup
local function panel(finding)
  local tone = words.is_error(finding) and "failed" or "poor"
  return element("div", {
    class = "panel finding",
    element("div", {
      class = "verdict",
      element("span", { class = tone, finding.kind }),
      element("b", { finding.file, ":", finding.line }),
    }),
    element("div", { finding.message }),
    finding.text and element("pre", { finding.text }) or false,
    element("small", { words.circumstances(finding) }),
  })
end

---@param report gpulua.check.Report
---@return gpulua.lab.Markup
return function(report)
  return element("section", {
    element("h2", { "Check", element("small", { words.summary(report) }) }),
    maps.convert(report.findings, panel),
    maps.convert(words.coverage(report), markup.sentence),
  })
end
