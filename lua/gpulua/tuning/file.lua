-- The file of winners: JSON with a line for each, in a fixed order.
-- docs/internals/formats.md has the format.

local codec = require "gpulua.experiment.codec"
local core = require "gpulua.core"
local errors = require "gpulua.errors"
local gpu = require "gpulua"
local json = require "gpulua.json"
local lfs = require "lfs"
local maps = require "gpulua.maps"

local file = {}

local FORMAT, VERSION = "gpulua winners", 1
local MOST_BYTES = 16 << 20
local LOCK_SECONDS = 30
local NO_SUCH_FILE = 2

---@class gpulua.tuning.Winner
---@field name string
---@field backend string
---@field device string its name
---@field size string
---@field toolchain string
---@field waived gpulua.Rule[]
---@field kernel string
---@field defines table<string, any> with `{ type, value }` for a typed scalar
---@field options string[]
---@field launch gpulua.Range
---@field conformant boolean
---@field reproducible boolean
---@field source string as `file.source_digest` gives it
---@field seconds number

local types = {
  name = "string",
  backend = "string",
  device = "string",
  size = "string",
  toolchain = "string",
  waived = "table",
  kernel = "string",
  defines = "table",
  options = "table",
  launch = "table",
  conformant = "boolean",
  reproducible = "boolean",
  source = "string",
  seconds = "number",
}

---@param size any
---@return string
function file.size_text(size)
  errors.check_type(size, "size", "number", "table", "string")
  if type(size) == "string" then
    return size
  end
  local list = type(size) == "table" and size or { size }
  if #list == 0 or #list ~= #codec.sorted_keys(list) then
    errors.usage("size must be a whole number, a list of them, or a string")
  end
  return table.concat(maps.convert(list, errors.check_integer, "size", 0), "x")
end

---@param defines gpulua.Defines
---@return table
function file.plain_defines(defines)
  local plain = json.object()
  for name, value in pairs(defines) do
    plain[name] = core.type(value) == "value" and { type = value.type, value = value.value }
      or value
  end
  return plain
end

---@param plain table
---@return gpulua.Defines
function file.live_defines(plain)
  local defines = {}
  for name, value in pairs(plain) do
    local is_typed = type(value) == "table"
      and type(value.type) == "string"
      and core.element_types[value.type]
    defines[name] = is_typed and gpu[value.type](value.value) or value
  end
  return defines
end

---Covers the program's text, its own defines and the headers that the build read. It is the same
---in every checkout, whatever its place and its line ends.
---@param build gpulua.Build
---@param program gpulua.Program
---@return string
function file.source_digest(build, program)
  local digests = {}
  for index, text in ipairs(core.source_texts(build)) do
    digests[index] = core.digest((text:gsub("^\u{FEFF}", ""):gsub("\r\n", "\n")))
  end
  table.sort(digests)
  local defines = file.plain_defines(program:definition().defines or {})
  return core.digest(table.concat(digests) .. json.encode(defines)):sub(1, 16)
end

---@param winner any
---@return string? fault
local function fault_of(winner)
  for _, field in ipairs(maps.sorted_keys(types)) do
    if type(winner) ~= "table" or type(winner[field]) ~= types[field] then
      return ("needs `%s`, a %s"):format(field, types[field])
    end
  end
  for _, field in ipairs { "waived", "options" } do
    for index, word in pairs(winner[field]) do
      if type(index) ~= "number" or type(word) ~= "string" then
        return ("needs a list of strings as `%s`"):format(field)
      end
    end
  end
end

