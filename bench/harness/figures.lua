-- Turns the figures of several rounds into a row's text and verdict.

local figures = {}

---One line of the results. `ours` and `theirs` are "side.figure". With both, the row is their ratio,
---taken in each round; with `ours` alone, it is that figure.
---@class bench.Row
---@field [1] string its title
---@field ours string
---@field theirs? string
---@field speedup? boolean the ratio is theirs over ours, as `at_least` implies
---@field at_least? number
---@field at_most? number
---@field unit? string of a figure that stands alone

---@param list number[]
---@return number median, number least, number greatest
function figures.median(list)
  local sorted = table.move(list, 1, #list, 1, {})
  table.sort(sorted)
  return (sorted[(#list + 1) // 2] + sorted[#list // 2 + 1]) / 2, sorted[1], sorted[#list]
end

---@param seconds number
---@return string
local function duration(seconds)
  for _, unit in ipairs { { 1, "s" }, { 1e-3, "ms" }, { 1e-6, "us" } } do
    if seconds >= unit[1] then
      return ("%.3g %s"):format(seconds / unit[1], unit[2])
    end
  end
  return ("%.3g ns"):format(seconds * 1e9)
end

---@param row bench.Row
---@param ours number[] by round
---@param theirs? number[]
---@return string text
---@return boolean? met nil without a target
function figures.judge(row, ours, theirs)
  local values, speedup = {}, row.speedup or row.at_least
  for round, value in ipairs(ours) do
    values[round] = theirs and (speedup and theirs[round] / value or value / theirs[round]) or value
  end
  local median, least, greatest = figures.median(values)
  local unit = theirs and (speedup and "x the speed" or "x the time") or " " .. row.unit
  local text = ("%.2f%s (%.2f to %.2f)"):format(median, unit, least, greatest)
  if theirs then
    local layout = "%s, %s against %s"
    text = layout:format(text, duration(figures.median(ours)), duration(figures.median(theirs)))
  end
  if row.at_least then
    return ("%s; target %g or more"):format(text, row.at_least), median >= row.at_least
  elseif row.at_most then
    return ("%s; target %g or less"):format(text, row.at_most), median <= row.at_most
  end
  return text, nil
end

---Prints a row with its verdict.
---@param row bench.Row
---@param ours number[]
---@param theirs? number[]
---@return boolean passed true also without a target
function figures.say(row, ours, theirs)
  local text, met = figures.judge(row, ours, theirs)
  print(("  %-8s%s: %s"):format(met and "met" or met == false and "MISSED" or "", row[1], text))
  return met ~= false
end

return figures
