-- Makes the PTX of a normal build set a word of memory if any result is not finite. It may do so
-- for nothing, as for an operation that the optimiser has speculated, since the debug build then
-- decides. It adds no branch, and tests only where a chain of sums and products ends.

local module = require "gpulua.check.ptx.module"

local alarm = {}

local PROLOGUE = [[
	.reg .pred %gpulua_fine;
	.reg .f32 %gpulua_f32;
	.reg .f64 %gpulua_f64;
	.reg .u64 %gpulua_record;
	mov.pred %gpulua_fine, -1;
]]
local EPILOGUE = ([[
	mov.u64 %%gpulua_record, %s;
	@!%%gpulua_fine st.global.u32 [%%gpulua_record], 1;
]]):format(module.RECORD)

-- Each becomes one machine instruction.
local tests_by_type = {}
for type, infinity in pairs { f32 = "0f7F800000", f64 = "0d7FF0000000000000" } do
  local layout =
    "\tmov.B %%gpulua_T, %s;\n\tabs.T %%gpulua_T, %%gpulua_T;\n\tsetp.lt.and.T %%gpulua_fine, %%gpulua_T, "
  tests_by_type[type] = layout:gsub("[TB]", { T = type, B = "b" .. type:sub(2) })
    .. infinity
    .. ", %%gpulua_fine;\n"
end

-- The result of these is not finite if an operand is not.
local passes_on = { add = true, sub = true, mul = true, fma = true, mad = true }
local makes = { div = true, rcp = true, sqrt = true, rsqrt = true, ex2 = true, lg2 = true }
makes.sin, makes.cos, makes.cvt = true, true, true

-- The optimiser folds some faults into these constants, and math functions pick them as results.
-- Each may stand for a whole f32, or for the upper half of an f64.
local special = {}
for word in
  ("7F800000 FF800000 7FC00000 FFC00000 7FFFFFFF 7FF00000 FFF00000 7FF80000 FFF80000"):gmatch("%S+")
do
  local bits = tonumber(word, 16) --[[@as integer]]
  special["0f" .. word], special["0d" .. word .. "00000000"] = true, true
  for _, integer in ipairs { bits, bits << 32, bits - (bits >> 31 << 32) } do
    special[tostring(integer)] = true
  end
end

---@param instruction gpulua.check.Instruction
---@param operands string[]
---@return string? type of its result, if that needs a test
local function suspect_type(instruction, operands)
  local opcode, type = instruction.opcode, instruction.types[1] or ""
  local bits = type:match("^%a(32)$") or type:match("^%a(64)$")
  if (passes_on[opcode] or makes[opcode]) and bits and type:find("^f") then
    return type
  elseif
    not bits
    or (opcode ~= "mov" and opcode ~= "selp" and opcode ~= "or")
    or instruction.rest:find("^{")
  then
    return nil
  end
  local is_suspect = opcode == "mov" and type:find("^b") and operands[1]:find("^%%f")
  for _, operand in ipairs(operands) do
    is_suspect = is_suspect or special[operand]
  end
  return is_suspect and "f" .. bits or nil
end

---The registers that await a test, in a list and each with its type.
---@alias gpulua.check.Untested table<string|integer, string>

---@param untested gpulua.check.Untested
---@param registers string[]
---@return string
local function test(untested, registers)
  local tests = {}
  for _, register in ipairs(registers) do
    tests[#tests + 1] = untested[register] and tests_by_type[untested[register]]:format(register)
    untested[register] = nil
  end
  return table.concat(tests)
end

---@param untested gpulua.check.Untested
---@param instruction gpulua.check.Instruction
---@return string before
---@return string after
local function follow(untested, instruction)
  local operands = {}
  for operand in instruction.rest:gmatch("[%w_%%$-]+") do
    operands[#operands + 1] = operand
  end
  local type = suspect_type(instruction, operands)
  local is_sure = not instruction.guard and not instruction.modifiers:find("%.sat")
  for index = 2, type and is_sure and passes_on[instruction.opcode] and #operands or 0 do
    untested[operands[index]] = nil
  end
  local before = test(untested, operands)
  if type then
    untested[#untested + 1], untested[operands[1]] = operands[1], type
  end
  local stores_special = false
  for _, operand in ipairs(instruction.opcode == "st" and operands or {}) do
    stores_special = stores_special or special[operand]
  end
  return before, stores_special and "\tmov.pred %gpulua_fine, 0;\n" or ""
end

---@param body string
---@return string
local function arm(body)
  local parts, untested = { PROLOGUE }, {}
  for line in body:gmatch("[^\n]*\n") do
    -- A register of inline assembly ends with its braces, and a branch may leave the block.
    local is_plain = line:find("^%s*[%l./][^;{}:]*;?%s*$")
      or line:find("^%s*[ls][dt]%.[^;]*;%s*$")
      or not line:find("%S")
    local leaves = line:find("%f[%w]ret;") or line:find("%f[%w]exit;")
    if not is_plain or leaves or line:find("^%s*br[ax]") then
      parts[#parts + 1], untested = test(untested, untested), {}
    end
    parts[#parts + 1] = (leaves and EPILOGUE or "")
      .. line:gsub("([^;]*);", function(statement)
        local instruction = module.instruction(statement)
        if instruction then
          local before, after = follow(untested, instruction)
          return ("%s%s;\n%s%s"):format(
            before,
            statement,
            after,
            is_plain and "" or test(untested, untested)
          )
        end
      end)
  end
  return table.concat(parts)
end

---@param text string
---@return string
function alarm.add(text)
  local functions, rest = module.functions(text)
  for _, found in ipairs(functions) do
    found.body = arm(found.body)
  end
  return module.join(functions, rest)
end

---Whether the code computes in 16 bits, which no check follows.
---@param text string
---@return boolean
function alarm.misses_halves(text)
  for opcode, modifiers in text:gmatch("(%l+)(%.[%w.]*f16)") do
    if passes_on[opcode] or opcode == "mma" or opcode == "wmma" or modifiers:find("^%.r.*f16") then
      return true
    end
  end
  return false
end

return alarm
