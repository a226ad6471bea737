-- Time against error, as SVG. Exact rows and rows with an unbounded error have no place on a
-- logarithmic axis, so each kind has a column of its own beside it.

local markup = require "gpulua.experiment.report.markup"
local words = require "gpulua.experiment.report.words"

local element = markup.element

local WIDTH, HEIGHT = 1040, 320
local LEFT, RIGHT, TOP, BOTTOM = 72, 1028, 20, 272
-- The width of the two outer columns.
local BAND = 110
local MOST_TICKS = 8
local MOST_LABELS = 12
local LABEL_LETTERS, LETTER_WIDTH, LINE_HEIGHT = 44, 6.8, 14

---@class gpulua.lab.Axis
---@field at fun(value: number): number
---@field ticks number[]

---@param rows gpulua.Row[]
---@param tolerance number?
---@return gpulua.lab.Axis
local function error_axis(rows, tolerance)
  local low, high = 0, 1
  for index = 0, #rows do
    local error = index == 0 and tolerance or index > 0 and rows[index].max_ulp or 0
    if error > 0 and error < math.huge then
      low = math.min(low, math.floor(math.log(error, 10)))
      high = math.max(high, math.ceil(math.log(error, 10)))
    end
  end
  local axis, from, to = { ticks = { 0, math.huge } }, LEFT + BAND + 40, RIGHT - BAND - 40
  for power = low, high, math.ceil((high - low) / MOST_TICKS) do
    table.insert(axis.ticks, 10.0 ^ power)
  end
  function axis.at(error)
    return error <= 0 and LEFT + BAND / 2
      or error == math.huge and RIGHT - BAND / 2
      or from + (to - from) * (math.log(error, 10) - low) / (high - low)
  end
  return axis
end

