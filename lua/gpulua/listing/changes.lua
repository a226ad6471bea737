-- The difference between the machine code of builds, with the source lines that it comes from.

local diff = require "gpulua.diff"
local listing = require "gpulua.listing"
local places = require "gpulua.check.places"

local changes = {}

---The option that makes a compiler tell where its instructions come from, by back end.
changes.LINE_OPTIONS = { cuda = "-lineinfo", hip = "-gline-tables-only", opencl = "-nv-line-info" }

---Gives builds like the given ones but with that option, or nil if they fail.
---@alias gpulua.listing.Rebuild fun(builds: gpulua.Build[]): gpulua.Build[]?

---@param builds gpulua.Build[]
---@return gpulua.listing.Instruction[][] by build
local function read(builds)
  local lists = {}
  for index, build in ipairs(builds) do
    lists[index] = listing.read(build:disassemble())
  end
  return lists
end

---@param lists gpulua.listing.Instruction[][]
---@return gpulua.listing.Instruction[]
local function joined(lists)
  local all = {}
  for _, list in ipairs(lists) do
    table.move(list, 1, #list, #all + 1, all)
  end
  return all
end

---Line information can change the code, so it is read from a second build, and carried over to the
---instructions that the two have in common.
---@param instructions gpulua.listing.Instruction[]
---@param annotated gpulua.Build
---@param headings table<gpulua.listing.Instruction, string> gets those that come from the user's lines
local function add_headings(instructions, annotated, headings)
  local twins, known = listing.align(instructions, listing.read(annotated:disassemble())), {}
  for _, instruction in ipairs(instructions) do
    for _, frame in ipairs(twins[instruction] and twins[instruction].frames or {}) do
      local key, place = frame.line .. frame.file, { file = frame.file, line = frame.line }
      if known[key] == nil and places.file(annotated, frame.file) then
        places.resolve(place, annotated)
      end
      known[key] = known[key]
        or place.text and ("%s:%d: %s"):format(place.file, place.line, place.text)
        or false
      headings[instruction] = headings[instruction] or known[key] or nil
    end
  end
end

---Puts the lines that replace those of one source line right after them. Each listing keeps its order.
---@param lines gpulua.listing.Change[]
---@return gpulua.listing.Change[]
local function interleaved(lines)
  local result, sides = {}, { ["-"] = {}, ["+"] = {} }
  local function flush()
    local removed, added, taken = sides["-"], sides["+"], 0
    for index, line in ipairs(removed) do
      result[#result + 1] = line
      local is_last = not removed[index + 1] or removed[index + 1].source ~= line.source
      while is_last and added[taken + 1] and added[taken + 1].source == line.source do
        result[#result + 1], taken = added[taken + 1], taken + 1
      end
    end
    table.move(added, taken + 1, #added, #result + 1, result)
    sides["-"], sides["+"] = {}, {}
  end
  for _, line in ipairs(lines) do
    if line.op == " " then
      flush()
    end
    table.insert(sides[line.op] or result, line)
  end
  flush()
  return result
end

---@param lines gpulua.DiffLine[]
---@return integer added
---@return integer removed
function changes.count(lines)
  local counts = { ["+"] = 0, ["-"] = 0, [" "] = 0 }
  for _, line in ipairs(lines) do
    counts[line.op] = counts[line.op] + 1
  end
  return counts["+"], counts["-"]
end

---Raises `unavailable` where the driver shows no machine code.
---@param old gpulua.Build[]
---@param new gpulua.Build[]
---@param rebuild? gpulua.listing.Rebuild without it, no line has a `source`
---@return gpulua.DiffLine[]
function changes.between(old, new, rebuild)
  local lists, headings = { read(old), read(new) }, {}
  local lines = listing.diff(joined(lists[1]), joined(lists[2]))
  if rebuild and math.max(changes.count(lines)) > 0 then
    for side, builds in ipairs { old, new } do
      for index, annotated in ipairs(rebuild(builds) or {}) do
        add_headings(lists[side][index], annotated, headings)
      end
    end
  end
  for _, line in ipairs(lines) do
    line.source = headings[line.instruction]
  end
  return interleaved(lines)
end

---As diff.hunks, with a line whose `op` is "@" before the changes that come from each source line.
---@param lines gpulua.DiffLine[]
---@param context integer
---@return gpulua.DiffLine[][]
function changes.hunks(lines, context)
  local hunks = {}
  for index, hunk in ipairs(diff.hunks(lines, context)) do
    local source
    hunks[index] = {}
    for _, line in ipairs(hunk) do
      if line.op ~= " " and line.source ~= source then
        source = line.source
        table.insert(hunks[index], { op = "@", text = " " .. (source or "no line of the source") })
      end
      table.insert(hunks[index], line)
    end
  end
  return hunks
end

return changes
