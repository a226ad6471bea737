-- Makes the PTX of a debug build record each NaN and infinity that the user's code makes. Such a
-- build speculates no operation, and leaves each math function a call, so what it computes is what
-- the user's lines say.

local core = require "gpulua.core"
local module = require "gpulua.check.ptx.module"

local sites = {}

---The 64-bit words that a site has in the record for each kind; see kernels/check/note.ptx.
sites.WORDS = 13

---An operation in the user's code.
---@class gpulua.check.Site
---@field file string as the compiler names it
---@field line integer
---@field operation string
---@field arity integer
---@field build? gpulua.Build

---A walk through one module.
---@class gpulua.check.Walk
---@field list gpulua.check.Site[]
---@field files table<string, string> the user's, by their numbers
---@field is_own table<string, boolean> the user's functions
---@field file? string where the user's code last was
---@field line? integer

local DECLARATIONS = [[
	.reg .pred %gpulua_test;
	.reg .f32 %gpulua_f32_<5>;
	.reg .f64 %gpulua_f64_<5>;
]]
local NO_OPERAND = { type = "f64", text = "0d0000000000000000" }

local operations = {
  add = "add",
  sub = "subtract",
  mul = "multiply",
  div = "divide",
  rcp = "recip",
  cvt = "convert",
  ex2 = "exp2",
  lg2 = "log2",
}
for name in ("fma mad sqrt rsqrt sin cos"):gmatch("%S+") do
  operations[name] = name
end

---The functions whose results depend on their arguments alone, by how many of those are floats.
local arities = {}
for arity, names in ipairs {
  [[acos acosh asin asinh atanh cos cosh cospi cyl_bessel_i0 cyl_bessel_i1 dsqrt drcp double2float
    erfcinv erfcx erfinv exp exp10 exp2 expm1 frcp frsqrt fsqrt ldexp lgamma log log10 log1p log2 logb
    normcdfinv pown rcbrt rootn rsqrt scalbln scalbn sin sinh sinpi sqrt tan tanpi tgamma y0 y1]],
  "dadd ddiv dmul dsub fadd fdim fdiv fdivide fmod fmul fsub hypot nextafter pow powr remainder remquo rhypot",
  "fma norm3d rnorm3d",
} do
  for name in names:gmatch("%S+") do
    arities[name] = arity
  end
end

