-- Turns a captured launch's bytes into an experiment's arguments, with the types of the kernel's
-- parameters.

local arguments = require "gpulua.experiment.plan.arguments"
local core = require "gpulua.core"
local errors = require "gpulua.errors"
local gpu = require "gpulua"
local maps = require "gpulua.maps"
local record = require "gpulua.replay.record"

local values = {}

---@class gpulua.capture.Region
---@field before gpulua.Array of `u8`
---@field after? gpulua.Array
---@field offsets integer[] of every pointer into it

---One pointer's elements.
---@class gpulua.capture.Span
---@field region gpulua.capture.Region
---@field offset integer in bytes
---@field size integer in bytes, and a whole number of elements
---@field type gpulua.ScalarType
---@field at? integer
---@field is_writable boolean
---@field output? boolean

-- What a struct such as CuPy's CArray<float, 1> points to.
local template_types = { float = "f32", double = "f64", __half = "f16", float16 = "f16" }

---Raises `usage` for a damaged capture.
---@param launch gpulua.capture.Record
---@return gpulua.capture.Region[]
function values.read(launch)
  local regions = {}
  for index, saved in ipairs(launch.regions) do
    local region = { before = gpu.from_bytes("u8", record.data(launch, saved.before, saved.size)) }
    region.after = saved.after == saved.before and region.before
      or saved.after and gpu.from_bytes("u8", record.data(launch, saved.after, saved.size))
    regions[index], region.offsets = region, {}
  end
  for _, argument in ipairs(launch.arguments) do
    for _, pointer in ipairs(argument.pointers or {}) do
      table.insert(regions[pointer.region].offsets, pointer.offset)
    end
  end
  return regions
end

---@param bytes gpulua.Array
---@param span gpulua.capture.Span
---@return gpulua.Array
local function elements(bytes, span)
  return bytes:slice(span.offset + 1, span.offset + span.size):view(span.type)
end

---A bare address is taken to reach as far as the next one.
---@param pointer gpulua.capture.Pointer
---@param region gpulua.capture.Region
---@param type gpulua.ScalarType
---@param position integer
---@return table span
local function span_of(pointer, region, type, position)
  local width, size = core.element_types[type].size, pointer.size or #region.before - pointer.offset
  for _, other in ipairs(pointer.size and {} or region.offsets) do
    size = other - pointer.offset >= width and math.min(size, other - pointer.offset) or size
  end
  if size < width or pointer.offset % width ~= 0 then
    errors.raise("unavailable", "argument %d does not point to a whole %s", position, type)
  end
  local span = { region = region, offset = pointer.offset, type = type, at = pointer.at }
  span.size = size - size % width
  return span
end

