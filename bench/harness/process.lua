-- Runs one side of a comparison, and reads the figures that it prints as lines of "name number".

local figures = require "bench.harness.figures"
local quote = require("pl.utils").quote_arg

local process = {}

---@param words (string|number)[]
---@param environment? table<string, string>
---@return string? output nil if it failed
---@return string? why the end of what it printed
function process.run(words, environment)
  local line = { "env" }
  for name, value in pairs(environment or {}) do
    line[#line + 1] = name .. "=" .. value
  end
  for _, word in ipairs(words) do
    line[#line + 1] = tostring(word)
  end
  local pipe = assert(io.popen(quote(line) .. " 2>&1"))
  local output = pipe:read "a"
  if pipe:close() then
    return output
  end
  return nil, ("%s failed: %s"):format(words[1], output:sub(-600))
end

---@param words (string|number)[]
---@param environment? table<string, string>
---@return table<string, number> figures the median of each name
function process.measure(words, environment)
  local lists, medians = {}, {}
  for line in assert(process.run(words, environment)):gmatch "[^\n]+" do
    local name, value = line:match "^([%w_]+) ([-+.e%d]+)$"
    if name then
      lists[name] = lists[name] or {}
      table.insert(lists[name], tonumber(value))
    end
  end
  for name, list in pairs(lists) do
    medians[name] = figures.median(list)
  end
  return medians
end

return process
