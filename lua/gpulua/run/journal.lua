-- Reads the records that src/intercept/journal.c has written.

local json = require "gpulua.json"

local journal = {}

---@class gpulua.RunProgram
---@field api string
---@field process string the name of the executable that built or loaded it
---@field name? string
---@field kernels string[]
---@field verdict "conformant"|"waived"|"unsupported"|"unverified"|"refused"|"failed"
---@field rules table<string, string>
---@field warnings string[]
---@field count integer how often it was built with this outcome
---@field cache? string
---@field reason? string why it is unverified, if gpulua did not build it
---@field error? { kind: string, message: string, rule: string? }

local states = { enforced = true, waived = true, unsupported = true, unverified = true }

---@param program table
---@return string
local function verdict_of(program)
  if program.error then
    return program.error == "fp_policy" and "refused" or "failed"
  end
  local found = {}
  for _, state in pairs(program.rules) do
    found[state] = true
  end
  return program.conformant and "conformant"
    or not found.unverified and (found.unsupported and "unsupported" or found.waived and "waived")
    or "unverified"
end

---@param record string
---@return gpulua.RunProgram|{ note: string }
local function parse(record)
  ---@type table<string, any>
  local program = { kernels = {}, warnings = {}, rules = json.object(), count = 1 }
  for name, value in record:gmatch("([^\0]+)\0([^\0]*)\0") do
    if name == "kernel" or name == "warning" then
      table.insert(program[name .. "s"], value)
    elseif states[name] then
      program.rules[value] = name
    else
      program[name] = value
    end
  end
  program.verdict = verdict_of(program)
  program.error = program.error
    and { kind = program.error, message = program.message, rule = program.rule }
  program.reproducible = program.reproducible ~= nil
  program.conformant, program.message, program.rule = nil, nil, nil
  return program
end

---Gives each whole record in turn.
---@param bytes string
---@return fun(): string?
local function records(bytes)
  local at = 1
  return function()
    local first = at
    while at and bytes:byte(at) ~= 0 do
      at = bytes:match("^[^\0]+\0[^\0]*\0()", at)
    end
    at = at and at + 1
    return at and bytes:sub(first, at - 2)
  end
end

---@param path string
---@return gpulua.RunProgram[] programs in the order of their first builds
---@return string[] notes
function journal.read(path)
  local file <close> = io.open(path, "rb")
  if not file then
    return {}, { "The list of programs was deleted while the application ran." }
  end
  local programs, notes, seen = {}, {}, {}
  for record in records(file:read("a")) do
    local entry = seen[record] or parse(record)
    if entry.note then
      notes[#notes + 1] = not seen[entry.note] and entry.note or nil
      seen[entry.note] = entry
    elseif seen[record] then
      entry.count = entry.count + 1
    else
      programs[#programs + 1], seen[record] = entry, entry
    end
  end
  return programs, notes
end

return journal
