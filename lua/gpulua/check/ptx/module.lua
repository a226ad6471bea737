-- Takes PTX apart into functions, as NVIDIA's compilers write it.

local module = {}

---What stands for the address of a check's record, until that has been allocated.
module.RECORD = "GPULUA_RECORD"

---@class gpulua.check.Function
---@field head string all that lies between the body before and this one
---@field body string between its braces

---@param text string
---@return gpulua.check.Function[] functions
---@return string rest
function module.functions(text)
  local functions, at = {}, 1
  while text:find("\n{\n", at, true) do
    local open = text:find("\n{\n", at, true) + 1
    local close = select(2, text:find("^%b{}", open))
    functions[#functions + 1] =
      { head = text:sub(at, open + 1), body = text:sub(open + 2, close - 1) }
    at = close
  end
  return functions, text:sub(at)
end

---The result is no debug build, so the driver optimises it.
---@param functions gpulua.check.Function[]
---@param rest string
---@return string
function module.join(functions, rest)
  local parts = {}
  for index, found in ipairs(functions) do
    parts[index] = found.head .. found.body
  end
  local text = table.concat(parts) .. rest:gsub("\n%s*%.section%s.*", "\n")
  text = text:gsub("\n[ \t]*%.loc%s[^\n]*", ""):gsub("\n[ \t]*%.file%s[^\n]*", "")
  return (text:gsub("(\n%.target [%w_]+), debug", "%1", 1))
end

---The name in a `.file` directive.
---@param quoted string
---@return string
function module.unquote(quoted)
  return (
    quoted:gsub("\\(.)(%d?%d?)", function(first, digits)
      local is_octal = first:find("%d") and #digits == 2
      return is_octal and string.char(tonumber(first .. digits, 8)) or first .. digits
    end)
  )
end

---@class gpulua.check.Instruction
---@field lead string what comes before it and its guard, such as a brace or a label
---@field guard? string such as "%p1" or "!%p1"
---@field opcode string such as "cvt"
---@field modifiers string such as ".rn.f32.f64"
---@field rest string its operands
---@field types string[] such as "f32" and "f64"

---@param statement string without its semicolon
---@return gpulua.check.Instruction?
function module.instruction(statement)
  local lead, opcode, modifiers, rest =
    statement:match("^(.-)%f[%w.%%_](%l[%l%d]+)(%.[%w.:]+)%s+(.*)$")
  if not lead or lead:find("//") then
    return nil
  end
  local start, guard = lead:match("^(.*)@(%S+)%s*$")
  local found = { lead = start or lead, guard = guard, opcode = opcode, rest = rest, types = {} }
  for type in modifiers:gmatch("%.(b?[bfsu]%d[%dx]*)") do
    table.insert(found.types, type)
  end
  found.modifiers = modifiers
  return found
end

return module
