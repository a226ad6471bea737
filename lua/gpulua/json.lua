-- JSON with exact numbers and sorted keys. dkjson parses, and quotes strings; its own encoder
-- rounds floats, drops NaN and takes `{ n = 3 }` for an array.
--
-- JSON has no NaN or infinity, so they are written as the strings "NaN", "Infinity" and
-- "-Infinity". A real string of one of those spellings gets an escape, by which `decode` tells the
-- two apart.

local dkjson = require "dkjson"
local errors = require "gpulua.errors"
local text = require "gpulua.text"

local json = { null = dkjson.null }

local MAX_DEPTH = 100
local spellings = { nan = '"NaN"', inf = '"Infinity"', ["-inf"] = '"-Infinity"' }
local specials = { NaN = math.abs(0 / 0), Infinity = math.huge, ["-Infinity"] = -math.huge }
local object_mark = {}

---Marks a table as an object, so that it is `{}` and not `[]` when empty.
---@param fields? table
---@return table
function json.object(fields)
  return setmetatable(fields or {}, object_mark)
end

---@param value string
---@return string
local function quote(value)
  if specials[value] then
    return ('"\\u%04x%s"'):format(value:byte(), value:sub(2))
  end
  return dkjson.quotestring(text.valid_utf8(value))
end

---@param value table
---@return integer? length if it is a list, perhaps with a few holes
local function list_length(value)
  local count, last = 0, 0
  for key in pairs(value) do
    if math.type(key) ~= "integer" or key < 1 then
      return nil
    end
    count, last = count + 1, math.max(last, key)
  end
  return getmetatable(value) ~= object_mark and last <= math.max(2 * count, 10) and last or nil
end

---@param value any
---@param indent boolean?
---@param depth integer
---@return string
local function encode(value, indent, depth)
  if value == nil or value == json.null then
    return "null"
  elseif type(value) == "boolean" then
    return tostring(value)
  elseif type(value) == "number" then
    local digits = text.number(value)
    return spellings[digits] or digits
  elseif type(value) ~= "table" then
    return quote(tostring(value))
  elseif depth > MAX_DEPTH then
    errors.usage("a table that contains itself, or is over %d deep, has no JSON", MAX_DEPTH)
  end

  local items, length = {}, list_length(value)
  if length then
    for index = 1, length do
      items[index] = encode(value[index], indent, depth + 1)
    end
  else
    for key, item in pairs(value) do
      local name = quote(tostring(key)) .. (indent and ": " or ":")
      items[#items + 1] = name .. encode(item, indent, depth + 1)
    end
    table.sort(items)
  end
  local outer = indent and #items > 0 and "\n" .. ("  "):rep(depth) or ""
  local inner = outer ~= "" and outer .. "  " or ""
  return (length and "[%s%s%s]" or "{%s%s%s}"):format(
    inner,
    table.concat(items, "," .. inner),
    outer
  )
end

---Without `indent`, the text is one line. A value that JSON lacks becomes its `tostring`.
---@param value any
---@param options? { indent: boolean? }
---@return string
function json.encode(value, options)
  return encode(value, options and options.indent, 0)
end

-- No valid JSON holds this byte, so it can mark the strings that stand for numbers.
local MARK = "\xFF"

---@param value any
---@return any
local function restore_specials(value)
  if type(value) == "table" then
    for key, item in pairs(value) do
      value[key] = restore_specials(item)
    end
  end
  return type(value) == "string" and value:sub(1, 1) == MARK and specials[value:sub(2)] or value
end

---`null` becomes `nil`.
---@param source string
---@return any value or nil
---@return string? message why the text is not JSON
function json.decode(source)
  local marked = source:gsub('(\\?)"(%-?[NI]%a+)"(%s*:?)', function(escape, word, after)
    local is_number = specials[word] and escape == "" and not after:find(":")
    return is_number and '"' .. MARK .. word .. '"' .. after
  end)
  local ok, value, position, message = pcall(dkjson.decode, marked, 1, nil, nil, nil)
  if not ok or message then
    return nil, message or "the JSON is nested too deeply"
  elseif marked:find("%S", position) then
    return nil, "text follows the JSON value"
  end
  return restore_specials(value)
end

return json
