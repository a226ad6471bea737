-- Time against error, as SVG. Exact rows and rows with an unbounded error have no place on a
-- logarithmic axis, so each kind has a column of its own beside it. Text must keep its size, so the
-- plot is drawn for several widths, and the style sheet shows one.

local labels = require "gpulua.experiment.report.labels"
local markup = require "gpulua.experiment.report.markup"
local maps = require "gpulua.maps"
local text = require "gpulua.text"
local words = require "gpulua.experiment.report.words"

local element = markup.element

local HEIGHT, LEFT, TOP, BOTTOM = 320, 54, 20, 272
local MOST_LABELS = 12

---@class gpulua.lab.Canvas
---@field class string
---@field right integer the edge of the plot
---@field band integer the width of the two outer columns
---@field ticks integer the most steps on the axis of errors
---@field letters integer the most in a label

---@type gpulua.lab.Canvas[]
local canvases = {
  { class = "narrow", right = 338, band = 50, ticks = 3, letters = 28 },
  { class = "medium", right = 640, band = 80, ticks = 5, letters = 36 },
  { class = "wide", right = 1028, band = 110, ticks = 8, letters = 44 },
}

---@class gpulua.lab.Measure
---@field field string of a row
---@field title string
---@field show fun(error: number): string
---@field limit? number the largest error that the tolerance allows

---The error that the tolerance speaks of.
---@param tolerance gpulua.Tolerance?
---@return gpulua.lab.Measure
local function measure_of(tolerance)
  local bounds = tolerance or { ulp = 0 }
  local kind = not bounds.ulp and (bounds.absolute and "absolute" or bounds.relative and "relative")
  if not kind then
    return {
      field = "max_ulp",
      title = "largest error, in ULP",
      show = words.ulp,
      limit = bounds.ulp,
    }
  end
  local title, limit = ("largest %s error"):format(kind), not (bounds.absolute and bounds.relative)
  return {
    field = "max_" .. kind,
    title = title,
    show = words.error,
    limit = limit and bounds[kind] or nil,
  }
end

---@class gpulua.lab.Axis
---@field at fun(value: number): number
---@field ticks number[]

---@param rows gpulua.Row[]
---@param measure gpulua.lab.Measure
---@param canvas gpulua.lab.Canvas
---@return gpulua.lab.Axis
local function error_axis(rows, measure, canvas)
  local low, high = math.huge, -math.huge
  local anchor = measure.field == "max_ulp" and 1 or 0
  for _, error in
    ipairs(maps.flatten { maps.pluck(rows, measure.field), { anchor, measure.limit } })
  do
    if error > 0 and error < math.huge then
      low = math.min(low, math.floor(math.log(error, 10)))
      high = math.max(high, math.ceil(math.log(error, 10)))
    end
  end
  low = low < math.huge and low or 0
  high = math.max(high, low + 1)
  local margin = canvas.band * 0.45
  local from, to = LEFT + canvas.band + margin, canvas.right - canvas.band - margin
  local axis = { ticks = { 0, math.huge } }
  for power = low, high, math.ceil((high - low) / canvas.ticks) do
    table.insert(axis.ticks, 10.0 ^ power)
  end
  function axis.at(error)
    return error <= 0 and LEFT + canvas.band / 2
      or error == math.huge and canvas.right - canvas.band / 2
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
---@param limit number
---@param canvas gpulua.lab.Canvas
---@return table
local function allowed_zone(x, limit, canvas)
  local width = (limit > 0 and x.at(limit) or LEFT + canvas.band) - LEFT
  return {
    element("rect", { class = "allowed", x = LEFT, y = TOP, width = width, height = BOTTOM - TOP }),
    caption(LEFT + 2, TOP - 6, "zone", "within tolerance"),
  }
end

