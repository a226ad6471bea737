-- Objects written in Lua that behave as the core's do: private state, read-only fields, `close`,
-- and a `usage` or `closed` error for a method that is called on the wrong thing.

local core = require "gpulua.core"
local errors = require "gpulua.errors"

---@class gpulua.ClassDefinition
---@field name string
---@field methods table<string, function> `close` is added to them.
---@field fields? string[] The keys of the state that scripts may read.
---@field describe fun(state: table): string
---@field is_painted? boolean Whether `describe` gives colours, and so has spelled out other control characters.
---@field release? fun(state: table)

---@class gpulua.Class
---@field new fun(state: table): any
---@field is fun(value: any): boolean
---@field state fun(object: any): table Raises unless the object is an open one of this class.

---@param definition gpulua.ClassDefinition
---@return gpulua.Class
return function(definition)
  local name, methods = definition.name, definition.methods
  ---A closed object's entry is false. The core keeps the table, because busted loads modules again
  ---for each spec file, and every copy must know the objects of the others.
  ---@type table
  local earlier = core.classes[name] or {}
  local states = earlier.states or setmetatable({}, { __mode = "k" })
  local class = {}

  function class.is(value)
    return states[value] ~= nil
  end

  function class.state(object)
    local state = states[object]
    if state == nil then
      errors.usage(
        "self must be the %s, not %s; call its methods with ':'",
        name,
        core.type(object)
      )
    elseif not state then
      errors.raise("closed", "the %s is closed", name)
    end
    return state --[[@as table]]
  end

  function methods.close(object)
    if states[object] ~= false then
      local state = class.state(object)
      states[object] = false
      if definition.release then
        definition.release(state)
      end
    end
  end

  local readable = {}
  for _, field in ipairs(definition.fields or {}) do
    readable[field] = true
  end

  local metatable = { __name = name, __close = methods.close }

  -- Unlike `close`, this releases nothing: the script may still hold a part, such as a pipeline's
  -- buffer, and the other parts are collected in their turn.
  function metatable.__gc(object)
    if states[object] then
      states[object] = false
    end
  end

  function metatable.__index(object, key)
    if readable[key] then
      return class.state(object)[key]
    end
    return methods[key]
  end

  function metatable.__newindex(_, key)
    errors.usage("cannot set '%s' of the %s", tostring(key), name)
  end

  function metatable.__tostring(object)
    local state = states[object]
    local description = state and definition.describe(state) or "(closed)"
    return name .. " " .. (definition.is_painted and description or core.printable(description))
  end

  core.classes[name] = { methods = methods, fields = definition.fields or {}, states = states }

  function class.new(state)
    local object = setmetatable({}, metatable)
    states[object] = state
    return object
  end

  return class
end
