-- Writes one expression as C, in the dialect of one toolchain.

local formats = require "gpulua.doctor.deep.formats"
local tree = require "gpulua.doctor.deep.tree"

---What one toolchain can be asked.
---@class gpulua.DeepDialect
---@field backend gpulua.Backend
---@field types table<string, gpulua.DeepSpelling> by the format's name
---@field lacks table<string, boolean> what does not build, such as "f16 sqrt" or "f64 to bf16"
---@field not_covered string[] the same, in order
---@field usual table<string, string> what the build of a plain sum says

local syntax = {}

local LONG_LOOP = 35
syntax.LONG_LOOP = LONG_LOOP

local ON_PAIRS = { input = true, constant = true, negate = true, abs = true, fma = true }
ON_PAIRS["+"], ON_PAIRS["-"], ON_PAIRS["*"] = true, true, true
local FUNCTIONS = { abs = true, sqrt = true, fma = true }
local CASTS = { convert = true, from_bool = true, from_integer = true, to_integer = true }
local STEPS = {
  add = "S += T;",
  subtract = "S -= T;",
  multiply = "S *= T;",
  horner = "S = S * C + T;",
  least = "if (T < S) S = T;",
  greatest = "S = S > T ? S : T;",
}

---@param dialect gpulua.DeepDialect
---@param type gpulua.DeepFormat
---@param width integer
---@return gpulua.DeepSpelling?
local function spelling_of(dialect, type, width)
  local spelling = dialect.types[type.name]
  if width == 1 or not spelling or spelling.vectors then
    return spelling
  end
  return width == 2 and spelling.pair or nil
end

---@param node gpulua.DeepNode
---@param width integer
---@return string key of a dialect's `lacks`
function syntax.construct(node, width)
  local name = CASTS[node.op] and node[1].type.name .. " to " .. node.type.name
    or node.type.name .. " " .. (node.step and node.step .. " in a loop" or node.op)
  return width > 1 and name .. " on vectors" or name
end

---@param dialect gpulua.DeepDialect
---@param case gpulua.DeepCase
---@return boolean
function syntax.can_write(dialect, case)
  for _, node in ipairs(tree.nodes(case.root)) do
    local op, spelling = node.op, spelling_of(dialect, node.type, case.width)
    local possible = node.type == formats.bool
      or spelling
        and (spelling[op] or not FUNCTIONS[op])
        and (ON_PAIRS[op] or not spelling.splat)
        and (op ~= "through_f16" or dialect.backend == "opencl")
        and not dialect.lacks[syntax.construct(node, 1)]
        and not dialect.lacks[syntax.construct(node, case.width)]
    if not possible then
      return false
    end
  end
  return true
end

---@param value number
---@return string text for a `double`
function syntax.number(value)
  if value ~= value or math.abs(value) == math.huge then
    return value ~= value and "NAN" or value > 0 and "INFINITY" or "-INFINITY"
  end
  return (math.abs(value) < 1e6 and value * 4 % 1 == 0) and tostring(value) or ("%a"):format(value)
end

---Writes one expression.
---@class gpulua.DeepWriter
---@field dialect gpulua.DeepDialect
---@field width integer
---@field prefix string of its helpers' names
---@field read fun(writer: gpulua.DeepWriter, input: gpulua.DeepNode, name: string): string?
---@field helpers string[]
---@field names integer how many variables it has
---@field lines string[] the statements of the scope that is being written
---@field written table<gpulua.DeepNode, string> in that scope
---@field trips? integer of the loop that is being written
local Writer = {}
Writer.__index = Writer

---@param type gpulua.DeepFormat
---@return string
function Writer:type(type)
  local spelling = assert(spelling_of(self.dialect, type, self.width))
  return spelling.vectors and self.width > 1 and spelling.name .. self.width or spelling.name
end

---@return string
function Writer:name()
  self.names = self.names + 1
  return self.names <= 5 and string.char(96 + self.names) or "v" .. self.names
end

