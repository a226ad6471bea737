-- Buffers that lie between two guard zones, which absorb and reveal the usual slip of a tuning
-- parameter: a write just past an edge.

local core = require "gpulua.core"
local errors = require "gpulua.errors"
local gpu = require "gpulua"

---@class gpulua.lab.Guards
---@field private context gpulua.Context
---@field private zones { place: string, zone: gpulua.Buffer, intact: string }[]
local Guards = {}
Guards.__index = Guards

-- A multiple of every device's alignment.
local GUARD_BYTES = 1 << 16

---@param context gpulua.Context
---@return gpulua.lab.Guards
function Guards.new(context)
  return setmetatable({ context = context, zones = {} }, Guards)
end

---@param name string such as "argument 2"
---@param type gpulua.ScalarType
---@param count integer
---@return gpulua.Buffer zeros
function Guards:buffer(name, type, count)
  local size = core.element_types[type].size
  local bytes = count * size
  local whole = self.context:buffer("u8", bytes + 2 * GUARD_BYTES)
  -- The low byte differs between buffers, or a copy of one element too many would go unseen.
  local element = string.char(0x81 + #self.zones // 2 % 0x7e) .. ("\xa5"):rep(size - 1)
  local intact = element:rep(GUARD_BYTES // size + 1):sub(1, GUARD_BYTES)
  local function guard(side, zone)
    zone:write(gpu.from_bytes("u8", intact))
    table.insert(self.zones, { place = side .. " of " .. name, zone = zone, intact = intact })
  end
  guard("before the start", whole:slice(1, GUARD_BYTES))
  guard("past the end", whole:slice(GUARD_BYTES + bytes + 1))
  return whole:slice(GUARD_BYTES + 1, GUARD_BYTES + bytes):view(type)
end

---Raises `crash` if a kernel has written outside a buffer.
function Guards:check()
  for _, guard in ipairs(self.zones) do
    if guard.zone:read():bytes() ~= guard.intact then
      errors.raise("crash", "the kernel wrote %s", guard.place)
    end
  end
end

return Guards
