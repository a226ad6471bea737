-- Errors and argument checks for the Lua layer, in the same form as the core's.

local core = require "gpulua.core"

local errors = {}

---@param kind string
---@param message string
---@param fields? table<string, any> further fields, such as `rule` or `stage`
---@return gpulua.Error
function errors.new(kind, message, fields)
  return core.new_error(kind, message, fields)
end

---@param value any
---@return boolean
function errors.is(value)
  return core.is_error(value)
end

---@param kind string
---@param format string
---@param ... any
function errors.raise(kind, format, ...)
  error(errors.new(kind, format:format(...)))
end

---@param format string
---@param ... any
function errors.usage(format, ...)
  errors.raise("usage", format, ...)
end

---Raises a `usage` error unless `value` has one of the types, which are Lua's or gpulua's.
---@param value any
---@param what string its name in the message
---@param ... string such as "string", "buffer" or "nil"
function errors.check_type(value, what, ...)
  local actual = core.type(value)
  for _, expected in ipairs { ... } do
    if actual == expected then
      return
    end
  end
  errors.usage("%s must be of type %s, not %s", what, table.concat({ ... }, " or "), actual)
end

---Raises a `usage` error unless `value` is a whole number, and no less than `least`.
---@param value any
---@param what string
---@param least integer
---@return integer
function errors.check_integer(value, what, least)
  local integer = type(value) == "number" and math.tointeger(value)
  if not integer or integer < least then
    local actual = type(value) == "number" and value or core.type(value)
    errors.usage("%s must be a whole number of at least %d, not %s", what, least, actual)
  end
  return integer --[[@as integer]]
end

---Raises a `usage` error, which suggests the nearest key, unless `value` is a table with no other
---keys than these. The key "1" allows a first positional item.
---@param value any
---@param what string
---@param keys string[]
function errors.check_keys(value, what, keys)
  core.check_keys(value, what, keys)
end

return errors