---@param handle file*
---@param path string
---@return { winners: gpulua.tuning.Winner[] }
local function parse(handle, path)
  local text, cause = handle:read(MOST_BYTES + 1)
  if cause then
    errors.usage("cannot read %s: %s", path, cause)
  elseif not text then
    return { winners = {} }
  elseif #text > MOST_BYTES then
    errors.raise(
      "limit",
      "%s is over %d MiB, too large for a file of winners",
      path,
      MOST_BYTES >> 20
    )
  elseif text:find("\n<<<<<<<") then
    errors.usage("%s has a merge conflict that has not been resolved", path)
  end
  local data, why = json.decode(text)
  if type(data) ~= "table" or data.format ~= FORMAT then
    errors.usage("%s is not a file of winners: %s", path, why or "its `format` is another")
  elseif data.version ~= VERSION then
    local layout = "%s has version %s, and this gpulua reads version %d; a newer one may read it"
    errors.usage(layout, path, json.encode(data.version), VERSION)
  elseif type(data.winners) ~= "table" then
    errors.usage("%s has no list of `winners`", path)
  end
  -- Counting the keys lets no null or object hide a winner, which saving would then drop.
  for index = 1, #codec.sorted_keys(data.winners) do
    local winner = data.winners[index]
    local fault = fault_of(winner)
    if fault then
      errors.usage("%s: winner %d %s", path, index, fault)
    end
    json.object(winner.defines)
    json.object(winner.launch)
  end
  return data
end

---@param path any
---@param what string
function file.check_path(path, what)
  errors.check_type(path, what, "string")
  if path:find("\0") then
    errors.usage("%s must not contain a NUL", what)
  end
end

---@param path string
---@return gpulua.tuning.Winner[]? nil if there is no such file
function file.read(path)
  local handle <close>, message, code = io.open(path, "rb")
  if not handle and code ~= NO_SUCH_FILE then
    errors.usage("cannot read %s", message)
  end
  return handle and parse(handle, path).winners
end

---No two winners that gpulua saves have the same key.
---@param winner gpulua.tuning.Winner|table
---@return string
function file.key(winner)
  local size = winner.size:gsub("%d+", function(digits)
    return ("%03d%s"):format(#digits, digits)
  end)
  local parts = { winner.name, winner.backend, winner.device, size, winner.toolchain }
  return table.concat(maps.flatten { parts, winner.waived }, "\0")
end

---Compares bytes, since `<` follows the locale.
---@param text string
---@return string
local function in_digits(text)
  return (text:gsub(".", function(letter)
    return ("%03d"):format(letter:byte())
  end))
end

---@param data table
---@return string
local function format(data)
  local lines, keys = {}, {}
  for index, winner in ipairs(data.winners) do
    lines[index] = json.encode(winner)
    keys[lines[index]] = in_digits(file.key(winner) .. "\0\0" .. lines[index])
  end
  table.sort(lines, function(a, b)
    return keys[a] < keys[b]
  end)
  local head = maps.merge(data, { format = FORMAT, version = VERSION })
  head.winners = nil
  return ('%s,"winners":[\n%s\n]}\n'):format(
    json.encode(head):sub(1, -2),
    table.concat(lines, ",\n")
  )
end

---Saving puts a new file in the place of the old, so a lock counts only if the file is the same
---before it was opened and after it was locked.
---@param path string
---@return file*
local function open_locked(path)
  local deadline = core.clock() + LOCK_SECONDS
  while true do
    local before = lfs.attributes(path)
    local handle, message = io.open(path, "a+b")
    if not handle then
      errors.usage("cannot write %s", message)
    end
    ---@cast handle file*
    local is_locked, cause = lfs.lock(handle, "w")
    local after = lfs.attributes(path)
    if is_locked and before and after and before.ino == after.ino then
      handle:seek("set")
      return handle
    end
    handle:close()
    if core.clock() > deadline then
      errors.raise("timeout", "cannot lock %s: %s", path, cause or "it keeps changing")
    end
    core.sleep(0.01)
  end
end

---Jobs on other devices may save at the same moment, so this holds a lock from reading to writing.
---@param path string
---@param change fun(winners: gpulua.tuning.Winner[]): gpulua.tuning.Winner[]
function file.update(path, change)
  local handle <close> = open_locked(path)
  local data = parse(handle, path)
  data.winners = change(data.winners)
  require("gpulua.experiment.report.save").write(path, format(data))
end

return file
