-- Any value as readable text, for the REPL and for errors that are plain tables.

local core = require "gpulua.core"
local text = require "gpulua.text"

local inspect = {}

local LINE_COLUMNS = 96
local MAX_DEPTH = 5
local MAX_ITEMS = 100
local MAX_NESTED_BYTES = 200

local escapes = { ["\n"] = "\\n", ["\t"] = "\\t", ["\r"] = "\\r", ['"'] = '\\"', ["\\"] = "\\\\" }

---@param value string
---@return string
local function quote(value)
  local head = value:sub(1, MAX_NESTED_BYTES)
  local unsafe = utf8.len(head) and '[\0-\31\127"\\]' or '[\0-\31\127-\255"\\]'
  local quoted = head:gsub(unsafe, function(byte)
    return escapes[byte] or ("\\x%02x"):format(byte:byte())
  end)
  return '"'
    .. core.printable(quoted)
    .. '"'
    .. (#head < #value and ("... (%d bytes)"):format(#value) or "")
end

---Numbers first and in order, then the rest by their text.
---@param a any
---@param b any
---@return boolean
local function comes_before(a, b)
  if type(a) ~= type(b) then
    return type(a) < type(b)
  end
  if type(a) == "number" then
    return a < b
  end
  return tostring(a) < tostring(b)
end

local show

---@param value table
---@param depth integer
---@param open table<table, true> the tables that are being shown around this one
---@return string[]
local function items_of(value, depth, open)
  local keys, items = {}, {}
  for key in pairs(value) do
    keys[#keys + 1] = key
  end
  table.sort(keys, comes_before)
  local in_list = true
  for index = 1, math.min(#keys, MAX_ITEMS) do
    local key, label = keys[index], ""
    in_list = in_list and key == index
    if not in_list then
      local is_name = type(key) == "string" and key:match("^[%a_][%w_]*$")
      label = (is_name and key or "[" .. show(key, depth + 1, open) .. "]") .. " = "
    end
    items[index] = label .. show(value[key], depth + 1, open)
  end
  items[#items + 1] = #keys > MAX_ITEMS and ("... (%d more)"):format(#keys - MAX_ITEMS) or nil
  return items
end

---@param value any
---@param depth integer
---@param open table<table, true>
---@return string
function show(value, depth, open)
  local metatable = debug.getmetatable(value)
  if type(value) == "string" then
    return quote(value)
  elseif type(value) == "number" then
    return text.number(value)
  elseif type(value) == "function" and depth > 0 then
    return "function"
  elseif type(value) ~= "table" or (metatable and metatable.__tostring) then
    return tostring(value)
  elseif open[value] or depth >= MAX_DEPTH then
    return "{...}"
  end

  open[value] = true
  local items = items_of(value, depth, open)
  open[value] = nil
  local line = "{ " .. table.concat(items, ", ") .. " }"
  if #items == 0 then
    return "{}"
  elseif 2 * depth + #line <= LINE_COLUMNS and not line:find("\n") then
    return line
  end
  local indent = "\n" .. ("  "):rep(depth)
  return "{" .. indent .. "  " .. table.concat(items, "," .. indent .. "  ") .. "," .. indent .. "}"
end

---The name of a value's class, such as "build" or "pipeline"; or else its Lua type.
---@param value any
---@return string
function inspect.kind(value)
  local metatable = type(value) == "table" and debug.getmetatable(value)
  return (metatable and metatable.__name or core.type(value)):match("[^.]*$")
end

---Text, such as a log or a listing, is shown whole and as it is. Other strings are quoted.
---@param value any
---@return string
function inspect.show(value)
  if type(value) == "string" and utf8.len(value) and core.printable(value) == value then
    return value ~= "" and (value:gsub("\n$", "")) or '""'
  end
  return show(value, 0, {})
end

return inspect
