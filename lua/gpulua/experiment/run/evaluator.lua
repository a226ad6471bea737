-- Evaluates variants on one target of an experiment: it builds and measures them, and gives rows.

local Bench = require "gpulua.experiment.run.bench"
local building = require "gpulua.experiment.run.building"
local cause = require "gpulua.experiment.run.cause"
local changes = require "gpulua.listing.changes"
local code = require "gpulua.experiment.report.code"
local core = require "gpulua.core"
local errors = require "gpulua.errors"
local maps = require "gpulua.maps"
local ranking = require "gpulua.experiment.report.ranking"
local options = require "gpulua.experiment.plan.options"
local variant = require "gpulua.experiment.plan.variant"

---Devices whose times may be ranked together have the same key.
---@class gpulua.lab.DeviceKind
---@field key string
---@field name string
---@field toolchain string
---@field driver string?

---@class gpulua.lab.Evaluator
---@field strict gpulua.lab.Entry
---@field context gpulua.Context
---@field device gpulua.lab.DeviceKind
---@field on_row fun(row: gpulua.Row?)
---@field private study gpulua.lab.Study
---@field private finished integer
---@field private bench? gpulua.lab.Bench nil on a compile-only target
local Evaluator = {}
Evaluator.__index = Evaluator

-- Nothing is measured while compilers run, so a batch is several builds for each core.
local BUILDS_PER_CORE = 4
-- Builds are kept only for their machine code, and a large sweep would fill memory with them.
local MOST_BUILDS_KEPT = 1000

---A variant's entry before anything is known of it.
---@param subject gpulua.lab.Variant
---@return gpulua.lab.Entry
function Evaluator:pending(subject)
  local row = { name = subject.name, params = subject.params, status = "pending" }
  row.device, row.device_name = self.context.device.id, self.device.name
  return { row = row, variant = subject, device = self.device }
end

---@param variants gpulua.lab.Variant[]
---@return gpulua.lab.Entry[]
function Evaluator:build(variants)
  local entries = {}
  for index, subject in ipairs(variants) do
    entries[index] = self:pending(subject)
  end
  building.build(self.study, self.context, entries)
  return entries
end

---@param subject gpulua.lab.Variant
---@return any data
function Evaluator:describe(subject)
  return self.bench and Bench.describe(self.study, subject) or ""
end

---@param entry gpulua.lab.Entry
function Evaluator:measure(entry)
  if entry.builds and self.bench then
    self.bench:measure(entry)
  elseif entry.builds then
    entry.row.status, entry.identity = "ok", building.code_digest(entry.builds)
    entry.row.code = code.summary(entry.builds, self.strict.builds)
  end
end

---@param row gpulua.Row
---@param study gpulua.lab.Study
local function require_success(row, study)
  if row.kind then
    local hint = next(row.params) and " (" .. variant.label(row.params) .. ")" or ""
    local layout = "the experiment's %s build%s failed on %s: %s%s"
    local check = study.check and "\n" .. require("gpulua.check.text").report(study.check, true)
    errors.raise(row.kind, layout, row.name, hint, row.device, row.message, check or "")
  end
end

