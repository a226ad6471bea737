-- A variant is a name and a flat table of parameters. A few keys have a meaning of their own, and
-- every other is a define.

local codec = require "gpulua.experiment.codec"
local core = require "gpulua.core"
local text = require "gpulua.text"

local variant = {}

---@class gpulua.lab.Variant
---@field name string
---@field params table<string, any>

variant.special = { options = true, waive = true, group = true, launch = true, kernel = true }

---The parameter for the policy's switch. A plain `reproducible` is a define, like any other name.
variant.REPRODUCIBLE = "policy.reproducible"

---@param params table<string, any>
---@return table<string, any>
function variant.defines(params)
  local defines = {}
  for key, value in pairs(params) do
    if not variant.special[key] and key ~= variant.REPRODUCIBLE then
      defines[key] = value
    end
  end
  return defines
end

---A parameter's value, for people.
---@param value any
---@return string
function variant.show(value)
  if core.type(value) == "value" and value.value then
    return variant.show(value.value)
  elseif type(value) ~= "table" then
    return type(value) == "number" and text.number(value) or tostring(value)
  end
  local parts = {}
  for index, key in ipairs(codec.sorted_keys(value)) do
    parts[index] = (type(key) == "string" and key .. "=" or "") .. variant.show(value[key])
  end
  return table.concat(parts, type(value[1]) == "number" and "x" or " ")
end

---@param params table<string, any>
---@return string
function variant.label(params)
  local parts = {}
  for _, key in ipairs(codec.sorted_keys(params)) do
    local shown = variant.show(params[key])
    parts[#parts + 1] = key ~= "options" and shown ~= "" and key .. "=" .. shown or nil
  end
  local words = variant.show(params.options or "")
  parts[#parts + 1] = words ~= "" and words or nil
  return #parts > 0 and table.concat(parts, " ") or "no options"
end

---@param params table<string, any>
---@return gpulua.lab.Variant
function variant.of(params)
  return { name = variant.label(params), params = params }
end

return variant
