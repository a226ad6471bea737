-- Values as text that loses nothing.

local text = {}

---The fewest digits that read back as the same number, with a point in every locale. A whole float
---keeps its ".0". Values that are not finite give "nan", "inf" and "-inf".
---@param number number
---@return string
function text.number(number)
  if number ~= number then
    return "nan"
  elseif math.type(number) == "integer" or math.abs(number) == math.huge then
    return tostring(number)
  end
  local digits
  for precision = 15, 17 do
    digits = ("%." .. precision .. "g"):format(number):gsub(",", ".")
    if tonumber(digits) == number then
      break
    end
  end
  return digits:find("[.e]") and digits or digits .. ".0"
end

---Replaces each byte that is not part of a UTF-8 character with U+FFFD.
---@param bytes string
---@return string
function text.valid_utf8(bytes)
  local parts, from = {}, 1
  while true do
    local _, bad = utf8.len(bytes, from)
    parts[#parts + 1] = bytes:sub(from, bad and bad - 1)
    if not bad then
      return table.concat(parts, "\u{FFFD}")
    end
    from = bad + 1
  end
end

return text
