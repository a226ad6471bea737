-- `gpu.record`: lays out named fields as a back end's compiler lays out a struct.

local core = require "gpulua.core"
local errors = require "gpulua.errors"
local maps = require "gpulua.maps"

local record = {}

-- Far past the limits that the core states, and small enough that sums cannot overflow.
local MOST_BYTES = 1 << 31

---The alignment of a vector, and how many lanes it takes the room of. Nil if there is none such.
---@type table<string, fun(size: integer, lanes: integer): integer?, integer?>
local vectors = {}

function vectors.opencl(size, lanes)
  local room = lanes == 3 and 4 or lanes
  return size * room, room
end

function vectors.hip(size, lanes)
  return lanes <= 4 and (lanes == 3 and size or size * lanes) or nil, lanes
end

function vectors.cuda(size, lanes)
  local alignment = vectors.hip(size, lanes)
  return alignment and math.min(alignment, 16), lanes
end

---@param size integer of a lane
---@param lanes any
---@param backend string?
---@return integer alignment
---@return integer room
local function place_vector(size, lanes, backend)
  if not ({ [2] = true, [3] = true, [4] = true, [8] = true, [16] = true })[lanes] then
    errors.usage("lanes must be 2, 3, 4, 8 or 16, not %s", tostring(lanes))
  end
  local alignment, room = vectors[backend or "opencl"](size, math.floor(lanes))
  if not backend and alignment ~= vectors.cuda(size, lanes) then
    errors.usage("back ends lay out this vector differently; add backend = ctx.device.backend")
  elseif not alignment then
    errors.usage("%s has no vector of %d lanes", backend, lanes)
  end
  return assert(alignment), assert(room)
end

---@param value any
---@param what string
---@return integer
local function check_alignment(value, what)
  local alignment = errors.check_integer(value == nil and 1 or value, what, 1)
  if alignment & alignment - 1 ~= 0 or alignment > 4096 then
    errors.usage("%s must be a power of two up to 4096, not %d", what, alignment)
  end
  return alignment
end

---@param size integer
---@param alignment integer
---@return integer
local function round_up(size, alignment)
  return (size + alignment - 1) // alignment * alignment
end

---@param given any
---@param definition gpulua.RecordDefinition
---@param start integer where the field before it ends
---@return gpulua.RecordField
---@return integer alignment
---@return integer finish
local function place_field(given, definition, start)
  errors.check_type(given, "it", "table")
  local name, type, lengths = given[1], given[2], given[3]
  local named = maps.merge(given)
  named[1], named[2], named[3] = nil, nil, nil
  errors.check_keys(named, "it", { "lanes", "align", "offset" })
  errors.check_type(name, "its name", "string")
  errors.check_type(type, "its type", "string", "record")
  errors.check_type(lengths, "its length", "number", "table", "nil")
  local element = core.element_types[type]
  if not utf8.len(name) then
    errors.usage("its name is not UTF-8")
  elseif not element then
    errors.usage(
      "its type must be one of %s, not '%s'",
      table.concat(core.element_types, ", "),
      type
    )
  end

  local shape, bytes = {}, element.size
  for axis, length in ipairs(core.type(lengths) == "table" and lengths or { lengths }) do
    shape[axis] = errors.check_integer(length, "its length", 1)
    bytes = math.min(bytes * math.min(shape[axis], MOST_BYTES), MOST_BYTES)
  end
  local alignment = element.kind == "record" and type.alignment or element.size
  if given.lanes ~= nil then
    if element.kind == "record" or element.kind == "complex" then
      errors.usage("there is no vector of %s", tostring(type))
    end
    local room
    alignment, room = place_vector(element.size, given.lanes, definition.backend)
    -- In an array, the padding of each vector can only be a lane like the others.
    bytes, shape[#shape + 1] = bytes * room, #shape > 0 and room or given.lanes
  end
  alignment = math.max(definition.packed and 1 or alignment, check_alignment(given.align, "align"))
  local offset = given.offset == nil and round_up(start, alignment)
    or math.min(errors.check_integer(given.offset, "offset", 0), MOST_BYTES)
  local field = { name = name, type = type, shape = shape, offset = offset }
  return field, offset % alignment == 0 and alignment or 1, offset + bytes
end

---@param definition gpulua.RecordDefinition
---@return gpulua.Record
function record.new(definition)
  errors.check_type(definition, "the record's fields", "table")
  local settings = maps.merge(definition)
  for index in ipairs(definition) do
    settings[index] = nil
  end
  errors.check_keys(settings, "the record", { "backend", "packed", "align", "size" })
  errors.check_type(definition.packed, "packed", "boolean", "nil")
  if definition.backend ~= nil and not vectors[definition.backend] then
    errors.usage('backend must be "opencl", "hip" or "cuda", not %s', tostring(definition.backend))
  end

  local fields, size, alignment = {}, 0, check_alignment(definition.align, "align")
  for index, given in ipairs(definition) do
    local ok, field, needed, finish = pcall(place_field, given, definition, size)
    if not ok then
      local err = field --[[@as gpulua.Error]]
      error(
        errors.is(err) and errors.new(err.kind, "field " .. index .. ": " .. err.message) or err
      )
    end
    fields[index], size, alignment = field, finish, math.max(alignment, needed)
  end
  return core.new_record(fields, definition.size or round_up(size, alignment), alignment)
end

return record