---Builds and measures the strict row. Without it there is nothing to compare, so its failure is an
---error unless the user gave a reference, or an earlier target has one.
---@param study gpulua.lab.Study
---@param context gpulua.Context
---@param device gpulua.lab.DeviceKind
---@param on_row fun(row: gpulua.Row?)
---@return gpulua.lab.Evaluator
function Evaluator.open(study, context, device, on_row)
  local self = { study = study, context = context, device = device, on_row = on_row, finished = 0 }
  setmetatable(self, Evaluator)
  local settings = study.settings
  local variants = { settings.strict }
  if type(settings.reference) == "string" then
    local own = { kernel = settings.reference, waive = false }
    variants[2] = { name = "reference", params = maps.merge(settings.strict.params, own) }
  end
  local entries = self:build(variants)
  self.strict = entries[1]
  local is_needed = settings.reference_is_build
  if context.device.type ~= "target" then
    self.bench = Bench.new(study, context, entries[#entries])
    study.anchor = study.anchor or self.bench
    is_needed = is_needed and (study.anchor == self.bench or self.bench:is_exhaustive())
  elseif study.anchor then
    is_needed = false
  end
  if is_needed then
    require_success(entries[#entries].row, study)
  end
  self:measure(self.strict)
  if is_needed or (study.anchor == self.bench and self.strict.row.kind == "usage") then
    require_success(self.strict.row, study)
  end
  on_row(self.strict.row)
  return self
end

---The configuration of a relaxed row is also run strictly, which shows both what relaxing gains
---and what causes its errors.
---@param entries gpulua.lab.Entry[]
function Evaluator:run_controls(entries)
  local asked, controls = {}, {}
  for _, entry in ipairs(entries) do
    local row = entry.row
    if row.status == "ok" and ranking.is_relaxed(row, self.strict.row) then
      local strict, waiver = cause.controls(row, self.context.device.backend)
      local in_question = cause.is_in_question(row, self.strict.row)
      if in_question or row.within_tolerance then
        asked[#asked + 1] = { entry = entry, at = #controls + 1, in_question = in_question }
        controls[#controls + 1], controls[#controls + 2] = strict, in_question and waiver or nil
      end
    end
  end
  local built = self:build(controls)
  for _, item in ipairs(asked) do
    local strict, waiver = built[item.at], built[item.at + 1]
    self:measure(strict)
    item.entry.row.unrelaxed = strict.row.seconds and strict.row
    if item.in_question then
      self:measure(waiver)
      cause.conclude(item.entry, strict, waiver)
    end
  end
end

---@param variants gpulua.lab.Variant[]
---@param on_entry? fun(index: integer, entry: gpulua.lab.Entry) called as each is finished
---@return gpulua.lab.Entry[]
function Evaluator:evaluate(variants, on_entry)
  local entries, size = {}, BUILDS_PER_CORE * core.cores()
  for first = 1, #variants, size do
    local batch =
      self:build(table.move(variants, first, math.min(first + size - 1, #variants), 1, {}))
    for _, entry in ipairs(batch) do
      self:measure(entry)
      entry.is_strict_twin = entry.identity and entry.identity == self.strict.identity or nil
      self.on_row(entry.row)
    end
    self:run_controls(batch)
    for _, entry in ipairs(batch) do
      entries[#entries + 1], self.finished = entry, self.finished + 1
      if on_entry then
        on_entry(#entries, entry)
      end
      entry.builds = self.finished <= MOST_BUILDS_KEPT and entry.builds or nil
    end
  end
  return entries
end

---The entry's builds. Those of another rank, or that were let go, are made again.
---@param entry gpulua.lab.Entry
---@return gpulua.Build[]
function Evaluator:builds_of(entry)
  if entry.keys and not entry.builds then
    local again = entry.keys == self.strict.keys and self.strict or self:build({ entry.variant })[1]
    entry.builds = again.keys == entry.keys and again.builds or nil
  end
  if not entry.builds then
    errors.raise("unavailable", "this process does not have the build of '%s'", entry.row.name)
  end
  return entry.builds
end

---@param strict gpulua.lab.Entry
---@param entry gpulua.lab.Entry
---@return gpulua.DiffLine[]
function Evaluator:diff(strict, entry)
  local old, backend = self:builds_of(strict), self.context.device.backend
  return changes.between(old, self:builds_of(entry), function(builds)
    local row = builds == old and strict.row or entry.row
    local more =
      { options = options.join(backend, row.options, changes.LINE_OPTIONS), waive = row.waived }
    return self:build({ { name = row.name, params = maps.merge(row.params, more) } })[1].builds
  end)
end

return Evaluator
