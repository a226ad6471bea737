-- Reads the files of a capture, and checks every field. See docs/internals/formats.md.

local core = require "gpulua.core"
local errors = require "gpulua.errors"
local json = require "gpulua.json"
local lfs = require "lfs"

local record = {}

-- src/intercept/capture/capture.c writes this version.
local VERSION = 1
local MOST_RECORD_BYTES = 16 << 20
local MOST_SOURCE_BYTES = 64 << 20
local MOST_VALUE_BYTES = 32764

---@class gpulua.capture.Pointer
---@field region integer
---@field offset integer
---@field size? integer
---@field at? integer where a struct holds it

---@class gpulua.capture.Argument
---@field kind "value"|"pointer"|"null"|"local"|"image"|"sampler"
---@field settings? table
---@field bytes? string in hexadecimal
---@field size? integer
---@field pointers? gpulua.capture.Pointer[]

---With a `problem`, it has nothing from `directory` on.
---@class gpulua.capture.Record
---@field path string of its own file
---@field number integer
---@field run string
---@field backend gpulua.Backend
---@field device string
---@field kernel string
---@field problem? string
---@field directory string
---@field policy gpulua.PolicySettings
---@field source string
---@field headers { name: string, text: string }[]
---@field options string[]
---@field range { global: integer[], group: integer[]?, offset: integer[]?, shared: integer }
---@field arguments gpulua.capture.Argument[]
---@field regions { size: integer, before: string, after: string? }[]

-- A shape is a Lua pattern for a string, the least value of an integer, a list of one shape, or a
-- table of shapes in which "?" marks an optional field.
local TEXT, DIGEST = "", "^" .. ("%x"):rep(64) .. "$"
local head = { run = TEXT, backend = "^%l+$", device = TEXT, kernel = ".", ["problem?"] = TEXT }
local body = {
  directory = TEXT,
  policy = {
    waive = { TEXT },
    trust = { TEXT },
    ["reason?"] = TEXT,
    on_conflict = TEXT,
  },
  source = DIGEST,
  headers = { { name = ".", text = DIGEST } },
  options = { TEXT },
  range = { global = { 0 }, ["group?"] = { 1 }, ["offset?"] = { 0 }, shared = 0 },
  arguments = {
    {
      kind = TEXT,
      ["settings?"] = {},
      ["bytes?"] = "^%x+$",
      ["size?"] = 0,
      ["pointers?"] = { { region = 1, offset = 0, ["size?"] = 0, ["at?"] = 0 } },
    },
  },
  regions = { { size = 1, before = DIGEST, ["after?"] = DIGEST } },
}

---@param path string
---@param format string
---@param ... any
local function damaged(path, format, ...)
  local message = ("%s is damaged: %s"):format(path, format:format(...))
  error(errors.new("usage", message, { file = path }))
end

---@param value any
---@param shape any
---@param name string
---@return string? name of the first part that does not fit
local function misfit(value, shape, name)
  if type(shape) == "string" then
    return not (type(value) == "string" and value:find(shape)) and name or nil
  elseif type(shape) == "number" then
    return not (math.type(value) == "integer" and value >= shape) and name or nil
  elseif type(value) ~= "table" then
    return name
  end
  local fault, count = nil, 0
  for _ in pairs(shape[1] and value or {}) do
    count = count + 1
    fault = fault or misfit(value[count], shape[1], ("%s[%d]"):format(name, count))
  end
  for key, inner in pairs(shape[1] and {} or shape) do
    local field, optional = key:match("^(.-)(%??)$")
    if value[field] ~= nil or optional == "" then
      fault = fault or misfit(value[field], inner, (name ~= "" and name .. "." or "") .. field)
    end
  end
  return fault
end

