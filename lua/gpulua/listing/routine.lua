-- The functions of a listing as instructions, and the flow of values between them.

---One register or label in an instruction.
---@class gpulua.listing.Access
---@field name string
---@field instruction gpulua.listing.Instruction
---@field slot integer its position among that one's accesses
---@field is_write? boolean a label counts as written where it stands
---@field sources? (gpulua.listing.Access|string)[] the writes that a read may see; a string is what the register held at the start

---A place in the source, under the compiler's name for its file.
---@alias gpulua.listing.Frame { file: string, line: integer }

---Any line but a comment, a blank one or debugging information.
---@class gpulua.listing.Instruction
---@field text string
---@field shape string the text without the numbers of registers and labels
---@field accesses gpulua.listing.Access[]
---@field routine gpulua.listing.Routine
---@field frames? gpulua.listing.Frame[] its own place, and then the calls that it was inlined at
---@field label? string that it defines
---@field target? string the label that it may jump to
---@field is_end? boolean it never goes on to the next

---@class gpulua.listing.Routine
---@field instructions gpulua.listing.Instruction[]
---@field is_fixed fun(name: string): boolean whether a register's number has a meaning that its accesses do not show
---@field untraced table<string, boolean> registers that may or may not be read as they were at the start
---@field is_virtual? boolean its registers start undefined, and most are written once
local Routine = {}
Routine.__index = Routine

---Stands in a shape for a number that was taken out.
Routine.NUMBER = "\0"

---@param is_fixed fun(name: string): boolean
---@param is_virtual? boolean
---@return gpulua.listing.Routine
function Routine.new(is_fixed, is_virtual)
  return setmetatable(
    { instructions = {}, untraced = {}, is_fixed = is_fixed, is_virtual = is_virtual },
    Routine
  )
end

---@param text string
---@param shape string
---@param reads string[]
---@param writes string[]
---@return gpulua.listing.Instruction
function Routine:add(text, shape, reads, writes)
  local added = { text = text, shape = shape:gsub("%s+", " "), accesses = {}, routine = self }
  for slot = 1, #reads + #writes do
    local name = reads[slot] or writes[slot - #reads]
    added.accesses[slot] =
      { name = name, instruction = added, slot = slot, is_write = slot > #reads }
  end
  self.instructions[#self.instructions + 1] = added
  return added
end

---A run of instructions that is entered only at its start.
---@class gpulua.listing.Block
---@field before gpulua.listing.Block[]
---@field last table<string, gpulua.listing.Access|string> the last write of each register
---@field incoming table<string, (gpulua.listing.Access|string)[]> as far as they are worked out
---@field open gpulua.listing.Access[] the reads that no write in it comes before

---@param instructions gpulua.listing.Instruction[]
---@return gpulua.listing.Block[] blocks the first is empty, and stands for the start
---@return table<string, gpulua.listing.Access[]> writes by name
local function blocks_of(instructions)
  local blocks, writes, labelled, jumps = {}, {}, {}, {}
  local function start(previous)
    blocks[#blocks + 1] = { before = { previous }, last = {}, incoming = {}, open = {} }
    return blocks[#blocks]
  end
  local block = start(start())
  for _, instruction in ipairs(instructions) do
    if instruction.label then
      block = start(block)
      labelled[instruction.label] = block
    end
    for _, access in ipairs(instruction.accesses) do
      local name = access.name
      if access.is_write then
        block.last[name], writes[name] = access, writes[name] or {}
        table.insert(writes[name], access)
      elseif block.last[name] then
        access.sources = { block.last[name] }
      else
        table.insert(block.open, access)
      end
    end
    if instruction.target or instruction.is_end then
      jumps[block] = instruction.target
      block = start(not instruction.is_end and block or nil)
    end
  end
  for _, from in ipairs(blocks) do
    table.insert((labelled[jumps[from]] or { before = {} }).before, from)
  end
  return blocks, writes
end

-- A value that an unrolled loop may update in each turn would take quadratic time to trace.
local MOST_SOURCES, TOO_MANY = 32, { "many" }

---@param block gpulua.listing.Block
---@param name string
---@return (gpulua.listing.Access|string)[]
local function incoming(block, name)
  local found, seen, waiting = {}, {}, { block }
  while waiting[1] and not block.incoming[name] do
    for _, before in ipairs(table.remove(waiting).before) do
      local known = before.last[name] and { before.last[name] } or before.incoming[name]
      if known == TOO_MANY or #found > MOST_SOURCES then
        block.incoming[name] = TOO_MANY
      elseif not known and not seen[before] then
        waiting[#waiting + 1], seen[before] = before, true
      end
      for _, source in ipairs(known or {}) do
        found[#found + 1], seen[source] = not seen[source] and source or nil, true
      end
    end
  end
  block.incoming[name] = block.incoming[name] or #found > MOST_SOURCES and TOO_MANY or found
  return block.incoming[name]
end

---Gives every read its `sources`.
function Routine:trace()
  local blocks, writes = blocks_of(self.instructions)
  for _, block in ipairs(blocks) do
    for _, access in ipairs(block.open) do
      local name, all = access.name, writes[access.name] or {}
      local is_only = #all == 1 and (self.is_virtual or all[1].instruction.label)
      blocks[1].last[name] = self.is_virtual and "undefined" or name
      access.sources = is_only and all or incoming(block, name)
      self.untraced[name] = self.untraced[name]
        or access.sources == TOO_MANY and not self.is_virtual
    end
  end
end

return Routine
