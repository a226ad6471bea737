-- Gives a group to each launch that has none. Oclgrind would take groups of one work-item, in which
-- no barrier is ever missed, and no tile of local memory is ever filled.

local errors = require "gpulua.errors"
local maps = require "gpulua.maps"
local places = require "gpulua.check.places"

local ranges = {}

local USUAL_GROUP, USUAL_ROW = 256, 16

---@param global any
---@return integer[]? group nil if the size is malformed, which the launch will say
local function group_for(global)
  local sizes, group, room = type(global) == "table" and global or { global }, {}, USUAL_GROUP
  for axis, size in ipairs(sizes) do
    if type(size) ~= "number" or not math.tointeger(size) or size < 1 then
      return nil
    end
    local side = axis == 1 and sizes[2] and sizes[2] ~= 1 and USUAL_ROW or room
    while size % side ~= 0 do
      side = side - 1
    end
    group[axis], room = side, room // side
  end
  return group
end

---Calls `action` once the launches of `work` have groups. One that a kernel refuses for its
---`reqd_work_group_size` is taken back, and the launch then gets that size.
---@param work gpulua.lab.Work
---@param action fun(): any
---@return string? note
---@return boolean ok
---@return any result or error
function ranges.with_groups(work, action)
  local chosen = {}
  local function choose(stage, step)
    local range = step.launch
    local group = not range.group and not range.grid and not range.block and group_for(range.global)
    if group then
      step.launch = maps.merge(range, { group = group })
      chosen[#chosen + 1] = { stage = stage, step = step, range = range }
    end
  end
  if work.plan then
    places.each_launch(work.plan.stages, choose)
  else
    choose(nil, work)
  end
  while true do
    local ok, result = pcall(action)
    local is_refused = not ok and errors.is(result) and result.message:find("requires whole groups")
    local kept = {}
    for _, choice in ipairs(chosen) do
      if is_refused and result.stage == choice.stage then
        choice.step.launch = choice.range
      else
        kept[#kept + 1] = choice
      end
    end
    if #kept == #chosen then
      local size = kept[1] and table.concat(kept[1].step.launch.group, " by ")
      return size and "a launch gives no group, so Oclgrind took groups of " .. size, ok, result
    end
    chosen = kept
  end
end

return ranges
