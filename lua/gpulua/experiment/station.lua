-- One target of an experiment: it takes variants and gives finished rows.

local Bench = require "gpulua.experiment.bench"
local building = require "gpulua.experiment.building"
local code = require "gpulua.experiment.code"
local core = require "gpulua.core"
local errors = require "gpulua.errors"
local options = require "gpulua.experiment.options"
local variant = require "gpulua.experiment.variant"

---Devices whose times may be ranked together have the same key.
---@class gpulua.lab.DeviceKind
---@field key string
---@field name string
---@field toolchain string
---@field driver string?

---@class gpulua.lab.Station
---@field strict gpulua.lab.Entry
---@field context gpulua.Context
---@field device gpulua.lab.DeviceKind
---@field on_row fun(row: gpulua.Row?)
---@field private study gpulua.lab.Study
---@field private bench? gpulua.lab.Bench nil on a compile-only target
local Station = {}
Station.__index = Station

-- Nothing is measured while compilers run, so a batch is several builds for each core.
local BUILDS_PER_CORE = 4

---A variant's entry before anything is known of it.
---@param subject gpulua.lab.Variant
---@return gpulua.lab.Entry
function Station:pending(subject)
  local row = { name = subject.name, params = subject.params, status = "pending" }
  row.device, row.device_name = self.context.device.id, self.device.name
  return { row = row, variant = subject, device = self.device }
end

---@param variants gpulua.lab.Variant[]
---@return gpulua.lab.Entry[]
function Station:build(variants)
  local entries = {}
  for index, subject in ipairs(variants) do
    entries[index] = self:pending(subject)
  end
  building.build(self.study, self.context, entries)
  return entries
end

---@param subject gpulua.lab.Variant
---@return any data
function Station:describe(subject)
  return self.bench and Bench.describe(self.study, subject) or ""
end

---@param entry gpulua.lab.Entry
function Station:measure(entry)
  if entry.builds and self.bench then
    self.bench:measure(entry)
  elseif entry.builds then
    entry.row.status, entry.identity = "ok", building.code_digest(entry.builds)
    entry.row.code = code.summary(entry.builds, self.strict.builds)
  end
end

---@param row gpulua.Row
local function require_success(row)
  if row.kind then
    local hint = next(row.params) and " (" .. variant.label(row.params) .. ")" or ""
    errors.raise(row.kind, "the experiment's %s build%s failed: %s", row.name, hint, row.message)
  end
end

---Builds and measures the strict row. Without it there is nothing to compare, so its failure is an
---error unless the user gave a reference, or an earlier target has one.
---@param study gpulua.lab.Study
---@param context gpulua.Context
---@param device gpulua.lab.DeviceKind
---@param on_row fun(row: gpulua.Row?)
---@return gpulua.lab.Station
function Station.open(study, context, device, on_row)
  local self = { study = study, context = context, device = device, on_row = on_row }
  setmetatable(self, Station)
  local settings = study.settings
  local variants = { settings.strict }
  if type(settings.reference) == "string" then
    local changes = { kernel = settings.reference, waive = false }
    variants[2] = { name = "reference", params = variant.merge(settings.strict.params, changes) }
  end
  local entries = self:build(variants)
  self.strict = entries[1]
  local is_needed = settings.reference_is_build
  if context.device.type ~= "target" then
    self.bench = Bench.new(study, context, entries[#entries])
    study.anchor = study.anchor or self.bench
    is_needed = is_needed and (study.anchor == self.bench or self.bench:is_exhaustive())
  end
  if is_needed then
    require_success(entries[#entries].row)
  end
  self:measure(self.strict)
  if is_needed or (study.anchor == self.bench and self.strict.row.kind == "usage") then
    require_success(self.strict.row)
  end
  on_row(self.strict.row)
  return self
end

---Tells the effect of a row's waivers from that of its options, by two more builds of the same
---configuration without the relaxing options: one strict, and one with just the waivers.
---@param entry gpulua.lab.Entry
function Station:find_cause(entry)
  local row = entry.row
  local has_waivers = #(row.waived or {}) > #(self.strict.row.waived or {})
  if not has_waivers or row.status ~= "ok" or row.mismatches == 0 or row.repeatable == false then
    return
  end
  local kept = options.without_relaxing(self.context.device.backend, row.options)
  local variants = {}
  for index, waive in ipairs { false, row.waived } do
    local params = variant.merge(entry.variant.params, { options = kept, waive = waive })
    variants[index] =
      { name = row.name .. (waive and " (waiver alone)" or " (strict)"), params = params }
  end
  local strict, waiver = table.unpack(self:build(variants))
  self:measure(strict)
  self:measure(waiver)
  if strict.row.status ~= "ok" or waiver.row.status ~= "ok" then
    return
  end
  local field = self.bench and "outputs" or "identity"
  row.waiver = #kept < #row.options and waiver.row or nil
  if entry[field] ~= strict[field] then
    row.cause = entry[field] == waiver[field] and "waiver"
      or waiver[field] == strict[field] and "options"
      or "both"
  end
end

---@param variants gpulua.lab.Variant[]
---@param on_entry? fun(index: integer, entry: gpulua.lab.Entry) called as each is finished
---@return gpulua.lab.Entry[]
function Station:evaluate(variants, on_entry)
  local entries, size = {}, BUILDS_PER_CORE * core.cores()
  for first = 1, #variants, size do
    local batch = table.move(variants, first, math.min(first + size - 1, #variants), 1, {})
    for _, entry in ipairs(self:build(batch)) do
      self:measure(entry)
      self:find_cause(entry)
      entries[#entries + 1] = entry
      if on_entry then
        on_entry(#entries, entry)
      end
      self.on_row(entry.row)
    end
  end
  return entries
end

return Station
