-- Exact bytes for Lua data, arrays and typed values: messages to the child process, saved results,
-- and the digests that name them. Equal data gives equal bytes. Saved results are built on this
-- encoding, so a change to it needs a new version in store.lua.

local core = require "gpulua.core"
local errors = require "gpulua.errors"
local gpu = require "gpulua"

local codec = {}

local MAX_DEPTH = 64

---@param a any
---@param b any
---@return boolean
local function key_order(a, b)
  if type(a) ~= type(b) then
    return type(a) < type(b)
  end
  return type(a) ~= "boolean" and a < b or (a == false and b == true)
end

---@param map table
---@return any[]
function codec.sorted_keys(map)
  local keys = {}
  for key in next, map do
    local kind = type(key)
    keys[#keys + 1] = (kind == "string" or kind == "number" or kind == "boolean") and key or nil
  end
  table.sort(keys, key_order)
  return keys
end

---@param out string[]
---@param value any
---@param array_bytes fun(array: gpulua.Array): string
---@param depth integer
local function put(out, value, array_bytes, depth)
  local kind = core.type(value)
  if kind == "nil" or kind == "boolean" then
    out[#out + 1] = value == nil and "n" or value and "t" or "f"
  elseif kind == "number" then
    local is_integer = math.type(value) == "integer"
    out[#out + 1] = is_integer and ("<c1i8"):pack("i", value) or ("<c1d"):pack("d", value)
  elseif kind == "string" then
    out[#out + 1] = ("<c1i8"):pack("s", #value)
    out[#out + 1] = value
  elseif kind == "array" then
    out[#out + 1] = "a"
    put(out, value.type, array_bytes, depth)
    put(out, array_bytes(value), array_bytes, depth)
  elseif kind == "record" then
    out[#out + 1] = "r"
    put(out, { value.fields, value.size, value.alignment }, array_bytes, depth)
  elseif kind == "value" or kind == "null" then
    out[#out + 1] = "v"
    put(out, core.export_value(value), array_bytes, depth)
  elseif type(value) == "table" and depth < MAX_DEPTH then
    local keys = codec.sorted_keys(value)
    out[#out + 1] = ("<c1I4"):pack("{", #keys)
    for _, key in ipairs(keys) do
      put(out, key, array_bytes, depth + 1)
      put(out, rawget(value, key), array_bytes, depth + 1)
    end
  else
    local what = type(value) == "table" and "table that contains itself" or kind
    errors.usage("the settings of a variant must be data, not a %s", what)
  end
end

---@param value any
---@return string
function codec.encode(value)
  local out = {}
  put(out, value, core.classes.array.methods.bytes, 0)
  return table.concat(out)
end

---@param value any
---@return string hex
function codec.digest(value)
  local out = {}
  put(out, value, core.digest, 0)
  return core.digest(table.concat(out))
end

local formats = { i = "<i8", d = "<d", s = "<s8" }
local constants = { t = true, f = false }

---@param bytes string
---@param at integer
---@return any value
---@return integer next
local function get(bytes, at)
  local tag = bytes:sub(at, at)
  if formats[tag] then
    return string.unpack(formats[tag], bytes, at + 1)
  elseif tag == "a" then
    local type, middle = get(bytes, at + 1)
    local data, after = get(bytes, middle)
    return gpu.from_bytes(type, data), after
  elseif tag == "r" then
    local parts, after = get(bytes, at + 1)
    return core.new_record(table.unpack(parts)), after
  elseif tag == "v" then
    local data, after = get(bytes, at + 1)
    return core.import_value(data), after
  elseif tag == "{" then
    local map, count, after = {}, string.unpack("<I4", bytes, at + 1)
    for _ = 1, count do
      local key, middle = get(bytes, after)
      map[key], after = get(bytes, middle)
    end
    return map, after
  end
  assert(tag == "n" or constants[tag] ~= nil, "the bytes are no encoded value")
  return constants[tag], at + 1
end

---Raises for bytes that `encode` did not make.
---@param bytes string
---@return any
function codec.decode(bytes)
  return (get(bytes, 1))
end

---Whether the bytecode has this name among its constants, each of which follows its size plus one.
---@param code string
---@param name any
---@return boolean
local function mentions(code, name)
  return type(name) == "string"
    and #name < 127
    and code:find(string.char(0x80 + #name + 1) .. name, 1, true) ~= nil
end

---@param value any
---@param code string of the function that reaches the value
---@param walk { modules: table<table, boolean>, seen: table<any, string|boolean> }
---@return any data
local function outline(value, code, walk)
  local kind, seen = core.type(value), walk.seen
  -- A table is read again for each function, which may name other fields of a module in it.
  if seen[value] == true or seen[value] == code then
    return kind
  elseif kind == "array" or kind == "value" or kind == "record" then
    return value
  elseif type(value) == "table" then
    seen[value] = code
    local parts = {}
    for _, key in ipairs(codec.sorted_keys(value)) do
      if not walk.modules[value] or mentions(code, key) then
        parts[key] = outline(rawget(value, key), code, walk)
      end
    end
    return codec.digest(parts)
  elseif kind == "function" and debug.getinfo(value, "S").what ~= "C" then
    seen[value] = true
    local parts = { code = string.dump(value, true) }
    for index = 1, debug.getinfo(value, "u").nups do
      parts[index] = outline(select(2, debug.getupvalue(value, index)), parts.code, walk)
    end
    return codec.digest(parts)
  elseif kind == "function" or kind == "thread" or type(value) == "userdata" then
    return kind
  end
  return value
end

---Names a function by its code, the locals that it uses, and the globals and fields of modules that
---it names. gpulua's own modules are not followed.
---@param callback function?
---@return any data
function codec.fingerprint(callback)
  local walk = { modules = {}, seen = { [package] = true } }
  for name, module in pairs(package.loaded) do
    if type(module) == "table" then
      walk.modules[module] = true
      walk.seen[module] = walk.seen[module] or tostring(name):find("^gpulua") ~= nil
    end
  end
  return outline(callback, "", walk)
end

return codec
