-- A kernel's arguments as data that another process can make again, and the two markers that only
-- experiments take: gpu.out and gpu.every. gpu.replay makes two more.

local codec = require "gpulua.experiment.codec"
local core = require "gpulua.core"
local errors = require "gpulua.errors"
local gpu = require "gpulua"
local ordinal = require "gpulua.experiment.run.ordinal"

local arguments = {}

-- A chunk is large, so that launches are few, and a power of two, so that groups divide it.
local LEAST_CHUNK, MOST_CHUNK = 1 << 12, 1 << 26

local Output = { __name = "gpu.out" }
local Domain = { __name = "gpu.every" }
local Part = { __name = "captured pointer" }
local Struct = { __name = "captured struct" }
local Accumulators = { __name = "accumulators" }

---By name, because busted loads modules again for each spec file.
---@param value any
---@param class table
---@return boolean
local function is(value, class)
  local metatable = getmetatable(value)
  return type(metatable) == "table" and metatable.__name == class.__name
end

function Output:__tostring()
  local what = self.start and tostring(self.start) or self.type
  return ("gpu.out(%s%s)"):format(what, self.count and ", " .. self.count or "")
end

function Domain:__tostring()
  return ("gpu.every(%s, %d values)"):format(self.type, self.count)
end

---@param type gpulua.Type|gpulua.Array|gpulua.Buffer|gpulua.Image
---@param count? integer
---@return gpulua.Output
function arguments.out(type, count)
  errors.check_type(
    type,
    "the first argument of gpu.out",
    "string",
    "record",
    "array",
    "buffer",
    "image"
  )
  if core.type(type) ~= "string" and core.type(type) ~= "record" then
    errors.check_type(count, "the count after first contents", "nil")
    return setmetatable({ start = type }, Output)
  end
  gpu.array(type --[[@as gpulua.ScalarType]], 1):close()
  count = count ~= nil and errors.check_integer(count, "the count of gpu.out", 1) or nil
  return setmetatable({ type = type, count = count }, Output)
end

---@param value any
---@param what string
---@return number
local function check_bound(value, what)
  errors.check_type(value, what, "number")
  if value ~= value then
    errors.usage("%s must not be NaN", what)
  end
  return value
end

---@param type "bf16"|"f16"|"f32"
---@param range? gpulua.DomainRange
---@return gpulua.Domain
function arguments.every(type, range)
  if not ordinal.widths[type] then
    local types = table.concat(codec.sorted_keys(ordinal.widths), '" or "')
    errors.usage('gpu.every takes the type "%s", not %s', types, tostring(type))
  end
  range = range or {}
  errors.check_keys(range, "the range of gpu.every", { "from", "to", "finite", "step" })
  errors.check_type(range.finite, "finite", "boolean", "nil")
  local first, last = 0, (1 << ordinal.widths[type]) - 1
  if range.finite or range.from ~= nil or range.to ~= nil then
    local infinity = gpu.array(type, 1):fill(math.huge):bits(1)
    local edge = gpu.from_bits(type, { range.finite and infinity - 1 or infinity })[1]
    first = ordinal.of(type, math.max(check_bound(range.from or -edge, "from"), -edge))
    last = ordinal.of(type, math.min(check_bound(range.to or edge, "to"), edge))
  end
  if first > last then
    errors.usage("the range of gpu.every is empty, since `from` is above `to`")
  end
  local step = errors.check_integer(range.step or 1, "step", 1)
  local count, chunk = (last - first) // step + 1, LEAST_CHUNK
  while chunk < math.min(count, MOST_CHUNK) do
    chunk = chunk * 2
  end
  local domain = { type = type, first = first, step = count > 1 and step or 1 }
  domain.count, domain.chunk = count, chunk
  return setmetatable(domain, Domain)
end

---A buffer that lies within a block of memory, which other arguments may share.
---@param block gpulua.Array of `u8`
---@param offset integer in bytes
---@param data gpulua.Array the elements that are there
---@param output boolean?
---@return table
function arguments.part(block, offset, data, output)
  return setmetatable({ block = block, offset = offset, data = data, output = output }, Part)
end

---A struct that holds the addresses of such parts.
---@param bytes string
---@param members { at: integer, part: table }[]
---@return table
function arguments.struct(bytes, members)
  return setmetatable({ bytes = bytes, members = members }, Struct)
end

---One argument. A buffer has a `type` and either `data` or, for zeros, a `count`.
---@class gpulua.lab.Argument
---@field kind "value"|"buffer"|"image"|"sampler"|"domain"|"alias"|"struct"
---@field value? any a by-value argument; or for an alias, the position of the same buffer
---@field type? gpulua.ScalarType
---@field count? integer
---@field padding? integer elements after `count` that the kernel may use, and nobody reads
---@field data? gpulua.Array
---@field settings? table what makes the image or sampler again
---@field output? boolean
---@field block? gpulua.Array|integer what a part lies in, or the position of another part of that
---@field offset? integer of a part in its block
---@field member? { position: integer, at: integer } of a part that only a struct points to

