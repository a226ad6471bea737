-- Tab in the REPL: names, fields, methods, commands, files, targets, rules and compiler options.

local List = require "pl.List"
local backends = require "gpulua.backends"
local commands = require "gpulua.repl.commands"
local core = require "gpulua.core"
local gpu = require "gpulua"
local inspect = require "gpulua.inspect"
local lfs = require "lfs"

local completion = {}

local MAX_SHOWN = 200

---@param session gpulua.Session
---@return string[]
local function option_names(session)
  local names, backend = List(), session:backend()
  for _, name in ipairs(backend and { backend } or backends.names) do
    names:extend(core.option_names(name))
  end
  return names
end

---@return string[]
local function rule_names()
  return List(core.rules()):map(function(rule)
    return rule.name
  end)
end

---@return string[]
local function target_names()
  return List(gpu.devices()):map(function(device)
    return device.id
  end) .. backends.names
end

---@param _ gpulua.Session
---@param word string
---@return string[]
local function file_names(_, word)
  local names, directory = {}, word:match("^.*/") or ""
  for name in lfs.dir(directory == "" and "." or directory) do
    local path = directory .. name
    local is_directory = lfs.attributes(path, "mode") == "directory"
    names[#names + 1] = not name:match("^%.") and path .. (is_directory and "/" or "") or nil
  end
  return names
end

---@type table<string, fun(session: gpulua.Session, word: string): string[]>
local arguments = {
  load = file_names,
  target = target_names,
  add = option_names,
  explain = option_names,
  waive = rule_names,
  reproducible = function()
    return { "on", "off" }
  end,
  drop = function(session)
    return session.options:map(table.concat, " ")
  end,
  enforce = function(session)
    return session.waived
  end,
}

---The names that can follow a value and a "." or ":".
---@param value any
---@param separator string
---@return string[]
local function members(value, separator)
  local class, names = core.classes[inspect.kind(value)], List()
  if class and separator == "." then
    return class.fields
  end
  local metatable = debug.getmetatable(value)
  local holders =
    { class and class.methods or metatable and metatable.__index, not class and value }
  for position = 1, 2 do
    for name, member in pairs(type(holders[position]) == "table" and holders[position] or {}) do
      local fits = separator == "." or type(member) == "function"
      if fits and type(name) == "string" and name:match("^%a[%w_]*$") then
        names:append(name)
      end
    end
  end
  return names
end

---Follows fields and numbered items, and calls nothing.
---@param path string such as "ctx.devices[1]"
---@return any
local function resolve(path)
  local value = _G ---@type any
  for key in path:gmatch("[%w_]+") do
    value = value[math.tointeger(tonumber(key)) or key]
  end
  return value
end

---@param text string
---@param session gpulua.Session
---@return string word what is being completed
---@return string[] candidates
local function candidates_for(text, session)
  local command, argument = text:match("^%s*:(%a+)%s+(.*)")
  if command then
    local word = command == "load" and argument or argument:match("%S*$")
    return word, arguments[command] and arguments[command](session, word) or {}
  elseif text:match("^%s*:%a*$") then
    return text:match("%a*$"),
      List(commands.list):map(function(entry)
        return entry.name
      end)
  end
  local option = text:match("[\"' ](%-[%w_=+-]*)$")
  if option and select(2, text:gsub("[\"']", "")) % 2 == 1 then
    return option, option_names(session)
  end
  local path, separator, word = text:match("([%a_][%w_.%[%]]*)([.:])([%w_]*)$")
  if path then
    return word, members(resolve(path), separator)
  end
  return text:match("[%w_]*$"), members(_G, ".")
end

---@param names string[]
---@return string
local function in_columns(names)
  local width, lines = 0, {}
  for _, name in ipairs(names) do
    width = math.max(width, #name + 2)
  end
  local across = math.max(core.terminal_width() // width, 1)
  for index = 1, math.min(#names, MAX_SHOWN) do
    local line = (index - 1) // across + 1
    lines[line] = (lines[line] or "") .. names[index] .. (" "):rep(width - #names[index])
  end
  lines[#lines + 1] = #names > MAX_SHOWN and ("and %d more"):format(#names - MAX_SHOWN) or nil
  return ((table.concat(lines, "\n") .. "\n"):gsub(" +\n", "\n"))
end

---@param text string what is before the cursor
---@param session gpulua.Session
---@return string? insertion nil if nothing fits
---@return string? choices to show, when there are several and none is nearer
function completion.complete(text, session)
  -- A tab that starts a line is indentation, as in pasted code.
  if not text:find("%S") then
    return "  "
  end
  local word, candidates = candidates_for(text, session)
  local matches, seen = {}, {}
  for _, name in ipairs(candidates) do
    local fits = name:sub(1, #word) == word and core.printable(name) == name
    matches[#matches + 1] = fits and not seen[name] and name or nil
    seen[name] = true
  end
  table.sort(matches)
  local first, last, common = matches[1], matches[#matches], #word
  if not first then
    return nil
  end
  while common < #first and first:byte(common + 1) == last:byte(common + 1) do
    common = common + 1
  end
  return first:sub(#word + 1, common),
    common == #word and #matches > 1 and in_columns(matches) or nil
end

return completion