---@param format string
---@param ... any
function Writer:line(format, ...)
  self.lines[#self.lines + 1] = format:format(...)
end

---@param text string
---@return string text without the parentheses that enclose it
local function bare(text)
  return text:find("^%b()$") and text:sub(2, -2) or text
end

---@param type gpulua.DeepFormat
---@param text string
---@return string name
function Writer:variable(type, text)
  local name = self:name()
  self:line("%s %s = %s;", self:type(type), name, bare(text))
  return name
end

---@param type gpulua.DeepFormat
---@param value number
---@return string
function Writer:constant(type, value)
  local text, splat =
    syntax.number(value), assert(spelling_of(self.dialect, type, self.width)).splat
  local finite = value - value == 0
  text = finite and type.size < 8 and text .. "f" or text
  if splat then
    return ("%s(%s)"):format(splat, text)
  elseif type.size == 2 or (type.size == 8 and not finite) then
    text = ("((%s)%s)"):format(self.dialect.types[type.name].name, text)
  elseif text:find("^%-") then
    text = "(" .. text .. ")"
  end
  return self.width > 1 and ("((%s)(%s))"):format(self:type(type), bare(text)) or text
end

---@param node gpulua.DeepNode
---@return string
function Writer:helper(node)
  local lines, written, parameters, arguments = self.lines, self.written, {}, {}
  local inner = {}
  for _, input in ipairs(tree.nodes(node)) do
    if input.op == "input" then
      table.insert(arguments, self:value(input))
      inner[input] = self:name()
      table.insert(parameters, self:type(input.type) .. " " .. inner[input])
    end
  end
  self.lines, self.written = {}, inner
  self:line("return %s;", bare(self:operation(node)))
  local name = self.prefix .. #self.helpers + 1
  self.helpers[#self.helpers + 1] = ("%s %s %s(%s) { %s }"):format(
    node.style == "call" and "NOT_INLINED" or "GPU_FUNCTION",
    self:type(node.type),
    name,
    parameters[1] and table.concat(parameters, ", ") or "void",
    table.concat(self.lines, " ")
  )
  self.lines, self.written = lines, written
  return ("%s(%s)"):format(name, table.concat(arguments, ", "))
end

---@param node gpulua.DeepNode
---@return string
function Writer:loop(node)
  local words =
    { S = self:variable(node.type, self:value(node[1])), C = self:constant(node.type, 0.75) }
  local lines, written = self.lines, self.written
  self.lines, self.written, self.trips = {}, {}, node.trips
  words.T = self:value(node[2])
  self:line("%s", (STEPS[node.step]:gsub("%u", words)))
  local body = table.concat(self.lines, " ")
  self.lines, self.written, self.trips = lines, written, nil
  self:line(
    "for (int k = 0; k < %s; k++) { %s }",
    node.trips == LONG_LOOP and "n" or node.trips,
    body
  )
  return words.S
end

---@param node gpulua.DeepNode
---@param x string
---@return string
function Writer:cast(node, x)
  local from = self.dialect.types[node[1].type.name]
  if self.width > 1 then
    return ("convert_%s(%s)"):format(self:type(node.type), bare(x))
  elseif node.op == "from_bool" and node.type.size == 2 then
    x = "(int)" .. x
  elseif node.op == "convert" and node.type ~= formats.f32 and node[1].type.size == 2 then
    x = (from.class or node.type.size == 2) and "(float)" .. x or x
  end
  return ("((%s)%s)"):format(self:type(node.type), x)
end

---@param node gpulua.DeepNode
---@param arguments string[]
---@return string
function Writer:call(node, arguments)
  -- A control makes literals `float`, after which a mix of types would match no overload.
  local casts = node.op == "fma" and node.type == formats.f64 and self.width == 1
  for index, text in ipairs(arguments) do
    arguments[index] = casts and not text:find("^%w+$") and "(double)" .. text or bare(text)
  end
  local name = assert(spelling_of(self.dialect, node.type, self.width))[node.op]
  return ("%s(%s)"):format(name, table.concat(arguments, ", "))
end

---@param node gpulua.DeepNode
---@return string
function Writer:operation(node)
  local op, style = node.op, node.style
  if op == "loop" then
    return self:loop(node)
  end
  local x, y, z =
    self:value(node[1]), node[2] and self:value(node[2]), node[3] and self:value(node[3])
  if FUNCTIONS[op] then
    return self:call(node, { x, y, z })
  elseif CASTS[op] then
    return self:cast(node, x)
  elseif op == "through_f16" then
    return ("%s_through_f16(%s)"):format(node[1].type.name, bare(x))
  elseif not y then
    return ("(%s%s)"):format(op == "negate" and "-" or op, x)
  elseif style == "compound" then
    local name = self:variable(node.type, x)
    self:line("%s %s= %s;", name, op, bare(y))
    return name
  elseif style == "if" then
    local name = self:variable(node.type, z)
    self:line("if %s %s = %s;", x, name, bare(y))
    return name
  elseif style == "else" then
    local name = self:name()
    self:line(
      "%s %s; if %s %s = %s; else %s = %s;",
      self:type(node.type),
      name,
      x,
      name,
      bare(y),
      name,
      bare(z)
    )
    return name
  elseif z then
    return ("(%s ? %s : %s)"):format(bare(x), y, z)
  elseif
    node[1].style == "implicit"
    and node[1].type == formats.f64
    and node[1][1].type == formats.f32
    and self.width == 1
  then
    x = self:value(node[1][1]) -- The other operand makes it a double.
  end
  return ("(%s %s %s)"):format(x, op, y)
end

---@param node gpulua.DeepNode
---@return string text a C expression, after the statements that it needs
function Writer:value(node)
  local text = self.written[node]
  if text then
    return text
  elseif node.op == "input" then
    text = self:name()
    text = self:read(node, text) or text
  elseif node.op == "constant" then
    text = self:constant(node.type, node.value)
  elseif node.style == "helper" or node.style == "call" then
    text = self:helper(node)
  else
    text = self:operation(node)
    text = node.style == "named" and self:variable(node.type, text) or text
  end
  self.written[node] = text
  return text
end

---@param dialect gpulua.DeepDialect
---@param case gpulua.DeepCase
---@param prefix string of its helpers' names
---@param read fun(writer: gpulua.DeepWriter, input: gpulua.DeepNode, name: string): string? gives an input's text, if that is not `name`
---@return gpulua.DeepWriter writer
---@return string result
function syntax.write(dialect, case, prefix, read)
  local writer = { dialect = dialect, width = case.width, prefix = prefix, read = read }
  writer.helpers, writer.names, writer.lines, writer.written = {}, 0, {}, {}
  return writer, bare(setmetatable(writer, Writer):value(case.root))
end

return syntax
