-- Turns what the tools found into one row for each kind and line, in order of rank.

local core = require "gpulua.core"
local gpu = require "gpulua"
local maps = require "gpulua.maps"
local scope = require "gpulua.check.scope"
local words = require "gpulua.check.words"

local rows = {}

local ranks = {}
for rank, kind in ipairs(scope.kinds) do
  ranks[kind] = rank
end

---@param finding gpulua.CheckFinding
---@param kind? string in place of its own
---@return string
function rows.key(finding, kind)
  return ("%s %d %q %s"):format(kind or finding.kind, finding.line, finding.stage, finding.file)
end

---A NaN or an infinity that exact arithmetic would not have made comes after its cause.
---@param finding gpulua.CheckFinding
---@return integer
local function rank_of(finding)
  return finding.exact and finding.kind ~= "cancellation" and #scope.kinds + 1
    or ranks[finding.kind]
end

---@param found gpulua.CheckFinding[] in the order in which each was first seen
---@return gpulua.CheckFinding[]
function rows.gather(found)
  local by_key, list, positions = {}, {}, {}
  for _, finding in ipairs(found) do
    local row = by_key[rows.key(finding)]
    if not row then
      by_key[rows.key(finding)] = finding
    elseif row.tool == finding.tool then
      row.count = row.count + finding.count
      row.error = row.error and math.max(row.error, finding.error)
    end
  end
  for position, finding in ipairs(found) do
    -- A read that races with its write may well come first, which is no fault of its own.
    local is_symptom = finding.kind == "uninitialized" and by_key[rows.key(finding, "race")]
    if by_key[rows.key(finding)] == finding and not is_symptom then
      list[#list + 1], positions[finding] = words.describe(finding), position
    end
  end
  table.sort(list, function(a, b)
    if rank_of(a) ~= rank_of(b) then
      return rank_of(a) < rank_of(b)
    elseif a.error ~= b.error then
      return a.error > b.error
    end
    return positions[a] < positions[b]
  end)
  return list
end

---@param arrays gpulua.Array[]
---@param kind "nan"|"infinity"
---@return integer? position of the first that holds one
local function first_with(arrays, kind)
  for position, array in ipairs(arrays) do
    local element = core.element_types[array.type]
    local is_float = element and (element.kind == "float" or element.kind == "complex")
    if is_float and gpu.compare(array, gpu.array(array.type, #array))[kind .. "_changes"] > 0 then
      return position
    end
  end
end

---Some are made where no tool looks: in a constant, or by integer operations as in an exact sum.
---@param report gpulua.check.Report
---@param work gpulua.lab.Work
---@param kind "nan"|"infinity"
---@return string? note if an output holds one that neither a finding nor an input accounts for
function rows.unexplained(report, work, kind)
  for _, finding in ipairs(report.findings) do
    if finding.kind == kind then
      return nil
    end
  end
  local position = report.ran[kind] and first_with(report.outputs or {}, kind)
  local inputs = work.plan and maps.pluck(work.plan.buffers, "initial")
    or maps.pluck(work.args, "data")
  if position and not first_with(inputs, kind) then
    local layout =
      "output %d holds %s that no line was seen to make, as a constant or an exact sum can"
    return layout:format(position, kind == "nan" and "a NaN" or "an infinity")
  end
end

return rows
