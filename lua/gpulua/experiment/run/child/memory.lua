-- A kernel's arguments on the device. Each buffer lies between two guard zones, which absorb and
-- reveal the usual slip of a tuning parameter: a write just past an edge.

local core = require "gpulua.core"
local errors = require "gpulua.errors"

---@class gpulua.lab.Memory
---@field args gpulua.Argument[]
---@field outputs (gpulua.Buffer|gpulua.Image)[]
---@field private context gpulua.Context
---@field private starts { target: gpulua.Buffer|gpulua.Image, data: any }[]
---@field private guards { position: integer, side: string, zone: gpulua.Buffer }[]
local Memory = {}
Memory.__index = Memory

-- A multiple of every device's alignment.
local GUARD_BYTES = 1 << 16
local GUARD_BYTE = 0xA5

---@param argument gpulua.lab.Argument
---@param position integer
---@return gpulua.Buffer
function Memory:guarded_buffer(argument, position)
  local bytes = (argument.count + (argument.padding or 0)) * core.element_types[argument.type].size
  local whole = self.context:buffer("u8", bytes + 2 * GUARD_BYTES)
  local before, after = whole:slice(1, GUARD_BYTES), whole:slice(GUARD_BYTES + bytes + 1)
  for side, zone in pairs { ["before the start"] = before, ["past the end"] = after } do
    table.insert(self.guards, { position = position, side = side, zone = zone:fill(GUARD_BYTE) })
  end
  return whole:slice(GUARD_BYTES + 1, GUARD_BYTES + bytes):view(argument.type)
end

---@param argument gpulua.lab.Argument
---@param position integer
---@return gpulua.Buffer|gpulua.Image
function Memory:allocate(argument, position)
  local data = argument.data ---@type gpulua.Array|gpulua.Buffer|nil
  local whole, used
  if argument.kind == "image" then
    argument.settings.type = argument.type
    whole = self.context:image(argument.settings)
  else
    -- A copy on the device is quick, and keeps the device busy up to the timed launch.
    data = data and self.context:buffer(argument.type, argument.data)
    whole = self:guarded_buffer(argument, position)
    used = argument.padding and whole:slice(1, argument.count)
  end
  table.insert(self.starts, { target = used or whole, data = data })
  self.outputs[#self.outputs + 1] = argument.output and (used or whole) or nil
  return whole
end

---@param context gpulua.Context
---@param list gpulua.lab.Argument[]
---@param inputs? gpulua.Buffer what stands for a domain
---@return gpulua.lab.Memory
function Memory.new(context, list, inputs)
  local self = { context = context, args = {}, outputs = {}, starts = {}, guards = {} }
  setmetatable(self, Memory)
  for position, argument in ipairs(list) do
    if argument.kind == "value" then
      self.args[position] = argument.value
    elseif argument.kind == "alias" then
      self.args[position] = self.args[argument.value]
    elseif argument.kind == "domain" then
      self.args[position] = inputs
    elseif argument.kind == "sampler" then
      self.args[position] = context:sampler(argument.settings)
    else
      self.args[position] = self:allocate(argument, position)
    end
  end
  return self
end

---Gives every buffer and image its first contents.
function Memory:reset()
  for _, start in ipairs(self.starts) do
    if start.data then
      start.target:write(start.data)
    else
      start.target:fill(0)
    end
  end
end

---Raises `crash` if a kernel has written outside a buffer.
function Memory:check_guards()
  local intact = string.char(GUARD_BYTE):rep(GUARD_BYTES)
  for _, guard in ipairs(self.guards) do
    if guard.zone:read():bytes() ~= intact then
      errors.raise("crash", "the kernel wrote %s of argument %d", guard.side, guard.position)
    end
  end
end

return Memory
