-- How a variant's outputs differ from the reference, and whether that is within tolerance.

local core = require "gpulua.core"
local errors = require "gpulua.errors"
local gpu = require "gpulua"
local maps = require "gpulua.maps"
local tolerance = require "gpulua.tolerance"

local accuracy = {}

---@class gpulua.lab.Accuracy: gpulua.Comparison
---@field worst? gpulua.Worst
---@field first_outlier? gpulua.Worst
---@field reference_nans? integer
---@field reference_infinities? integer

local counts = {
  "count",
  "mismatches",
  "nan_changes",
  "infinity_changes",
  "subnormal_changes",
  "zero_sign_changes",
  "outliers",
  "reference_nans",
  "reference_infinities",
}
local largest = { "max_ulp", "max_absolute", "max_relative" }
local measures =
  maps.flatten { counts, largest, { "mean_ulp", "worst", "first_outlier", "within_tolerance" } }

---One measure for all the outputs of a variant.
---@param parts gpulua.lab.Accuracy[]
---@return gpulua.lab.Accuracy
function accuracy.combine(parts)
  local total, error_sum, weight = {}, nil, 0
  for output, part in ipairs(parts) do
    for _, field in ipairs(counts) do
      total[field] = part[field] and part[field] + (total[field] or 0) or total[field]
    end
    if part.worst and (not total.worst or (part.max_ulp or 0) > (total.max_ulp or 0)) then
      total.worst, part.worst.output = part.worst, output
    end
    if part.first_outlier and not total.first_outlier then
      total.first_outlier, part.first_outlier.output = part.first_outlier, output
    end
    for _, field in ipairs(largest) do
      total[field] = part[field] and math.max(part[field], total[field] or 0.0) or total[field]
    end
    if part.mean_ulp then
      error_sum, weight = (error_sum or 0) + part.mean_ulp * part.count, weight + part.count
    end
  end
  total.mean_ulp = #parts == 1 and parts[1].mean_ulp
    or error_sum and error_sum / math.max(weight, 1)
  return total
end

---@param compare function
---@param actual gpulua.Array
---@param expected gpulua.Array
---@return table
local function call_compare(compare, actual, expected)
  local answer = compare(actual, gpu.array(expected.type, expected))
  errors.check_type(answer, "what `compare` returns", "number", "table")
  answer = type(answer) == "number" and { max_ulp = answer } or answer
  errors.check_keys(answer, "what `compare` returns", measures)
  local part = { count = #actual }
  for field, value in pairs(answer) do
    local type = field == "within_tolerance" and "boolean" or "number"
    errors.check_type(value, field .. " from `compare`", type)
    part[field] = value == value and value or math.huge
  end
  return part
end

---Reports hold plain data, so what is not a number becomes text, such as "1+2i".
---@param array gpulua.Array
---@param index integer
---@return number|string
local function plain_element(array, index)
  local element = array[index]
  return type(element) == "number" and element
    or tostring(array:slice(index, index)):match("%] { (.*) }$")
end

---@param index integer
---@param actual gpulua.Array
---@param expected gpulua.Array
---@param inputs gpulua.Array[]
---@return gpulua.Worst
local function describe_worst(index, actual, expected, inputs)
  local values = {}
  for _, input in ipairs(inputs) do
    values[#values + 1] = #input == #actual and plain_element(input, index) or nil
  end
  local worst = { index = index, actual = plain_element(actual, index) }
  worst.expected = plain_element(expected, index)
  worst.input, worst.inputs = values[1], values
  return worst
end

---@param outputs gpulua.Array[]
---@param reference gpulua.Array[]
---@param inputs gpulua.Array[]
---@param settings gpulua.lab.Settings
---@return gpulua.lab.Accuracy
function accuracy.measure(outputs, reference, inputs, settings)
  if #outputs ~= #reference then
    errors.usage("the reference has %d arrays for %d outputs", #reference, #outputs)
  end
  local parts = {}
  for index, actual in ipairs(outputs) do
    local expected = reference[index]
    local part = settings.compare and call_compare(settings.compare, actual, expected)
      or core.compare(actual, expected, settings.nan, settings.allowance) --[[@as table]]
    for _, field in ipairs { "worst", "first_outlier" } do
      part[field] = part[field] and describe_worst(part[field], actual, expected, inputs)
    end
    part.reference_nans, part.reference_infinities = core.count_nonfinite(expected)
    parts[index] = part
  end
  return accuracy.combine(parts)
end

---@param a gpulua.lab.Accuracy
---@param b gpulua.lab.Accuracy
---@return gpulua.lab.Accuracy
function accuracy.worse(a, b)
  local field = a.max_ulp ~= b.max_ulp and "max_ulp" or "mismatches"
  local worse = maps.merge((b[field] or 0) > (a[field] or 0) and b or a)
  -- The run with the largest error in ULP need not be the one that is furthest by value.
  for _, key in ipairs { "max_absolute", "max_relative", "outliers" } do
    worse[key] = a[key] and b[key] and math.max(a[key], b[key])
  end
  worse.first_outlier = a.first_outlier or b.first_outlier
  return worse
end

local is_element = { number = true, boolean = true, value = true }

---@param item any
---@return boolean whether it is a table of fields, or an element of an array of records
local function is_record(item)
  return core.type(item) == "userdata" or core.type(item) == "table" and #item == 0
end

---The arrays for what a user gave as a reference: one array or list of numbers, or a list of those.
---Lua's floats stay `f64`, so that errors are measured against their full precision.
---@param value any
---@param types gpulua.ScalarType[] of the outputs
---@return gpulua.Array[]
function accuracy.reference_arrays(value, types)
  errors.check_type(value, "the reference", "array", "buffer", "table")
  local is_one = core.type(value) ~= "table"
    or is_element[core.type(value[1])]
    or core.type(types[1]) == "record" and is_record(value[1])
  local arrays = {}
  for index, item in ipairs(is_one and { value } or value) do
    errors.check_type(item, "an item of the reference", "array", "buffer", "table")
    local type = types[index] or "f64"
    local is_typed = core.type(item) == "table" and core.type(item[1]) == "value"
    local wanted = is_typed and item[1].type
      or core.element_types[type].kind == "float" and "f64"
      or type
    arrays[index] = core.type(item) == "table" and gpu.array(wanted, item)
      or core.type(item) == "buffer" and item:read()
      or item
  end
  return arrays
end

---@param row gpulua.Row
---@param given gpulua.Tolerance?
---@return boolean? nil if nothing was compared
function accuracy.is_within(row, given)
  return row.count
    and tolerance.holds(given or (row.mismatches and { mismatches = 0 }) or { ulp = 0 }, row)
end

return accuracy
