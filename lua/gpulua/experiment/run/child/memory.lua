-- A kernel's arguments on the device, with each buffer between guard zones.

local Guards = require "gpulua.experiment.run.child.guards"
local core = require "gpulua.core"
local gpu = require "gpulua"

---@class gpulua.lab.Memory
---@field args gpulua.Argument[]
---@field outputs (gpulua.Buffer|gpulua.Image)[]
---@field private context gpulua.Context
---@field private starts { target: gpulua.Buffer|gpulua.Image, data: any }[]
---@field private blocks table<integer, gpulua.Buffer> by the position of their first part
---@field private guards gpulua.lab.Guards
local Memory = {}
Memory.__index = Memory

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
    local count = argument.count + (argument.padding or 0)
    whole = self.guards:buffer("argument " .. position, argument.type, count)
    used = argument.padding and whole:slice(1, argument.count)
  end
  table.insert(self.starts, { target = used or whole, data = data })
  self.outputs[#self.outputs + 1] = argument.output and (used or whole) or nil
  return whole
end

---@param argument gpulua.lab.Argument
---@param position integer
---@return gpulua.Buffer
function Memory:place_part(argument, position)
  local block, type = argument.block, assert(argument.type)
  if not self.blocks[block] then
    local bytes = { kind = "buffer", type = "u8", count = #block, data = block }
    local owner = argument.member and argument.member.position or position
    block, self.blocks[position] = position, self:allocate(bytes, owner) --[[@as gpulua.Buffer]]
  end
  local last = argument.offset + argument.count * core.element_types[type].size
  local part = self.blocks[block]:slice(argument.offset + 1, last):view(type)
  self.outputs[#self.outputs + 1] = argument.output and part or nil
  return part
end

---@param context gpulua.Context
---@param list gpulua.lab.Argument[]
---@param inputs? gpulua.Buffer what stands for a domain
---@param allocator? gpulua.lab.Guards what makes the buffers
---@return gpulua.lab.Memory
function Memory.new(context, list, inputs, allocator)
  local self = { context = context, args = {}, outputs = {}, starts = {}, blocks = {} }
  self.guards = allocator or Guards.new(context)
  setmetatable(self, Memory)
  local structs = {}
  for position, argument in ipairs(list) do
    if argument.member then
      local owner, at = argument.member.position, argument.member.at
      local bytes = structs[owner] or list[owner].value
      local address = ("<i8"):pack(core.device_address(self:place_part(argument, position)))
      structs[owner] = bytes:sub(1, at) .. address .. bytes:sub(at + #address + 1)
      self.args[owner] = gpu.struct { gpu.from_bytes("u8", structs[owner]) }
    elseif argument.block then
      self.args[position] = self:place_part(argument, position)
    elseif argument.kind == "value" or argument.kind == "struct" then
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
  self.guards:check()
end

return Memory
