-- Usage: lua5.4 embed.lua OUTPUT NAME FILE...
-- Writes a list that src/base/embedded.h declares. Lua modules become bytecode, which loads
-- faster; type annotations and other files keep their text.

---@param path string
---@return string bytes
---@return boolean is_module
local function contents(path)
  local file <close> = assert(io.open(path, "rb"))
  local text = file:read("a")
  if path:match("%.lua$") and not text:match("^%-%-%-@meta") then
    return string.dump(assert(load(text, "@" .. path))), true
  end
  return text, false
end

local output <close> = assert(io.open(arg[1], "w"))
output:write('#include "base/embedded.h"\n')
local rows = {}
for index = 3, #arg do
  local bytes, is_module = contents(arg[index])
  local numbers = bytes:gsub(".", function(byte)
    return byte:byte() .. (byte == "\n" and ",\n" or ",")
  end)
  output:write(("static const unsigned char file%d[] = {%s0};\n"):format(index, numbers))
  rows[#rows + 1] = ("{%q, (const char *)file%d, %d, %s},\n"):format(
    arg[index],
    index,
    #bytes,
    is_module
  )
end
output:write("const EmbeddedFile ", arg[2], "[] = {\n", table.concat(rows), "{0}};\n")