---@param value any
---@param position integer
---@return gpulua.lab.Argument
local function capture_one(value, position)
  local kind = core.type(value)
  if is(value, Output) then
    local argument = value.start and capture_one(value.start, position)
      or { kind = "buffer", type = value.type, count = value.count }
    argument.output = true
    return argument
  elseif is(value, Domain) then
    return { kind = "domain" }
  elseif is(value, Part) then
    local part = capture_one(value.data, position)
    part.block, part.offset, part.output = value.block, value.offset, value.output or nil
    return part
  elseif is(value, Struct) then
    return { kind = "struct", value = value.bytes }
  elseif kind == "array" or kind == "buffer" then
    local data = kind == "array" and value or value:read()
    return { kind = "buffer", type = data.type, count = #data, data = data }
  elseif kind == "image" then
    local settings = { width = value.width, height = value.height, channels = value.channels }
    settings.normalized, settings.depth = value.normalized, value.depth
    return { kind = "image", type = value.type, settings = settings, data = value:read() }
  elseif kind == "sampler" then
    local settings = { addressing = value.addressing, filter = value.filter }
    settings.normalized = value.normalized
    return { kind = "sampler", settings = settings }
  elseif kind ~= "number" and kind ~= "boolean" and kind ~= "value" and kind ~= "null" then
    errors.usage(
      "args[%d] must be a kernel argument, an array, gpu.out() or gpu.every(), not %s",
      position,
      kind
    )
  end
  return { kind = "value", value = value }
end

---@class gpulua.lab.Arguments
---@field list gpulua.lab.Argument[]
---@field domain? gpulua.Domain inputs to generate on the device
---@field size? integer the work-items of a launch, where a domain settles them
---@field padding? integer those of them past the end of a domain that is made on the host
---@field digest string

---@param captured gpulua.lab.Arguments
---@param all_by_default boolean?
local function check_outputs(captured, all_by_default)
  local has_output = false
  for position, argument in ipairs(captured.list) do
    if argument.output and captured.size then
      if argument.count or argument.data then
        errors.usage("args[%d]: beside gpu.every(), gpu.out() takes only a type", position)
      elseif captured.domain and core.type(argument.type) == "record" then
        errors.usage("args[%d]: gpu.every() cannot compare records on the device", position)
      end
      argument.count, argument.padding = captured.size - (captured.padding or 0), captured.padding
    elseif argument.output and not (argument.count or argument.data) then
      errors.usage("args[%d]: gpu.out() needs a count", position)
    end
    has_output = has_output or argument.output == true
  end
  if not has_output and all_by_default then
    for _, argument in ipairs(captured.list) do
      argument.output = argument.type and true
    end
  elseif not has_output then
    errors.usage("args has nothing to compare: mark what the kernel writes with gpu.out()")
  end
end

---@param captured gpulua.lab.Arguments
---@param position integer of the domain
---@param domain gpulua.Domain
---@param on_host boolean
local function place_domain(captured, position, domain, on_host)
  if captured.size then
    errors.usage("args may hold only one gpu.every()")
  elseif not on_host then
    captured.domain, captured.size = domain, domain.chunk
    return
  elseif domain.count > 1 << 24 then
    errors.raise(
      "limit",
      "%d inputs are too many for a reference or `compare` on the host, which take 2^24; "
        .. "name a kernel as the reference, or give gpu.every() a range or a step",
      domain.count
    )
  end
  captured.size, captured.padding = domain.chunk, domain.chunk - domain.count
  captured.list[position] = capture_one(ordinal.values(domain, 0, domain.count), position)
  captured.list[position].padding = captured.padding
end

---Appends the parts that structs point to, and leaves each block with its first part alone.
---@param list gpulua.lab.Argument[]
---@param values any[]
local function place_parts(list, values)
  for position = 1, #list do
    for _, member in ipairs(is(values[position], Struct) and values[position].members or {}) do
      list[#list + 1] = capture_one(member.part, position)
      list[#list].member = { position = position, at = member.at }
    end
  end
  local first = {}
  for position, argument in ipairs(list) do
    local block = argument.block
    if block then
      argument.block, first[block] = first[block] or block, first[block] or position
    end
  end
end

---@param values any[]
---@param on_host boolean whether the comparison needs the outputs in this process
---@param all_by_default? boolean whether each buffer and image is an output, if none is marked
---@return gpulua.lab.Arguments
function arguments.capture(values, on_host, all_by_default)
  errors.check_type(values, "args", "table")
  local captured, positions = { list = {} }, {}
  for position = 1, #codec.sorted_keys(values) do
    local value = values[position]
    value = is(value, Accumulators) and value.buffer or value
    local argument = capture_one(value, position)
    local memory = is(value, Output) and value.start or value
    local earlier = argument.kind == "buffer" and core.type(memory) ~= "array" and positions[memory]
    if earlier then
      captured.list[earlier].output = captured.list[earlier].output or argument.output
      argument = { kind = "alias", value = earlier }
    elseif argument.kind == "buffer" then
      positions[memory] = position
    end
    captured.list[position] = argument
    if argument.kind == "domain" then
      place_domain(captured, position, value, on_host)
    end
  end
  place_parts(captured.list, values)
  check_outputs(captured, all_by_default)
  captured.digest = codec.digest(captured)
  return captured
end

return arguments
