-- Runs one work-item through a function of an AMD listing that has no branch or memory access.
--
-- It models a few instructions after AMD's references, and has never been compared with a GPU. The
-- model of an f32 divide holds only for operands in the range of f16, which need no scaling.

local function float_of(bits)
  return (string.unpack("f", string.pack("I4", bits)))
end

local function bits_of(number)
  return (string.unpack("I4", string.pack("f", number)))
end

-- To nearest even, with `precision` bits and these exponents for normal numbers.
local function rounder(precision, least, most)
  return function(x)
    if x == 0 or x ~= x or math.abs(x) == math.huge then
      return x
    end
    local exponent = (string.unpack("I8", string.pack("d", x)) >> 52 & 0x7ff) - 1023
    local shifter = 2.0 ^ (math.max(exponent, least) - precision + 53)
    local size = math.abs(x) + shifter - shifter
    return (x < 0 and -1 or 1) * (size < 2.0 ^ (most + 1) and size or math.huge)
  end
end

local emulator = { f16 = rounder(11, -14, 15), bf16 = rounder(8, -126, 127) }

-- A register holds an f16 as its value, under `half`, since nothing here reads its bits.
local function half(x)
  return { half = emulator.f16(x) }
end

-- The product is exact. The sum is rounded to odd, so that it can be rounded again.
local function fma(a, b, c)
  local product = a * b
  local sum = product + c
  local part = sum - product
  local rest = (product - (sum - part)) + (c - part)
  local bits = string.unpack("i8", string.pack("d", sum))
  if rest ~= 0 and rest == rest and bits & 1 == 0 then
    bits = bits + ((rest > 0) == (sum > 0) and 1 or -1)
  end
  return (string.unpack("d", string.pack("i8", bits)))
end

local function fix_up(estimate, divisor, dividend)
  local exact = dividend / divisor
  local is_special = exact == 0 or exact ~= exact or math.abs(exact) == math.huge
  return is_special and exact or (exact < 0 and -1 or 1) * math.abs(estimate)
end

local function class_of(x)
  local size = math.abs(x)
  local rank = size == 0 and 0 or size < 0x1p-126 and 1 or size < math.huge and 2 or 3
  return x ~= x and 1 or bits_of(x) >> 31 == 1 and 5 - rank or 6 + rank
end

-- Each gets its sources as numbers, with `skew` and the old result `own`; and then as bits.
-- stylua: ignore
local INSTRUCTIONS = {
  v_cvt_f16_f32 = function(x) return half(x[1]) end,
  v_cvt_f32_f16 = function(x) return bits_of(x[1]) end,
  v_add_f32 = function(x) return bits_of(x[1] + x[2]) end,
  v_mul_f32 = function(x) return bits_of(x[1] * x[2]) end,
  v_fma_f32 = function(x) return bits_of(fma(x[1], x[2], x[3])) end,
  v_fmac_f32 = function(x) return bits_of(fma(x[1], x[2], x.own)) end,
  v_fma_mixlo_f16 = function(x) return half(fma(x[1], x[2], x[3])) end,
  v_rcp_f32 = function(x) return bits_of((1 + x.skew * 0x1p-24) / x[1]) end,
  v_rsq_f32 = function(x) return bits_of((1 + x.skew * 0x1p-24) / math.sqrt(x[1])) end,
  v_rcp_f16 = function(x) return half((1 + x.skew * 0.01 * 0x1p-11) / x[1]) end,
  v_sqrt_f16 = function(x) return half((1 + x.skew * 0.01 * 0x1p-11) * math.sqrt(x[1])) end,
  v_div_scale_f32 = function(_, n) return n[2] end, -- After its second result.
  v_div_fixup_f32 = function(x) return bits_of(fix_up(x[1], x[2], x[3])) end,
  v_div_fixup_f16 = function(x) return half(fix_up(x[1], x[2], x[3])) end,
  v_cmp_u_f32 = function(x) return (x[1] ~= x[1] or x[2] ~= x[2]) and 1 or 0 end,
  v_cmp_class_f32 = function(x, n) return n[2] >> class_of(x[1]) & 1 end,
  v_cndmask_b32 = function(_, n) return (n[3] or n.vcc) == 1 and n[2] or n[1] end,
  v_and_b32 = function(_, n) return n[1] & n[2] end,
  v_or_b32 = function(_, n) return n[1] | n[2] end,
  v_bfe_u32 = function(_, n) return n[1] >> n[2] & (1 << n[3]) - 1 end,
  v_add3_u32 = function(_, n) return n[1] + n[2] + n[3] & 0xffffffff end,
  s_movk_i32 = function(_, n) return n[1] end,
}
INSTRUCTIONS.v_fma_mix_f32 = INSTRUCTIONS.v_fma_f32
INSTRUCTIONS.v_div_fmas_f32 = INSTRUCTIONS.v_fma_f32

local function parse(text)
  local opcode, rest = text:gsub(" op_sel_hi:%S+", ""):gsub("vcc_lo", "vcc"):match("(%S+)(.*)")
  opcode = opcode:gsub("_e%d+$", ""):gsub("^v_dual_", "v_")
  local instruction = { run = INSTRUCTIONS[opcode] or error("the emulator lacks " .. text) }
  for sign, name in rest:gmatch("(%-?)([^%s,]+)") do
    local number = tonumber(name)
    local constant = math.type(number) == "float" and bits_of(number) or number
    table.insert(instruction, { name = name, constant = constant, sign = sign == "-" and -1 or 1 })
  end
  instruction.result = table.remove(instruction, 1).name
  return instruction
end

local function number_in(register)
  return type(register) == "table" and register.half or float_of(register or 0)
end

local function execute(instruction, registers, skew)
  local numbers = { skew = skew, own = number_in(registers[instruction.result]) }
  local bits = { vcc = registers.vcc }
  for i, source in ipairs(instruction) do
    bits[i] = source.constant or registers[source.name] or 0
    numbers[i] = source.sign * number_in(bits[i])
  end
  return instruction.run(numbers, bits)
end

-- Gives a Lua function for `float name(float...)`. Its first argument, from -1 to 1, says which way
-- and how far the approximate instructions err, as a share of what AMD allows them.
function emulator.load(listing, name)
  local steps = {}
  for line in listing:match("\n" .. name .. ":\n(.-)\ts_setpc_b64"):gmatch("\t([^\n]+)") do
    if not (line:find("^s_wait") or line:find("^s_delay") or line:find("^s_nop")) then
      local first, second = line:match("(.*) :: (.*)")
      table.insert(steps, { parse(first or line), second and parse(second) })
    end
  end
  return function(skew, ...)
    local registers = {}
    for i, argument in ipairs { ... } do
      registers["v" .. i - 1] = bits_of(argument)
    end
    for _, step in ipairs(steps) do
      -- The two halves of a dual instruction read before either writes.
      local first, second = execute(step[1], registers, skew), step[2]
      if second then
        registers[second.result] = execute(second, registers, skew)
      end
      registers[step[1].result] = first
    end
    return float_of(registers.v0)
  end
end

return emulator
