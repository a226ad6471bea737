-- The host's side of kernels/stock/sweep.h: its program for each pair of types, and the meaning of
-- a tally.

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

---What an exhaustive job adds to a plain one.
---@class gpulua.lab.SweepJob
---@field tools string[] an exported build of sweep.h for each output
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
  local tally = {}
  for index, field in ipairs(sweep.fields) do
    tally[field] = array[index]
  end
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
    local input = ordinal.values(domain, tally.worst_index, 1)[1]
    local values = gpu.from_bits(type, { tally.worst_actual, tally.worst_expected })
    accuracy.worst = { index = tally.worst_index + 1, input = input, inputs = { input } }
    accuracy.worst.actual, accuracy.worst.expected = values[1], values[2]
  end
  return accuracy
end

return sweep
