-- Errors that say where in a pipeline the trouble is.

local errors = require "gpulua.errors"
local maps = require "gpulua.maps"

local place = {}

---Names the innermost stage or buffer in one of gpulua's errors, and leaves other errors alone.
---@param err any
---@param field "stage"|"buffer"
---@param name string
---@return any err
function place.mark(err, field, name)
  if errors.is(err) and not err[field] then
    err[field] = name
    err.message = ("%s '%s': %s"):format(field, name, err.message)
  end
  return err
end

---@param field "stage"|"buffer"
---@return fun(name: string, action: function, ...: any): any
local function marking(field)
  return function(name, action, ...)
    local ok, result = pcall(action, ...)
    if not ok then
      error(place.mark(result, field, name), 0)
    end
    return result
  end
end

place.in_stage = marking("stage")
place.in_buffer = marking("buffer")

---@generic T
---@param named table<string, T>
---@param name any
---@param what string
---@return T
function place.look_up(named, name, what)
  if named[name] == nil then
    local known = table.concat(maps.sorted_keys(named), ", ")
    errors.usage(
      "there is no %s '%s'; the pipeline has %s",
      what,
      tostring(name),
      known == "" and "none" or known
    )
  end
  return named[name]
end

return place
