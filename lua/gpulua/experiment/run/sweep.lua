-- The host's side of kernels/stock/sweep.h and closeness.h: their programs for each type, and the
-- meaning of their tallies.

local core = require "gpulua.core"
local errors = require "gpulua.errors"
local gpu = require "gpulua"
local ordinal = require "gpulua.experiment.run.ordinal"

local sweep = { UNROLL = 4 }

sweep.fields = {
  "mismatches",
  "nan_changes",
  "infinity_changes",
  "subnormal_changes",
  "zero_sign_changes",
  "unbounded",
  "error_sum_low",
  "error_sum_high",
  "checksum",
  "worst_error",
  "worst_index",
  "worst_actual",
  "worst_expected",
}

sweep.closeness_fields = {
  "reference_nans",
  "reference_infinities",
  "outliers",
  "max_absolute",
  "max_relative",
  "first_index",
  "first_actual",
  "first_expected",
}

---What an exhaustive job adds to a plain one.
---@class gpulua.lab.SweepJob
---@field tools string[] an exported build of sweep.h for each output
---@field closeness string[] the same of closeness.h
---@field allowance? gpulua.Allowance
---@field reference? gpulua.lab.Work
---@field build? string the reference's, exported
---@field nan? string

---The text is part of cache keys.
---@param type gpulua.ScalarType
---@return any text nil for an integer type
local function infinity_bits(type)
  if core.element_types[type].kind ~= "float" then
    return nil
  end
  local bits = gpu.array(type, 1):fill(math.huge):bits(1)
  return bits >> 32 == 0 and ("0x%Xu"):format(bits) or ("((WIDE)0x%X << 52)"):format(bits >> 52)
end

---@param context gpulua.Context
---@param input gpulua.ScalarType
---@param output gpulua.ScalarType
---@return gpulua.Build
function sweep.build_tools(context, input, output)
  local element = core.element_types[output]
  if element.kind == "complex" then
    errors.usage("gpu.every cannot compare outputs of %s; view them as their parts", output)
  end
  local program <close> = context:program {
    name = "gpulua sweep",
    source = core.embedded("stock/sweep.h"),
    defines = {
      INPUT = "gpu_" .. core.element_types[input].bits,
      OUTPUT = "gpu_" .. element.bits,
      WIDE = element.size == 8 and "gpu_u64" or "gpu_u32",
      INFINITE = infinity_bits(output),
      IS_SIGNED = element.kind == "signed" and 1 or 0,
    },
  }
  return program:build()
end

---@param type gpulua.ScalarType
---@return any bits nil for an integer type
local function fraction_bits(type)
  if core.element_types[type].kind ~= "float" then
    return nil
  end
  local infinity = gpu.array(type, 1):fill(math.huge):bits(1)
  return math.floor(math.log(infinity & -infinity, 2) + 0.5)
end

---@param context gpulua.Context
---@param output gpulua.ScalarType
---@return gpulua.Build
function sweep.build_closeness(context, output)
  local element = core.element_types[output]
  local program <close> = context:program {
    name = "gpulua sweep closeness",
    source = core.embedded("stock/closeness.h"),
    defines = {
      OUTPUT = "gpu_" .. element.bits,
      FRACTION = fraction_bits(output),
      IS_SIGNED = element.kind == "signed",
      HAS_F64 = context.device.f64 ~= false,
    },
  }
  return program:build()
end

---@param array gpulua.Array one tally
---@param fields string[]
---@return table<string, integer>
local function by_name(array, fields)
  local tally = {}
  for index, field in ipairs(fields) do
    tally[field] = array[index]
  end
  return tally
end

---@param domain gpulua.Domain
---@param position integer from 0
---@param values gpulua.Array the actual and the expected
---@return gpulua.Worst
local function element_at(domain, position, values)
  local input = ordinal.values(domain, position, 1)[1]
  local element = { index = position + 1, input = input, inputs = { input } }
  element.actual, element.expected = values[1], values[2]
  return element
end

---@param bits integer
---@return number
local function unsigned(bits)
  return bits < 0 and bits + 2.0 ^ 64 or bits + 0.0
end

---@param array gpulua.Array one tally
---@param domain gpulua.Domain
---@param type gpulua.ScalarType of the output
---@return gpulua.lab.Accuracy
function sweep.read_tally(array, domain, type)
  local tally = by_name(array, sweep.fields)
  local sum = unsigned(tally.error_sum_low) + unsigned(tally.error_sum_high) * 2.0 ^ 32
  local accuracy = {
    count = domain.count,
    max_ulp = tally.unbounded > 0 and math.huge or unsigned(tally.worst_error),
    mean_ulp = sum / math.max(domain.count - tally.unbounded, 1),
  }
  for _, field in ipairs(sweep.fields) do
    accuracy[field] = (field == "mismatches" or field:find("_changes$")) and tally[field] or nil
  end
  if tally.mismatches > 0 then
    local values = gpu.from_bits(type, { tally.worst_actual, tally.worst_expected })
    accuracy.worst = element_at(domain, tally.worst_index, values)
  end
  return accuracy
end

---@param array gpulua.Array one tally
---@param domain gpulua.Domain
---@param type gpulua.ScalarType of the output
---@param device gpulua.Device
---@param allowance gpulua.Allowance?
---@return table fields of a row
function sweep.read_closeness(array, domain, type, device, allowance)
  local tally = by_name(array, sweep.closeness_fields)
  local fields = { reference_nans = tally.reference_nans }
  fields.reference_infinities = tally.reference_infinities
  if device.f64 then
    local largest = gpu.from_bits("f64", { tally.max_absolute, tally.max_relative })
    fields.max_absolute, fields.max_relative = largest[1], largest[2]
  end
  fields.outliers = allowance and tally.outliers
  if allowance and tally.outliers > 0 then
    local values = gpu.from_bits(type, { tally.first_actual, tally.first_expected })
    fields.first_outlier = element_at(domain, tally.first_index, values)
  end
  return fields
end

return sweep
