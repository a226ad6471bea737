-- Tells the effect of a row's waivers from that of its options, by two controls. Both have its
-- configuration without its relaxing options: one is strict, and the other has just the waivers.

local maps = require "gpulua.maps"
local options = require "gpulua.experiment.plan.options"
local variant = require "gpulua.experiment.plan.variant"

local cause = {}

---@param row gpulua.Row a relaxed one that ran
---@param strict gpulua.Row the experiment's
---@return boolean
function cause.is_in_question(row, strict)
  -- Against a given reference, a row may differ from strict by being right.
  local may_differ = row.mismatches ~= 0 or strict.mismatches ~= 0
  return may_differ and row.repeatable ~= false
end

---@param row gpulua.Row
---@param backend string
---@return gpulua.lab.Variant strict
---@return gpulua.lab.Variant waiver
function cause.controls(row, backend)
  local kept = options.without_relaxing(backend, row.options)
  local function control(suffix, waive)
    local params = maps.merge(row.params, { options = kept, waive = waive })
    return { name = row.name .. suffix, params = params }
  end
  local strict = control(" (strict)", false)
  if row.name == variant.label(row.params) then
    strict.name = variant.label(strict.params):gsub(" ?waive=false", ""):gsub("^ ", "")
    strict.name = strict.name ~= "" and strict.name or "strict"
  end
  return strict, control(" (waiver alone)", row.waived)
end

---Sets the row's `cause` and `waiver`. Where nothing ran, the binaries stand for the outputs.
---@param entry gpulua.lab.Entry
---@param strict gpulua.lab.Entry
---@param waiver gpulua.lab.Entry
function cause.conclude(entry, strict, waiver)
  if strict.row.status ~= "ok" or waiver.row.status ~= "ok" then
    return
  end
  local row, field = entry.row, entry.outputs and "outputs" or "identity"
  row.waiver = #waiver.row.options < #row.options and waiver.row or nil
  if entry[field] ~= strict[field] then
    row.cause = entry[field] == waiver[field] and "waiver"
      or waiver[field] == strict[field] and "options"
      or "both"
  end
end

return cause
