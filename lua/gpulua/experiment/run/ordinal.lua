-- The bit patterns of a float type, numbered in order of value: negative NaNs, then from minus
-- infinity through both zeros to infinity, then positive NaNs. Any range of values is then a range
-- of these ordinals.

local core = require "gpulua.core"
local gpu = require "gpulua"

local ordinal = {}

---The types that are small enough to sweep, and their widths in bits.
---@type table<string, integer>
ordinal.widths = {}
for _, type in ipairs(core.element_types) do
  local element = core.element_types[type]
  ordinal.widths[type] = element.kind == "float" and element.size <= 4 and 8 * element.size or nil
end

---@param type gpulua.ScalarType
---@param value number rounded to the type
---@return integer
function ordinal.of(type, value)
  local sign = 1 << (ordinal.widths[type] - 1)
  local bits = gpu.array(type, 1):fill(value):bits(1)
  return bits & sign == 0 and bits | sign or bits ~ (2 * sign - 1)
end

---The values at `count` positions of a domain, which count from 0.
---@param domain gpulua.Domain
---@param first integer
---@param count integer
---@return gpulua.Array
function ordinal.values(domain, first, count)
  local sign, bits = 1 << (ordinal.widths[domain.type] - 1), {}
  for index = 1, count do
    local number = domain.first + (first + index - 1) * domain.step
    bits[index] = number & sign ~= 0 and number ~ sign or number ~ (2 * sign - 1)
  end
  return gpu.from_bits(domain.type, bits)
end

return ordinal