---@param x gpulua.lab.Axis
---@param y gpulua.lab.Axis
---@param measure gpulua.lab.Measure
---@param canvas gpulua.lab.Canvas
---@return table
local function frame(x, y, measure, canvas)
  local right = canvas.right
  local parts = { caption((LEFT + right) / 2, HEIGHT - 6, "middle", measure.title) }
  for _, at in ipairs { LEFT + canvas.band, right - canvas.band } do
    parts[#parts + 1] =
      element("path", { class = "break", d = ("M%d %dV%d"):format(at, TOP, BOTTOM) })
  end
  for _, tick in ipairs(y.ticks) do
    local at = y.at(tick)
    parts[#parts + 1] = element("line", { class = "grid", x1 = LEFT, x2 = right, y1 = at, y2 = at })
    parts[#parts + 1] = caption(LEFT - 6, at + 4, "end", tick > 0 and words.time(tick) or "0")
  end
  for _, tick in ipairs(x.ticks) do
    local unbounded = canvas.class == "narrow" and "∞" or "unbounded"
    local name = tick == math.huge and unbounded
      or tick >= 1e5 and words.error(tick)
      or measure.show(tick)
    parts[#parts + 1] = caption(x.at(tick), BOTTOM + 18, "middle", name)
  end
  return parts
end

---Names tend to differ at their ends, so a long one loses its middle.
---@param name string
---@param letters integer
---@return string
local function shorten(name, letters)
  name = text.valid_utf8(name)
  if utf8.len(name) <= letters then
    return name
  end
  local half = letters // 2
  return name:sub(1, utf8.offset(name, half) - 1) .. "…" .. name:sub(utf8.offset(name, -half))
end

---@param label gpulua.lab.Label
---@return table|false
local function draw_label(label)
  local box = label.box
  if not box then
    return false
  end
  local x = math.max(box.left - 2, math.min(label.x, box.right + 2))
  local is_beside = x ~= label.x
  local y = is_beside and (box.top + box.bottom) / 2 or label.y < box.top and box.top or box.bottom
  return {
    label.is_apart
      and element("line", { class = "leader", x1 = label.x, y1 = label.y, x2 = x, y2 = y }),
    -- The length is fixed so that a wider font cannot run into the next label.
    element("text", {
      class = "name",
      x = box.left,
      y = box.bottom - 3,
      textLength = box.right - box.left,
      label.text,
    }),
  }
end

---What a row stands for in the headline, if anything.
---@param row gpulua.Row
---@param device gpulua.ExperimentDevice
---@return string|false
local function role_of(row, device)
  return row == device.best and (row == device.rows[1] and "strict, the best" or "best")
    or row == device.rows[1] and "strict"
    or row == device.best_conformant and "fastest conformant"
end

---@param row gpulua.Row
---@param device gpulua.ExperimentDevice
---@param x number
---@param y gpulua.lab.Axis
---@param error string
---@return table
local function point(row, device, x, y, error)
  local _, class = words.verdict(row, device)
  local half = (row.spread or 0) / 2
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
      r = role_of(row, device) and 7 or #device.rows > 4 * MOST_LABELS and 3.5 or 5,
      element("title", { ("%s\n%s, error %s"):format(row.name, words.time(row.seconds), error) }),
    }),
  }
end

---@param canvas gpulua.lab.Canvas
---@param rows gpulua.Row[]
---@param device gpulua.ExperimentDevice
---@param measure gpulua.lab.Measure
---@return gpulua.lab.Markup
local function draw(canvas, rows, device, measure)
  local x, y, is_crowded = error_axis(rows, measure, canvas), time_axis(rows), #rows > MOST_LABELS
  local points, on_top, named = {}, {}, {}
  for index, row in ipairs(rows) do
    local role, error = role_of(row, device), row[measure.field]
    -- Many rows have an error of exactly 0, and would hide each other in one line.
    local is_spread = is_crowded and error == 0 and not role
    local at = x.at(error) + (is_spread and (index * 0.618 % 1 - 0.5) * (canvas.band - 16) or 0)
    table.insert(role and on_top or points, point(row, device, at, y, measure.show(error)))
    if role or not is_crowded then
      local name = is_crowded and role or shorten(row.name, canvas.letters)
      table.insert(named, role and 1 or #named + 1, { text = name, x = at, y = y.at(row.seconds) })
    end
  end
  labels.place(named, { left = LEFT, right = canvas.right, top = TOP, bottom = BOTTOM })
  return element("svg", {
    class = canvas.class,
    viewBox = ("0 0 %d %d"):format(canvas.right + 6, HEIGHT),
    role = "img",
    aria_label = "Device time against " .. measure.title,
    measure.limit ~= nil and allowed_zone(x, measure.limit, canvas),
    frame(x, y, measure, canvas),
    points,
    maps.convert(named, draw_label),
    on_top,
  })
end

---@param device gpulua.ExperimentDevice
---@param tolerance gpulua.Tolerance?
---@return gpulua.lab.Markup[]|false
return function(device, tolerance)
  local rows, measure, conformant = {}, measure_of(tolerance), device.best_conformant
  for _, row in ipairs(device.rows) do
    rows[#rows + 1] = row ~= conformant and not row.same_as and row or nil
  end
  rows[#rows + 1] = conformant
  local placed = {}
  for _, row in ipairs(rows) do
    placed[#placed + 1] = (row.seconds or 0) > 0 and row[measure.field] and row or nil
  end
  table.sort(placed, function(a, b)
    return a.seconds > b.seconds
  end)
  return #placed > 0 and maps.convert(canvases, draw, placed, device, measure)
end
