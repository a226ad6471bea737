-- Compares listings of machine code by what their instructions do and where their operands come
-- from, and not by the numbers of registers and labels.

local diff = require "gpulua.diff"
local read_amd = require "gpulua.listing.amd"
local read_ptx = require "gpulua.listing.ptx"

local listing = {}

---Pairs the instructions of one listing with those of another, both ways.
---@alias gpulua.listing.Twins table<gpulua.listing.Instruction, gpulua.listing.Instruction>

-- Code has many instructions of one shape. So those are paired first whose operands have the same
-- history this many steps back, and the shape alone decides only what is left between them.
local HISTORY = 1

---@param text string PTX or AMD machine code
---@return gpulua.listing.Instruction[]
function listing.read(text)
  local instructions = {}
  for _, routine in ipairs((text:find("^%.amdgcn_target") and read_amd or read_ptx)(text)) do
    routine:trace()
    table.move(routine.instructions, 1, #routine.instructions, #instructions + 1, instructions)
  end
  return instructions
end

---@param ... gpulua.listing.Instruction[]
---@return table<gpulua.listing.Instruction, integer>[] for each length of history, from 0
local function fingerprints(...)
  local prints, numbers, count = {}, {}, 0
  for depth = 0, HISTORY do
    prints[depth] = {}
    for _, instructions in ipairs { ... } do
      for _, instruction in ipairs(instructions) do
        local key = instruction.shape
        for _, access in ipairs(depth > 0 and instruction.accesses or {}) do
          local source = access.sources and #access.sources == 1 and access.sources[1] or "*"
          key = key
            .. "\n"
            .. (type(source) == "string" and source or prints[depth - 1][source.instruction])
        end
        if not numbers[key] then
          numbers[key], count = count + 1, count + 1
        end
        prints[depth][instruction] = numbers[key]
      end
    end
  end
  return prints
end

---Pairs instructions of one shape, keeping their order.
---@param old gpulua.listing.Instruction[]
---@param new gpulua.listing.Instruction[]
---@return gpulua.listing.Twins
function listing.align(old, new)
  local prints, twins = fingerprints(old, new), {}
  local function align(a, b, depth)
    if depth < 0 or #a == 0 or #b == 0 then
      return
    end
    local keys = { {}, {} }
    for side, instructions in ipairs { a, b } do
      for index, instruction in ipairs(instructions) do
        keys[side][index] = prints[depth][instruction]
      end
    end
    local i, j, removed, added = 0, 0, {}, {}
    for _, line in ipairs(diff.lines(keys[1], keys[2])) do
      i, j = line.op == "+" and i or i + 1, line.op == "-" and j or j + 1
      if line.op == " " then
        align(removed, added, depth - 1)
        twins[a[i]], twins[b[j]], removed, added = b[j], a[i], {}, {}
      else
        table.insert(line.op == "-" and removed or added, line.op == "-" and a[i] or b[j])
      end
    end
    align(removed, added, depth - 1)
  end
  align(old, new, HISTORY)
  return twins
end

---Whether a read may see the same writes as its twin, as far as they have twins themselves.
---@param read gpulua.listing.Access
---@param other gpulua.listing.Access
---@param twins gpulua.listing.Twins
---@return boolean
local function sees_the_same(read, other, twins)
  local expected, missing = {}, 0
  local has_changed = { false, false }
  for side, sources in ipairs { read.sources, other.sources } do
    for _, source in ipairs(sources) do
      local twin = twins[source.instruction]
      if type(source) == "table" and not twin then
        has_changed[side] = true
      elseif side == 1 then
        expected[twin and twin.accesses[source.slot] or source], missing = true, missing + 1
      elseif expected[source] then
        missing = missing - 1
      else
        return false
      end
    end
  end
  return missing == 0 and has_changed[1] == has_changed[2]
end

---Whether an instruction reads other values than its twin. If both have the same text, and the cause
---is a line that the diff shows anyway, showing this one too would say nothing.
---@param instruction gpulua.listing.Instruction
---@param twins gpulua.listing.Twins
---@return boolean
local function is_rewired(instruction, twins)
  local twin = twins[instruction]
  for slot, access in ipairs(instruction.accesses) do
    local other = twin.accesses[slot]
    if access.sources and not sees_the_same(access, other, twins) then
      local is_explained = false
      for _, sources in ipairs { access.sources, other.sources } do
        for _, source in ipairs(sources) do
          is_explained = is_explained or type(source) == "table" and not twins[source.instruction]
        end
      end
      if not (is_explained and access.name == other.name) then
        return true
      end
    end
  end
  return false
end

---Tracing values needs to know what each instruction writes, and may be wrong. So a function in
---which it finds no change must also be its twin under a one-to-one renaming.
---@param routine gpulua.listing.Routine
---@param twins gpulua.listing.Twins
---@param changed table<gpulua.listing.Instruction, true> gets those that break the renaming
local function check_renaming(routine, twins, changed)
  for _, instruction in ipairs(routine.instructions) do
    if changed[instruction] or not twins[instruction] then
      return
    end
  end
  local forth, back = {}, {}
  for _, instruction in ipairs(routine.instructions) do
    local twin = twins[instruction]
    for slot, access in ipairs(instruction.accesses) do
      local from, to = access.name, twin.accesses[slot].name
      local is_fixed = routine.untraced[from] or routine.is_fixed(from) or twin.routine.is_fixed(to)
      if (forth[from] or to) ~= to or (back[to] or from) ~= from or (is_fixed and from ~= to) then
        changed[instruction] = true
      else
        forth[from], back[to] = to, from
      end
    end
  end
end

---A line of a diff, with the instruction that it shows.
---@class gpulua.listing.Change: gpulua.DiffLine
---@field instruction gpulua.listing.Instruction

---Every instruction of both, in order. Those that are the same have the text of the new listing.
---@param old gpulua.listing.Instruction[]
---@param new gpulua.listing.Instruction[]
---@return gpulua.listing.Change[]
function listing.diff(old, new)
  local twins, changed, routines, has_additions = listing.align(old, new), {}, {}, {}
  for _, instruction in ipairs(old) do
    changed[instruction] = twins[instruction] and is_rewired(instruction, twins) or nil
    routines[instruction.routine] = true
  end
  for _, instruction in ipairs(new) do
    has_additions[instruction.routine] = has_additions[instruction.routine]
      or not twins[instruction]
  end
  for routine in pairs(routines) do
    local twin = twins[routine.instructions[1]]
    if twin and not has_additions[twin.routine] then
      check_renaming(routine, twins, changed)
    end
  end
  local lines, i, j = {}, 1, 1
  while old[i] or new[j] do
    local is_removed = old[i] and (changed[old[i]] or not twins[old[i]])
    local op = is_removed and "-" or new[j] and old[i] and twins[new[j]] == old[i] and " " or "+"
    local instruction = is_removed and old[i] or new[j]
    lines[#lines + 1] = { op = op, text = instruction.text, instruction = instruction }
    i, j = op == "+" and i or i + 1, op == "-" and j or j + 1
  end
  return lines
end

return listing