---@param argument gpulua.capture.Argument
---@param regions { size: integer }[]
---@return string? fault
local function argument_fault(argument, regions)
  local pointers, digits = argument.pointers or {}, #(argument.bytes or "")
  local is_whole = {
    value = digits > 0 and digits % 2 == 0 and digits <= 2 * MOST_VALUE_BYTES,
    pointer = #pointers == 1,
    null = #pointers == 0,
    ["local"] = #pointers == 0,
    image = #pointers == 1 and argument.settings and core.element_types[argument.settings.type],
    sampler = #pointers == 0 and argument.settings,
  }
  if not is_whole[argument.kind] then
    return "is of no known kind, or lacks what its kind needs"
  end
  for _, pointer in ipairs(pointers) do
    local region = regions[pointer.region]
    if not region or (pointer.size or 0) > region.size - pointer.offset then
      return "points outside the saved memory"
    elseif argument.kind == "value" and (pointer.at or digits) > digits // 2 - 8 then
      return "has a pointer outside its own bytes"
    end
  end
end

---@param launch gpulua.capture.Record
local function check_body(launch)
  local range = launch.range
  local dimensions = #range.global
  if dimensions < 1 or dimensions > 3 or #(range.group or range.global) ~= dimensions then
    damaged(launch.path, "its range does not have 1 to 3 dimensions throughout")
  end
  for position, argument in ipairs(launch.arguments) do
    local fault = argument_fault(argument, launch.regions)
    if fault then
      damaged(launch.path, "argument %d %s", position, fault)
    end
  end
end

---@param path string
---@param most integer
---@return string? bytes nil if it is no regular file of at most that size
local function contents(path, most)
  local status = lfs.attributes(path)
  if not status or status.mode ~= "file" or status.size > most then
    return nil
  end
  local file <close>, message = io.open(path, "rb")
  return file and file:read("a") or errors.usage("cannot read %s", message or path)
end

---@param path string
---@param number integer
---@return gpulua.capture.Record
local function read_record(path, number)
  local text = contents(path, MOST_RECORD_BYTES)
    or damaged(path, "it is no regular file of at most %d MiB", MOST_RECORD_BYTES >> 20)
  local launch, message = json.decode((assert(text):gsub("^\u{FEFF}", "")))
  if type(launch) ~= "table" then
    damaged(path, "it is cut short, or is no JSON object (%s)", message or type(launch))
  elseif launch.format ~= "gpulua-capture" or misfit(launch.version, 1, "") then
    damaged(path, "it does not name the format of a capture and a version")
  elseif launch.version > VERSION then
    errors.usage(
      "%s has version %d of the capture format, and this gpulua reads up to %d; use a newer one",
      path,
      launch.version,
      VERSION
    )
  end
  launch.path, launch.number = path, number
  local fault = misfit(launch, head, "") or not launch.problem and misfit(launch, body, "")
  if fault then
    damaged(path, "`%s` is missing or malformed", fault)
  elseif not launch.problem then
    check_body(launch)
  end
  return launch
end

---The records of a folder, in the order of their launches.
---@param directory string
---@return gpulua.capture.Record[]
function record.list(directory)
  local is_open, next_name, listing = pcall(lfs.dir, directory)
  if not is_open then
    errors.usage("cannot read the capture %s: %s", directory, tostring(next_name):match(".*: (.*)"))
  end
  local records = {}
  for name in next_name, listing, nil, listing do
    local number = math.tointeger(tonumber(name:match("^launch%-(%d+)%.json$") or ""))
    records[#records + 1] = number and read_record(directory .. "/" .. name, number) or nil
  end
  if #records == 0 and lfs.attributes(directory .. "/counters", "mode") ~= "directory" then
    errors.usage("%s is no capture; make one with gpulua run --capture DIR", directory)
  end
  table.sort(records, function(a, b)
    return a.number < b.number
  end)
  return records
end

---The bytes that a record names, checked against their digest.
---@param launch gpulua.capture.Record
---@param digest string
---@param size? integer what the record says
---@return string
function record.data(launch, digest, size)
  local path = ("%s/data/%s"):format(launch.path:match("^(.*)/"), digest)
  local actual = lfs.attributes(path, "size")
  if not actual then
    damaged(launch.path, "its data, %s, is missing", path)
  elseif size and actual ~= size then
    damaged(launch.path, "%s has %d bytes, not %d", path, actual, size)
  end
  local bytes = contents(path, size or MOST_SOURCE_BYTES)
  if not bytes or core.digest(bytes) ~= digest then
    damaged(path, "its contents do not have the digest that is its name")
  end
  return bytes --[[@as string]]
end

return record