---@param symbol string such as "_Z3logf", "__fdividef" or "_ZSt3expd"
---@return string? name as the source spells it
---@return integer? arity
local function math_function(symbol)
  local name, rest = symbol, symbol:match("^_ZN?L?S?t?(%d.*)")
  -- The last name comes after those of its namespaces.
  while rest and rest:find("^%d") do
    local digits = rest:match("^%d+")
    name, rest =
      rest:sub(#digits + 1, #digits + tonumber(digits)), rest:sub(#digits + tonumber(digits) + 1)
    rest = rest:gsub("^L%f[%d]", "")
  end
  name = name:gsub("^gpulua_taken_", "")
  local stem = name:gsub("^__", ""):gsub("^gpu_", ""):gsub("_r[nzud]$", "")
  local arity = arities[stem] or arities[stem:gsub("f$", "")]
  return arity and name, arity
end

---@class gpulua.check.Value
---@field type string "f32" or "f64"
---@field text string a register or a literal

---@param walk gpulua.check.Walk
---@param code string computes the result, perhaps over an operand
---@param operation string
---@param operands gpulua.check.Value[]
---@param result gpulua.check.Value
---@return string
local function checked(walk, code, operation, operands, result)
  local site = { file = walk.file, line = walk.line, operation = operation, arity = #operands }
  local number, keep, pass = #walk.list + 1, {}, {}
  walk.list[number] = site
  for index = 1, 4 do
    local value = index == 4 and result or operands[index] or NO_OPERAND
    local kept, wide = ("%%gpulua_%s_%d"):format(value.type, index), "%gpulua_f64_" .. index
    -- A literal is either a decimal fraction, or the bits of one as an integer.
    local class = value.text:find("^%-?%d*%.") and "f" or "b"
    keep[index] = ("\tmov.%s%s %s, %s;\n"):format(class, value.type:sub(2), kept, value.text)
    pass[index] = (kept == wide and "" or ("\tcvt.f64.f32 %s, %s;\n"):format(wide, kept))
      .. ("\t.param .b64 gpulua_%d;\n\tst.param.f64 [gpulua_%d], %s;\n"):format(index, index, wide)
  end
  return table.concat {
    table.concat(keep, "", 1, 3),
    code,
    ("\n\ttestp.finite.%s %%gpulua_test, %s;\n"):format(result.type, result.text),
    ("\t@%%gpulua_test bra $gpulua_%d;\n\t{\n"):format(number),
    keep[4],
    table.concat(pass),
    ("\t.param .b64 gpulua_0;\n\tst.param.b64 [gpulua_0], %d;\n"):format(
      (number - 1) * 16 * sites.WORDS
    ),
    "\tcall gpulua_note, (gpulua_0, gpulua_1, gpulua_2, gpulua_3, gpulua_4);\n",
    ("\t}\n$gpulua_%d:\n"):format(number),
  }
end

---@param walk gpulua.check.Walk
---@param statement string without its semicolon
---@return string? replacement
local function check_instruction(walk, statement)
  local found = module.instruction(statement)
  local operation, types = found and operations[found.opcode], found and found.types or {}
  local is_float = types[1] == "f32" or types[1] == "f64"
  local narrows = types[1] == "f32" and types[2] == "f64"
  if not found or not operation or not is_float or (operation == "convert" and not narrows) then
    return nil
  end
  local values = {}
  for text in found.rest:gmatch("[^%s,]+") do
    values[#values + 1] = { text = text, type = #values > 0 and types[2] or types[1] }
  end
  local result, plain =
    table.remove(values, 1), ("\t%s%s %s;"):format(found.opcode, found.modifiers, found.rest)
  local code = checked(walk, plain, operation, values, result)
  if found.guard then
    local layout = "{\n\t@%s bra $gpulua_skip;\n%s$gpulua_skip:\n\t}\n"
    code = layout:format(found.guard:match("^!(.*)") or ("!" .. found.guard), code)
  end
  return found.lead .. "\n" .. code
end

---From sm_100 on, a parameter's type does not say whether it is a float.
---@param walk gpulua.check.Walk
---@param call string all of its sequence, between braces
---@return string
local function check_call(walk, call)
  local symbol = call:match("call[%w.]*%s*%b(),%s*([%w_$]+)") or ""
  local name, arity = math_function(symbol)
  local bits, result = call:match("ld%.param%.[fb](%d+)%s+(%%%w+),")
  if not name or walk.is_own[symbol] or (bits ~= "32" and bits ~= "64") then
    return call
  end
  local operands, is_typed = {}, call:find("ld%.param%.f")
  for class, width, text in call:gmatch("st%.param%.([fb])(%d+)%s+%b[],%s*([^;%s]+);") do
    if
      #operands < arity
      and (class == "f" or not is_typed)
      and (width == "32" or width == "64")
    then
      operands[#operands + 1] = { type = "f" .. width, text = text }
    end
  end
  return checked(walk, call, name, operands, { type = "f" .. bits, text = result })
end

---@param walk gpulua.check.Walk
---@param body string
---@return string
local function check_function(walk, body)
  local parts, call = { DECLARATIONS }, nil
  for line in body:gmatch("[^\n]*\n") do
    local file, number = line:match("^%s*%.loc%s+(%d+)%s+(%d+)")
    if walk.files[file] and number ~= "0" then
      walk.file, walk.line = walk.files[file], math.tointeger(number)
    end
    if call or line:find("^%s*{ // callseq") then
      call = (call or "") .. line
      if line:find("^%s*} // callseq") then
        parts[#parts + 1], call = check_call(walk, call), nil
      end
    else
      parts[#parts + 1] = line:gsub("([^;]*);", function(statement)
        return check_instruction(walk, statement)
      end)
    end
  end
  return table.concat(parts)
end

---@param text string
---@param is_users fun(file: string): boolean
---@param list gpulua.check.Site[] gets the new ones, in the order of the record
---@return string
function sites.add(text, is_users, list)
  local walk = { list = list, files = {}, is_own = {} }
  for number, name in text:gmatch('\n%s*%.file%s+(%d+)%s+"([^\n]*)"') do
    walk.files[number] = is_users(module.unquote(name)) and module.unquote(name) or nil
  end
  local functions, rest = module.functions(text)
  local own = {}
  for _, found in ipairs(functions) do
    if walk.files[found.body:match("%.loc%s+(%d+)")] then
      own[#own + 1] = found
      walk.is_own[found.head:match("([%w_$]+)%b()[^;()]*$") or ""] = true
    end
  end
  for _, found in ipairs(own) do
    found.body = check_function(walk, found.body)
  end
  local note = assert(core.embedded("check/note.ptx"))
  return (
    module.join(functions, rest):gsub("\n%.address_size 64\n", function(line)
      return line .. note
    end, 1)
  )
end

return sites
