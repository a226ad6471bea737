-- What gpu.check gives.

local class = require "gpulua.class"
local gpu = require "gpulua"
local json = require "gpulua.json"
local maps = require "gpulua.maps"
local save = require "gpulua.experiment.report.save"

local result = {}

local JSON_VERSION = 1

---What a JSON report has of a check.
---@param report gpulua.check.Report
---@return table
function result.plain(report)
  local plain = { name = report.name, findings = report.findings, notes = report.notes }
  plain.ran, plain.skipped =
    json.object(maps.merge(report.ran)), json.object(maps.merge(report.skipped))
  plain.complete = report.complete
  return plain
end

---@type table<string, fun(report: gpulua.check.Report): string>
local formats = {}

function formats.json(report)
  local head = { format = "gpulua check", version = JSON_VERSION, gpulua = gpu.version }
  return json.encode(maps.merge(result.plain(report), head), { indent = true }) .. "\n"
end

function formats.html(report)
  local page = require "gpulua.experiment.report.page"
  return page { name = report.name, kind = "check", body = require "gpulua.check.html"(report) }
end

---@param path string
---@return fun(report: gpulua.check.Report)
function result.saver(path)
  local format = save.format_of(path, { "json", "html" })
  return function(report)
    save.write(path, formats[format](report))
  end
end

local methods = {}

local Check = class {
  name = "check",
  methods = methods,
  fields = { "name", "findings", "ran", "skipped", "notes", "complete", "outputs" },
  is_painted = true,
  describe = function(report)
    return "of " .. require("gpulua.check.text").report(report)
  end,
}

function methods:print()
  io.stdout:write(require("gpulua.check.text").report(Check.state(self)), "\n")
end

---@param path string
function methods:save(path)
  local report = Check.state(self)
  result.saver(path)(report)
end

result.new, result.is, result.state = Check.new, Check.is, Check.state

return result
