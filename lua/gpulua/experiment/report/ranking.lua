-- Orders the rows of an experiment by device, and works out what depends on several of them.

local maps = require "gpulua.maps"

local ranking = {}

-- Timings of one kernel drift by about this much between rows, however steady within one.
local NOISE_FLOOR = 0.02

---The rows of one target that were measured on one kind of device.
---@class gpulua.lab.Group
---@field device gpulua.lab.DeviceKind
---@field entries gpulua.lab.Entry[] the strict one first
---@field evaluator gpulua.lab.Evaluator

---@param outcome gpulua.lab.Outcome
---@return gpulua.lab.Group[]
function ranking.groups(outcome)
  local by_key, in_order = {}, {}
  local function add(entry, is_strict)
    local group = by_key[entry.device.key]
    if not group then
      group = { device = entry.device, entries = {}, evaluator = outcome.evaluator }
      by_key[entry.device.key], in_order[#in_order + 1] = group, group
    end
    group.entries[#group.entries + 1] = not (is_strict and #group.entries > 0) and entry or nil
  end
  for _, entry in ipairs(outcome.strict) do
    add(entry, true)
  end
  for _, entry in ipairs(outcome.entries) do
    add(entry, false)
  end
  -- An earlier run may have left the strict row of a device that now has no others.
  local groups = {}
  for _, group in ipairs(in_order) do
    local is_wanted = #group.entries > 1 or (#outcome.entries == 0 and #groups == 0)
    groups[#groups + 1] = is_wanted and group or nil
  end
  return groups
end

---Marks the rows whose binaries an earlier row has. Ranks may each have timed them, so they all
---take the first one's time.
---@param entries gpulua.lab.Entry[]
local function mark_twins(entries)
  local firsts = {}
  for _, entry in ipairs(entries) do
    local row, first = entry.row, firsts[entry.identity or entry]
    if first then
      row.same_as, row.seconds, row.spread, row.runs =
        first.name, first.seconds, first.spread, first.runs
    end
    firsts[entry.identity or entry] = first or row
  end
end

---@param row gpulua.Row?
---@param strict gpulua.Row
local function set_speedup(row, strict)
  if row and row.seconds and row.seconds > 0 and strict.seconds then
    row.speedup = strict.seconds / row.seconds
  end
end

---@param row gpulua.Row
---@param strict gpulua.Row
---@return boolean whether it waives more than the experiment's policy does
function ranking.is_relaxed(row, strict)
  return #(row.waived or {}) > #(strict.waived or {})
end

---@param a gpulua.Row
---@param b gpulua.Row
---@return boolean whether the difference of their times may be chance
function ranking.is_within_noise(a, b)
  local floor = NOISE_FLOOR * math.min(a.seconds, b.seconds)
  return math.abs(a.seconds - b.seconds) <= math.max((a.spread or 0) + (b.spread or 0), floor)
end

---@param a gpulua.Row
---@param b gpulua.Row
---@return boolean whether `a` is faster by more than the noise
function ranking.is_ahead(a, b)
  return a.seconds < b.seconds and not ranking.is_within_noise(a, b)
end

---The fastest wanted row within tolerance. A configuration that was listed only with waivers
---counts too, by its strict control, if that leads every row by more than its own noise.
---@param rows gpulua.Row[]
---@param is_wanted fun(row: gpulua.Row): boolean?
---@return gpulua.Row?
function ranking.fastest(rows, is_wanted)
  local function among(candidates)
    local best
    for _, row in ipairs(candidates) do
      if row.seconds and row.within_tolerance and is_wanted(row) then
        best = best and best.seconds <= row.seconds and best or row
      end
    end
    return best
  end
  local row, control = among(rows), among(maps.pluck(rows, "unrelaxed"))
  if not (row and control) then
    return row or control
  end
  -- The row's spread does not count, or an unsteady row would hide a far faster control.
  local noise = math.max(control.spread or 0, NOISE_FLOOR * control.seconds)
  return row.seconds - control.seconds > noise and control or row
end

---Sets `same_as` and the speed-ups in every row, and `runner_up` and `within_noise` in the best.
---@param entries gpulua.lab.Entry[] of one group
---@return gpulua.Row? best
function ranking.rank(entries)
  mark_twins(entries)
  local best, second
  for _, entry in ipairs(entries) do
    local row = entry.row
    set_speedup(row, entries[1].row)
    set_speedup(row.waiver, entries[1].row)
    set_speedup(row.unrelaxed, entries[1].row)
    if row.unrelaxed and row.seconds > 0 then
      row.relaxing_speedup = row.unrelaxed.seconds / row.seconds
    end
    if row.seconds and row.within_tolerance and not row.same_as then
      if not best or row.seconds < best.seconds then
        best, second = row, best
      elseif not second or row.seconds < second.seconds then
        second = row
      end
    end
  end
  if best and second then
    best.runner_up, best.within_noise = second.name, ranking.is_within_noise(best, second)
  end
  return best
end

return ranking
