-- Places the names of a plot's points. A name goes beside its point if there is room. Otherwise it
-- goes a little further off, with a line to the point, or else it is left out.

local labels = {}

local LETTER_WIDTH, LINE_HEIGHT = 6.7, 14
-- How far the edge of a name is from the middle of its point.
local GAP = 11
local MOST_STEPS = 5

---@alias gpulua.lab.Box { left: number, right: number, top: number, bottom: number }

---@class gpulua.lab.Label
---@field text string
---@field x number of its point
---@field y number
---@field box? gpulua.lab.Box where it went
---@field is_apart? boolean whether it needs a line to its point

---@param a gpulua.lab.Box
---@param b gpulua.lab.Box
---@return boolean
local function overlap(a, b)
  return a.left < b.right and b.left < a.right and a.top < b.bottom and b.top < a.bottom
end

---@param box gpulua.lab.Box
---@param frame gpulua.lab.Box
---@param taken gpulua.lab.Box[]
---@return boolean
local function is_free(box, frame, taken)
  for _, other in ipairs(taken) do
    if overlap(box, other) then
      return false
    end
  end
  return box.left >= frame.left
    and box.right <= frame.right
    and box.top >= frame.top
    and box.bottom <= frame.bottom
end

---@param label gpulua.lab.Label
---@param frame gpulua.lab.Box
---@param taken gpulua.lab.Box[]
local function place_one(label, frame, taken)
  local width = utf8.len(label.text) * LETTER_WIDTH
  for step = 0, MOST_STEPS do
    -- The half line leaves room for a line to the point that can be seen.
    local distance = step > 0 and (step + 0.5) * LINE_HEIGHT or 0
    for _, shift in ipairs { distance, -distance } do
      local gap, top = step == 0 and GAP or 2 * GAP, label.y + shift - LINE_HEIGHT / 2
      local middle = math.max(frame.left, math.min(label.x - width / 2, frame.right - width))
      for _, left in ipairs { middle, label.x + gap, label.x - gap - width } do
        local box = { left = left, right = left + width, top = top, bottom = top + LINE_HEIGHT }
        if is_free(box, frame, taken) then
          label.box, label.is_apart, taken[#taken + 1] = box, step > 0, box
          return
        end
      end
    end
  end
end

---Sets the `box` of each label that finds room. Earlier ones choose first.
---@param list gpulua.lab.Label[]
---@param frame gpulua.lab.Box
function labels.place(list, frame)
  local taken, radius = {}, GAP - 4
  for index, label in ipairs(list) do
    taken[index] = { left = label.x - radius, right = label.x + radius }
    taken[index].top, taken[index].bottom = label.y - radius, label.y + radius
  end
  for _, label in ipairs(list) do
    place_one(label, frame, taken)
  end
end

return labels
