-- What gpu.experiment gives: the rows, and the reports that are made from them.

local class = require "gpulua.class"
local code = require "gpulua.experiment.report.code"
local core = require "gpulua.core"
local defines = require "gpulua.experiment.plan.defines"
local errors = require "gpulua.errors"
local ranking = require "gpulua.experiment.report.ranking"
local save = require "gpulua.experiment.report.save"
local words = require "gpulua.experiment.report.words"

local result = {}

---What reports are made from.
---@class gpulua.lab.Report
---@field name string
---@field rows gpulua.Row[]
---@field devices gpulua.ExperimentDevice[]
---@field best? gpulua.Row
---@field best_conformant? gpulua.Row
---@field culprit? gpulua.Row
---@field complete boolean
---@field leader boolean
---@field is_bisection boolean
---@field reference string for people
---@field tolerance? gpulua.Tolerance
---@field check? gpulua.Check
---@field unused_defines string[]
---@field study gpulua.lab.Study
---@field evaluators table<gpulua.ExperimentDevice, gpulua.lab.Evaluator>
---@field diff fun(row: gpulua.Row): gpulua.DiffLine[] raises `unavailable` without machine code

local methods = {}

local Result = class {
  name = "experiment",
  methods = methods,
  fields = {
    "name",
    "rows",
    "best",
    "best_conformant",
    "devices",
    "culprit",
    "complete",
    "leader",
    "check",
    "unused_defines",
  },
  is_painted = true,
  describe = function(report)
    local found = report.check and require("gpulua.check.result").state(report.check)
    local check = found and "\n" .. require("gpulua.check.text").report(found)
    return require("gpulua.experiment.report.text")(report) .. (check or "")
  end,
}

---@param path string
function methods:save(path)
  local report = Result.state(self)
  local format = save.format_of(path, { "csv", "json", "html" })
  if report.leader then
    save.write(path, require("gpulua.experiment.report." .. format)(report))
  end
end

---@param path string
---@param settings gpulua.WinnerSettings
---@return boolean
function methods:save_winners(path, settings)
  return require("gpulua.tuning.save")(Result.state(self), path, settings)
end

function methods:print()
  if Result.state(self).leader then
    io.stdout:write(tostring(self), "\n")
  end
end

---@param row gpulua.Row|integer|string
---@return string
function methods:diff(row)
  local report = Result.state(self)
  for index, candidate in ipairs(report.rows) do
    if row == candidate or row == index or row == candidate.name then
      return code.format(report.diff(candidate))
    end
  end
  error(errors.new("usage", "diff takes a row of this experiment, or its name or position"))
end

---@param settings gpulua.lab.Settings
---@return string
local function describe_reference(settings)
  local given = settings.reference
  return given == nil and "the strict build"
    or type(given) == "string" and ("the strict build's kernel " .. given)
    or type(given) == "function" and "a Lua function"
    or "the given values"
end

---@param name string
---@param study gpulua.lab.Study
---@param outcomes gpulua.lab.Outcome[]
---@return gpulua.Experiment
function result.new(name, study, outcomes)
  local settings, place = study.settings, study.place
  local report = { name = name, rows = {}, devices = {}, complete = true }
  report.leader = not (place and place.job and place.index > 0)
  report.reference, report.tolerance = describe_reference(settings), settings.tolerance
  report.culprit, report.is_bisection = outcomes[1].culprit, settings.bisect ~= nil
  report.study, report.evaluators = study, {}
  report.check = study.check and require("gpulua.check.result").new(study.check)

  local origins, entries = {}, {}
  for _, outcome in ipairs(outcomes) do
    for _, group in ipairs(ranking.groups(outcome)) do
      local kind = group.device
      local toolchain = group.entries[1].toolchain or kind.toolchain
      local device = { name = kind.name, toolchain = toolchain, driver = kind.driver, rows = {} }
      device.id, device.best = group.entries[1].row.device, ranking.rank(group.entries)
      for index, entry in ipairs(group.entries) do
        device.rows[index], report.rows[#report.rows + 1] = entry.row, entry.row
        origins[entry.row] = { group = group, entry = entry }
        entries[#entries + 1] = entry
        report.complete = report.complete and entry.row.status ~= "pending"
      end
      device.best_conformant = ranking.fastest(device.rows, function(row)
        return row.conformant
      end)
      report.devices[#report.devices + 1], report.evaluators[device] = device, group.evaluator
      if not report.best then
        report.best, report.best_conformant = device.best, device.best_conformant
      end
    end
    entries[#entries + 1] = outcome.evaluator.strict
  end
  report.unused_defines = defines.unused(settings, entries)
  for _, define in ipairs(report.leader and report.unused_defines or {}) do
    core.warn(("%s: %s"):format(name, words.unused(define)))
  end

  function report.diff(row)
    local group, entry = origins[row].group, origins[row].entry
    return group.evaluator:diff(group.entries[1], entry)
  end
  return Result.new(report)
end

return result