---From zero where the times are close, so that noise looks small; otherwise logarithmic.
---@param rows gpulua.Row[]
---@return gpulua.lab.Axis
local function time_axis(rows)
  local least, most = math.huge, 0
  for _, row in ipairs(rows) do
    least, most = math.min(least, row.seconds), math.max(most, row.seconds)
  end
  local is_log = most > 8 * least
  local scale = is_log and math.log or math.abs
  local low, high = is_log and least / 1.7 or 0, most * (is_log and 1.4 or 1.15)
  local axis = { ticks = {} }
  function axis.at(seconds)
    local part = (scale(math.max(seconds, low)) - scale(low)) / (scale(high) - scale(low))
    return BOTTOM - (BOTTOM - TOP) * math.min(part, 1)
  end
  local unit = 10.0 ^ math.floor(math.log(is_log and low or high / 2, 10))
  local step = high / unit > 14 and 5 or high / unit > 6 and 2 or high / unit > 3 and 1 or 0.5
  for index = 0, 60 do
    local tick = is_log and unit * 10 ^ (index // 3) * ({ 1, 2, 5 })[index % 3 + 1]
      or index * step * unit
    local is_crowded = is_log and high > 1000 * low and index % 3 > 0
    axis.ticks[#axis.ticks + 1] = tick >= low and tick <= high and not is_crowded and tick or nil
  end
  return axis
end

---@param x number
---@param y number
---@param class string
---@param content string
---@return gpulua.lab.Markup
local function caption(x, y, class, content)
  return element("text", { x = x, y = y, class = class, content })
end

---@param x gpulua.lab.Axis
---@param tolerance number
---@return table
local function allowed_zone(x, tolerance)
  local width = (tolerance > 0 and math.min(x.at(tolerance), RIGHT) or LEFT + BAND) - LEFT
  return {
    element("rect", { class = "allowed", x = LEFT, y = TOP, width = width, height = BOTTOM - TOP }),
    caption(LEFT + 2, TOP - 6, "zone", "within tolerance"),
  }
end

---@param x gpulua.lab.Axis
---@param y gpulua.lab.Axis
---@return table
local function frame(x, y)
  local parts = { caption((LEFT + RIGHT) / 2, HEIGHT - 6, "middle", "largest error, in ULP") }
  for _, at in ipairs { LEFT + BAND, RIGHT - BAND } do
    parts[#parts + 1] =
      element("path", { class = "break", d = ("M%d %dV%d"):format(at, TOP, BOTTOM) })
  end
  for _, tick in ipairs(y.ticks) do
    local at = y.at(tick)
    parts[#parts + 1] = element("line", { class = "grid", x1 = LEFT, x2 = RIGHT, y1 = at, y2 = at })
    parts[#parts + 1] = caption(LEFT - 8, at + 4, "end", tick > 0 and words.time(tick) or "0")
  end
  for _, tick in ipairs(x.ticks) do
    local label = tick == math.huge and "NaN or ∞ changed" or words.ulp(tick)
    parts[#parts + 1] = caption(x.at(tick), BOTTOM + 18, "middle", label)
  end
  return parts
end

---Puts a name beside its point, and lower down where another is in the way.
---@param name string
---@param x number
---@param y number
---@param taken number[][] the left, right and baseline of each earlier label
---@return gpulua.lab.Markup
local function label(name, x, y, taken)
  local cut = utf8.len(name) and utf8.offset(name, LABEL_LETTERS + 1)
  name = cut and cut <= #name and name:sub(1, cut - 1) .. "…" or name
  local width = (utf8.len(name) or #name) * LETTER_WIDTH
  local is_flipped = x + 12 + width > RIGHT
  local left, baseline = is_flipped and x - 12 - width or x + 12, y + 4
  for _, other in ipairs(taken) do
    if
      left < other[2]
      and other[1] < left + width
      and math.abs(baseline - other[3]) < LINE_HEIGHT
    then
      baseline = other[3] + LINE_HEIGHT
    end
  end
  taken[#taken + 1] = { left, left + width, baseline }
  local class = is_flipped and "name end" or "name"
  return caption(is_flipped and x - 12 or left, baseline, class, name)
end

---@param row gpulua.Row
---@param device gpulua.ExperimentDevice
---@param x number
---@param y gpulua.lab.Axis
---@return table
local function point(row, device, x, y)
  local _, class = words.verdict(row, device)
  local half = (row.spread or 0) / 2
  local summary = ("%s\n%s, %s ULP"):format(
    row.name,
    words.time(row.seconds),
    words.ulp(row.max_ulp)
  )
  return {
    element("line", {
      class = "spread",
      x1 = x,
      x2 = x,
      y1 = y.at(row.seconds - half),
      y2 = y.at(row.seconds + half),
    }),
    element("circle", {
      class = row == device.rows[1] and class .. " strict" or class,
      cx = x,
      cy = y.at(row.seconds),
      r = (row == device.best or row == device.rows[1]) and 7 or 5,
      element("title", { summary }),
    }),
  }
end

---@param device gpulua.ExperimentDevice
---@param tolerance number? in ULP
---@return gpulua.lab.Markup|false
return function(device, tolerance)
  local rows = {}
  for _, row in ipairs(device.rows) do
    rows[#rows + 1] = (row.seconds or 0) > 0 and row.max_ulp and not row.same_as and row or nil
  end
  if #rows == 0 then
    return false
  end
  table.sort(rows, function(a, b)
    return a.seconds > b.seconds
  end)
  local x, y = error_axis(rows, tolerance), time_axis(rows)
  local points, on_top, labels, taken = {}, {}, {}, {}
  for index, row in ipairs(rows) do
    local is_notable = row == device.best or row == device.rows[1]
    -- Many rows have an error of exactly 0, and would hide each other in one line.
    local is_spread = #rows > MOST_LABELS and row.max_ulp == 0 and not is_notable
    local at = x.at(row.max_ulp) + (is_spread and (index * 0.618 % 1 - 0.5) * (BAND - 24) or 0)
    table.insert(is_notable and on_top or points, point(row, device, at, y))
    if is_notable or #rows <= MOST_LABELS then
      local aside = #rows > MOST_LABELS and row.max_ulp == 0 and BAND / 2 - 6 or 0
      labels[#labels + 1] = label(row.name, at + aside, y.at(row.seconds), taken)
    end
  end
  return element("svg", {
    viewBox = ("0 0 %d %d"):format(WIDTH, HEIGHT),
    role = "img",
    aria_label = "Device time against largest error",
    tolerance ~= nil and allowed_zone(x, tolerance),
    frame(x, y),
    points,
    on_top,
    labels,
  })
end