---What the kernel may write, or did, is an output. Each is compared once.
---@param spans gpulua.capture.Span[]
---@return gpulua.Array[]? expected nil if the launch never ended
local function mark_outputs(spans)
  local expected, seen, has_ended = {}, {}, true
  for _, span in ipairs(spans) do
    local before, after = span.region.before, span.region.after
    local place = ("%p %d %d"):format(span.region, span.offset, span.size)
    span.output = not seen[place]
      and (
        span.is_writable
        or after ~= nil
          and after ~= before
          and elements(before, span):bytes() ~= elements(after, span):bytes()
      )
    seen[place] = seen[place] or span.output
    expected[#expected + 1] = span.output and after and elements(after, span) or nil
    has_ended = has_ended and after ~= nil
  end
  return has_ended and expected or nil
end

---@param span gpulua.capture.Span
---@param is_member? boolean
---@return any argument
local function pointer_argument(span, is_member)
  local data, whole = elements(span.region.before, span), span.region.before
  if is_member or #span.region.offsets > 1 or span.size < #whole then
    return arguments.part(whole, span.offset, data, span.output)
  end
  return span.output and gpu.out(data) or data
end

---A Lua number would lose the bits of a signalling NaN.
---@param bytes string
---@param parameter gpulua.Parameter
---@return gpulua.Value
local function typed_value(bytes, parameter)
  local type = parameter.kind == "value" and parameter.scalar
  if not type then
    return gpu.struct { gpu.from_bytes("u8", bytes) }
  end
  local lanes = parameter.lanes or 1
  local zero = lanes > 1 and gpu.vec(type, gpu.array(type, lanes):totable()) or gpu[type](0)
  local head = core.export_value(zero):sub(1, -zero.size - 1)
  return core.import_value(head .. (bytes .. ("\0"):rep(zero.size)):sub(1, zero.size))
end

local takes = {
  buffer = { pointer = true, null = true },
  shared = { ["local"] = true },
  value = { value = true },
  image = { image = true },
  sampler = { sampler = true },
  unknown = { pointer = true, null = true, value = true, ["local"] = true },
}

---@param argument gpulua.capture.Argument
---@param parameter gpulua.Parameter
---@param position integer
local function check_fit(argument, parameter, position)
  local size = argument.bytes and #argument.bytes // 2
  if
    not (takes[parameter.kind] or {})[argument.kind] or size and size ~= (parameter.size or size)
  then
    errors.raise(
      "unavailable",
      "argument %d is a %s%s, which does not fit its parameter, %s",
      position,
      argument.kind,
      size and (" of %d bytes"):format(size) or "",
      parameter.type or parameter.kind
    )
  end
end

---@param parameter gpulua.Parameter
---@param chosen gpulua.ScalarType?
---@return gpulua.ScalarType
local function element_type(parameter, chosen)
  return parameter.kind == "buffer" and parameter.scalar
    or chosen
    or template_types[(parameter.type or ""):match("^[%w_:]+<([%w_]+)[,>]")]
    or "u8"
end

---@param context gpulua.Context
---@param launch gpulua.capture.Record
---@param regions gpulua.capture.Region[]
---@param parameters gpulua.Parameter[]
---@param types table<string|integer, gpulua.ScalarType> the user's, by name or position
---@return any[] args
---@return gpulua.Array[]? expected
function values.make(context, launch, regions, parameters, types)
  if #parameters ~= #launch.arguments then
    local format = "it has %d arguments, but its kernel takes %d"
    errors.raise("unavailable", format, #launch.arguments, #parameters)
  end
  -- An experiment lists the outputs that structs point to after the others.
  local spans, direct, members = {}, {}, {}
  for position, argument in ipairs(launch.arguments) do
    local parameter = parameters[position]
    check_fit(argument, parameter, position)
    local type = argument.kind == "image" and argument.settings.type
      or element_type(parameter, types[parameter.name or position] or types[position])
    spans[position] = {}
    for index, pointer in ipairs(argument.pointers or {}) do
      local span = span_of(pointer, regions[pointer.region], type, position)
      span.is_writable = argument.kind == "value" or not parameter.read_only
      spans[position][index] = span
      table.insert(argument.kind == "value" and members or direct, span)
    end
  end
  local expected, args = mark_outputs(table.move(members, 1, #members, #direct + 1, direct)), {}
  for position, argument in ipairs(launch.arguments) do
    local bytes = (argument.bytes or ""):gsub("..", function(digits)
      return string.char(tonumber(digits, 16))
    end)
    if argument.kind == "pointer" then
      args[position] = pointer_argument(spans[position][1])
    elseif argument.kind == "sampler" then
      args[position] = context:sampler(argument.settings)
    elseif argument.kind == "image" then
      local span = spans[position][1]
      local data = elements(span.region.before, span)
      local image = context:image(maps.merge(argument.settings, { data = data }))
      args[position] = span.output and gpu.out(image) or image
    elseif argument.kind ~= "value" then
      args[position] = argument.kind == "null" and gpu.null or gpu.shared(argument.size or 0)
    elseif #spans[position] == 0 then
      args[position] = typed_value(bytes, parameters[position])
    else
      local parts = {}
      for index, span in ipairs(spans[position]) do
        parts[index] = { at = span.at, part = pointer_argument(span, true) }
      end
      args[position] = arguments.struct(bytes, parts)
    end
  end
  return args, expected
end

return values
