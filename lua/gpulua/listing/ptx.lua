-- Reads PTX.

local Routine = require "gpulua.listing.routine"
local Set = require "pl.Set"

-- The first operand of every other instruction is its result, unless it is an address.
local has_no_result = Set { "bra", "brx", "bar", "barrier", "call", "nanosleep" }
local is_last = Set { "bra", "ret", "exit", "trap" }

---@alias gpulua.listing.PtxLine { text: string, code: string, frames: gpulua.listing.Frame[]? }

---@param lines gpulua.listing.PtxLine[]
---@return table<string, true> numbered the labels, and the families of registers such as `%f`
---@return boolean is_shadowed whether inline assembly declares one of those registers again
local function declarations(lines)
  local numbered, is_shadowed = {}, false
  for _, line in ipairs(lines) do
    local family = line.code:match("^%s*%.reg%s+%S+%s+(%%%a+)<%d+>;%s*$")
    for name in (line.code:match("%.reg%s[^;]*") or ""):gmatch("%%%a+") do
      is_shadowed = is_shadowed or numbered[name] == true
    end
    local name = family or line.code:match("^([%w_$]*BB%d+_%d+):%s*$")
    if name then
      numbered[name] = true
    end
  end
  return numbered, is_shadowed
end

---@param routine gpulua.listing.Routine
---@param line gpulua.listing.PtxLine
---@param numbered table<string, true>
local function add_line(routine, line, numbered)
  local label = line.code:match("^(.*):%s*$")
  if numbered[label] then
    routine:add(line.text, Routine.NUMBER .. ":", {}, { label }).label = label
    return
  end
  local reads, writes, target, is_end = {}, {}, nil, false
  local shape = line.code:gsub("[^;]+", function(statement)
    local unguarded = statement:match("^[%s{}]*@%S+()")
    local opcode, first = statement:match("^[%s{}]*(%l+)[%w_.:]*%s*()", unguarded)
    local last = opcode
      and not has_no_result[opcode]
      and (statement:match("^%b{}()", first) or statement:match("^%%[^,]*()", first))
    is_end = is_last[opcode] and not unguarded
    return (
      statement:gsub("()([%%%w_$]+)", function(at, name)
        local family = name:match("^(%%%a+)%d+$")
        if not numbered[family or name] or name:find("^%%%a+$") then
          return nil
        end
        local is_write = last and at >= first and at < last
        -- A guarded write may leave the old value.
        reads[#reads + 1] = (unguarded or not is_write) and name or nil
        writes[#writes + 1] = is_write and name or nil
        target = not family and name or target
        return (family or "") .. Routine.NUMBER
      end)
    )
  end)
  shape = shape:gsub("^(%s*%.reg%s+%S+%s+%%%a+)<%d+>;%s*$", "%1")
  local added = routine:add(line.text, shape, reads, writes)
  added.frames, added.target, added.is_end = line.frames, target, is_end
end

---@param lines gpulua.listing.PtxLine[]
---@return gpulua.listing.Routine
local function routine_of(lines)
  local numbered, is_shadowed = declarations(lines)
  local routine = Routine.new(function()
    return is_shadowed
  end, true)
  for _, line in ipairs(lines) do
    add_line(routine, line, numbered)
  end
  return routine
end

---@param directive string what follows `.loc`
---@param files table<string, string> by number
---@param known table<string, gpulua.listing.Frame[]> by "FILE LINE COLUMN"; it gets this one
---@return gpulua.listing.Frame[]
local function frames_at(directive, files, known)
  local place, file, line = directive:match("^((%d+)%s+(%d+)%s+%d+)")
  local callers = known[directive:match("inlined_at%s+(%d+%s+%d+%s+%d+)")] or {}
  known[place or ""] =
    { { file = files[file] or "", line = tonumber(line) or 0 }, table.unpack(callers) }
  return known[place or ""]
end

---@param text string
---@return gpulua.listing.Routine[] one for each function, with all since the function before
return function(text)
  local routines, lines, files, known = {}, {}, {}, {}
  local depth, frames, is_debugging = 0, nil, false
  for number, name in text:gmatch('\n%s*%.file%s+(%d+)%s+"([^\n]*)"') do
    files[number] = require("gpulua.check.ptx.module").unquote(name)
  end
  for line in text:gmatch("[^\n]+") do
    local code = line:match('^([^"]-)//') or line
    local directive = code:match("^%s*%.loc%s+([^;]*)$")
    if is_debugging or code:find("^%s*%.section%s+%.debug") then
      is_debugging = not code:find("}")
    elseif directive then
      frames = frames_at(directive, files, known)
    elseif code:find("%S") and not code:find("^%s*%.file%s") then
      lines[#lines + 1] = { text = line, code = code, frames = frames }
      depth = depth + select(2, code:gsub("{", "")) - select(2, code:gsub("}", ""))
      if depth == 0 and code:find("^%s*}%s*$") then
        routines[#routines + 1], lines, frames = routine_of(lines), {}, nil
      end
    end
  end
  routines[#routines + 1] = routine_of(lines)
  return routines
end
