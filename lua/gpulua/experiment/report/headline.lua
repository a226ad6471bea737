-- What a device's rows come to: the fastest conformant row, what relaxing adds, and what it costs.

local ranking = require "gpulua.experiment.report.ranking"
local words = require "gpulua.experiment.report.words"

local headline = {}

---@class gpulua.lab.Finding
---@field title string
---@field figure string
---@field notes string[] clauses

---@param row gpulua.Row
---@param base gpulua.Row?
---@param name string what to call `base`
---@return string
local function time_against(row, base, name)
  local is_compared = base and base ~= row and base.seconds and row.seconds > 0
  local gain = is_compared
    and (", %s %s"):format(words.speedup(assert(base).seconds / row.seconds), name)
  return words.time(row.seconds) .. (gain or "")
end

---@param device gpulua.ExperimentDevice
---@return gpulua.lab.Finding
local function conformant(device)
  local row, strict = device.best_conformant, device.rows[1]
  local finding = { title = "fastest conformant", figure = row and row.name or "none" }
  finding.notes =
    { row and time_against(row, strict, "strict") or "no conformant row is within tolerance" }
  for _, relaxed in ipairs(row and device.rows or {}) do
    if relaxed.unrelaxed == row then
      finding.notes[2] = ("this is the row %s, run again without its waivers"):format(relaxed.name)
    end
  end
  if not row and strict.conformant == false then
    finding.notes[2] = #strict.waived > 0
        and "the policy itself waives " .. words.list(strict.waived)
      or "even the strict build has a rule that is unsupported or unverified"
  end
  return finding
end

---Only the same configuration without its waivers shows what they give.
---@param device gpulua.ExperimentDevice
---@return gpulua.lab.Finding
local function relaxing(device)
  local best, strict = assert(device.best), device.rows[1]
  local finding = { title = "relaxing adds", figure = "nothing" }
  local control = best.unrelaxed
  if not ranking.is_relaxed(best, strict) then
    finding.notes = { "no relaxed row within tolerance is faster" }
  elseif not (control and best.relaxing_speedup) then
    finding.figure = "unknown"
    finding.notes = { "the best row's configuration has no time without its waivers" }
  else
    finding.figure = words.speedup(best.relaxing_speedup)
    local layout = "the best row's configuration takes %s without its waivers and %s with them"
    finding.notes = { layout:format(words.time(control.seconds), words.time(best.seconds)) }
    finding.notes[2] = ranking.is_within_noise(best, control) and "that is within the noise" or nil
  end
  return finding
end

---@param device gpulua.ExperimentDevice
---@return gpulua.lab.Finding
local function winner(device)
  local best, base = assert(device.best), device.best_conformant
  local notes = {
    base and time_against(best, base, "the fastest conformant") or words.time(best.seconds),
    "it waives " .. (#best.waived > 0 and words.list(best.waived) or "nothing"),
  }
  notes[#notes + 1] = #best.waived == 0
      and best.conformant == false
      and "a rule is unsupported or unverified in it"
    or nil
  notes[#notes + 1] = best.within_noise
      and ("its lead over %s is within the noise"):format(best.runner_up)
    or nil
  return { title = "best", figure = best.name, notes = notes }
end

---@param device gpulua.ExperimentDevice
---@return gpulua.lab.Finding[] findings none if nothing was compared
function headline.findings(device)
  local was_compared, was_relaxed = false, false
  for _, row in ipairs(device.rows) do
    was_compared = was_compared or row.within_tolerance ~= nil
    was_relaxed = was_relaxed or ranking.is_relaxed(row, device.rows[1])
  end
  if not was_compared then
    return {}
  end
  local findings = { conformant(device) }
  findings[2] = device.best and was_relaxed and relaxing(device) or nil
  findings[#findings + 1] = device.best and winner(device)
    or { title = "best", figure = "none", notes = { "no row is within tolerance" } }
  return findings
end

---A NaN matches a NaN, so a reference that is full of them would pass unnoticed.
---@param device gpulua.ExperimentDevice
---@return string?
function headline.nonfinite(device)
  local was_compared, was_counted = false, false
  for _, row in ipairs(device.rows) do
    was_compared = was_compared or row.count ~= nil
    was_counted = was_counted or row.reference_nans ~= nil
    local nans, infinities, parts = row.reference_nans or 0, row.reference_infinities or 0, {}
    parts[1] = nans > 0 and words.plural(nans, "NaN") or nil
    parts[#parts + 1] = infinities > 0
        and words.count(infinities) .. (infinities == 1 and " infinity" or " infinities")
      or nil
    if #parts > 0 then
      local layout = "the reference has %s in its %s; a row with the same there counts as matching"
      return layout:format(words.list(parts), words.plural(row.count, "element"))
    end
  end
  if was_compared and not was_counted then
    return "an earlier release saved these rows without counting the reference's NaNs; "
      .. "`resume = false` counts them"
  end
end

return headline
