-- Reads AMD machine code, in the form of src/backends/hip/disassemble.c.

local Routine = require "gpulua.listing.routine"

---@param patterns string with spaces between them
---@return fun(text: string): boolean
local function any_of(patterns)
  local list = require("pl.utils").split(patterns)
  return function(text)
    for _, pattern in ipairs(list) do
      if text:find(pattern) then
        return true
      end
    end
    return false
  end
end

-- What an instruction does with its first operand. One that is not listed may read and write it.
local only_reads = any_of "store ^ds_write cmpx ^s_cmp ^s_bitcmp ^s_set"
local only_writes = any_of [[^v_ load ^ds_read ^s_mov ^s_add[c_] ^s_sub ^s_mul_ ^s_and ^s_x?n?or
  ^s_lsh ^s_ashr ^s_bf ^s_min ^s_max ^s_cselect ^s_not ^s_brev ^s_getpc ^s_sext ^s_pack]]
local keeps_part = any_of "mac_ dot%dc_ d16 mix[lh] writelane swap_ dpp permlane"
local has_two_results = any_of "^v_.*_co_ ^v_div_scale ^v_mad_[iu]64"
-- Calls pass values in agreed registers, and these others reach registers that they do not name.
local hides_registers = any_of "pc_b64 movrel gpr_idx %.long"

---@param operand string
---@param names string[] gets those of its registers
---@return string shape
local function take_registers(operand, names)
  local function take(bank, first, last)
    for number = tonumber(first), tonumber(last or first) do
      names[#names + 1] = bank .. number
    end
    return bank .. Routine.NUMBER .. (last and "x" .. last - first or "")
  end
  operand = operand:gsub("%f[%w_]([vsa])(%d+)%f[^%w_]", take)
  return (operand:gsub("%f[%w_]([vsa])%[(%d+):(%d+)%]", take))
end

-- By opcode: how many operands are results, and whether their old values are read.
local roles = require("pl.utils").memoize(function(opcode)
  local results = only_reads(opcode) and 0 or has_two_results(opcode) and 2 or 1
  return { results, keeps_part(opcode) or not only_writes(opcode) }
end)

---@param code string one operation
---@param reads string[]
---@param writes string[]
---@return string shape
local function read_operation(code, reads, writes)
  local opcode, operands = code:match("^%s*(%S*)(.*)")
  local results, reads_result = table.unpack(roles(opcode))
  local position = 0
  return opcode
    .. operands:gsub("[^,]+", function(operand)
      position = position + 1
      if position <= results and reads_result then
        take_registers(operand, reads)
      end
      return take_registers(operand, position <= results and writes or reads)
    end)
end

---@param routine gpulua.listing.Routine
---@param line string
---@return gpulua.listing.Instruction
local function add_line(routine, line)
  local added
  local label = line:match("^(%.L%d+):$")
  local jump, target = line:match("^%s*(s_%S*branch%S*) (%.L%d+)$")
  if label then
    added = routine:add(line, Routine.NUMBER .. ":", {}, { label })
  elseif target then
    added = routine:add(line, jump .. " " .. Routine.NUMBER, { target }, {})
  else
    local reads, writes = {}, {}
    -- RDNA 3 issues some operations in pairs.
    local first, second = line:match("^(.*) :: (.*)")
    local shape = read_operation(first or line, reads, writes)
    shape = shape .. (second and " :: " .. read_operation(second, reads, writes) or "")
    added = routine:add(line, shape, reads, writes)
  end
  added.label, added.target = label, target
  added.is_end = jump == "s_branch" or line:find("^%s*s_endpgm") ~= nil
  return added
end

---@param text string
---@return gpulua.listing.Routine[]
return function(text)
  local routines = {}
  for body in (text .. "\n\n"):gmatch("(.-)\n\n") do
    local is_hidden, frames = hides_registers(body), nil
    -- The first three hold a work-item's id, which a write to some lanes or bits leaves in others.
    local routine = Routine.new(function(name)
      return name:find(is_hidden and "^[vsa]" or "^v[012]$") ~= nil
    end)
    for line in body:gmatch("[^\n]+") do
      local places = line:match("^\t// (.*)")
      if places then
        frames = {}
        for file, number in (places .. "\t"):gmatch("([^\t]*):(%d+)\t") do
          frames[#frames + 1] = { file = file, line = tonumber(number) }
        end
      else
        add_line(routine, line).frames = frames
      end
    end
    routines[#routines + 1] = routine
  end
  return routines
end
