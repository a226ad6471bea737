-- What a tolerance means, alike in gpu.compare, experiments and assertions.

local core = require "gpulua.core"
local errors = require "gpulua.errors"
local text = require "gpulua.text"

local tolerance = {}

---Each key, the field of a comparison that it is judged by, and its unit in a report.
local bounds = {
  { key = "absolute", field = "outliers", unit = "absolute" },
  { key = "relative", field = "outliers", unit = "relative" },
  { key = "mean_ulp", field = "mean_ulp", unit = "ULP on average" },
  { key = "mismatches", field = "mismatches", unit = "mismatches" },
  { key = "ulp", field = "max_ulp", unit = "ULP" },
}

---@param given any
function tolerance.check(given)
  errors.check_keys(given, "tolerance", require("gpulua.maps").pluck(bounds, "key"))
  for key, bound in next, given do
    if type(bound) ~= "number" or bound < 0 or bound ~= bound then
      errors.usage("tolerance.%s must be a number of at least 0", key)
    end
  end
end

---The two bounds that apply to each element together.
---@alias gpulua.Allowance { absolute: number, relative: number }

---@param given gpulua.Tolerance?
---@return gpulua.Allowance? nil if it has neither
function tolerance.allowance(given)
  if given and (given.absolute or given.relative) then
    return { absolute = (given.absolute or 0) + 0.0, relative = (given.relative or 0) + 0.0 }
  end
end

---@param given gpulua.Tolerance
---@param measured gpulua.Comparison|gpulua.Row
---@return boolean
function tolerance.holds(given, measured)
  -- The mean leaves out unbounded errors, so it would pass nothing but NaN.
  local holds = not (given.mean_ulp and measured.max_ulp == math.huge and not given.ulp)
  for _, bound in ipairs(bounds) do
    local most, value = given[bound.key], measured[bound.field]
    if most and not value then
      errors.usage("tolerance.%s needs `compare` to return %s", bound.key, bound.field)
    elseif most and value > (bound.field == "outliers" and 0 or most) then
      holds = false
    end
  end
  return holds
end

---@param given gpulua.Tolerance
---@return string
function tolerance.describe(given)
  local phrase = ""
  for _, bound in ipairs(bounds) do
    if given[bound.key] then
      local link = phrase == "" and "" or bound.key == "relative" and " plus " or " and "
      phrase = phrase .. link .. text.number(given[bound.key]) .. " " .. bound.unit
    end
  end
  return phrase ~= "" and phrase or "any"
end

---@param actual gpulua.Array
---@param expected gpulua.Array
---@param options? gpulua.CompareOptions
---@return gpulua.Comparison
function tolerance.compare(actual, expected, options)
  options = options == nil and {} or options --[[@as gpulua.CompareOptions]]
  errors.check_keys(options, "the options", { "nan", "tolerance" })
  local given = rawget(options, "tolerance")
  if given ~= nil then
    tolerance.check(given)
    -- It would pass anything, and mostly comes from a misspelt variable.
    if next(given) == nil then
      errors.usage("the tolerance needs a bound, such as { absolute = 1e-6 }")
    end
  end
  local result = core.compare(actual, expected, rawget(options, "nan"), tolerance.allowance(given))
  result.within_tolerance = given and tolerance.holds(given, result)
  return result
end

return tolerance
