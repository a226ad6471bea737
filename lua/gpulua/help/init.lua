-- help(x): the declaration of a function, an object or a name, as text for a terminal.

local core = require "gpulua.core"
local declarations = require "gpulua.help.declarations"
local gpu = require "gpulua"
local inspect = require "gpulua.inspect"
local options = require "gpulua.help.options"
local terminal = require "gpulua.terminal"

local help = {}

local OVERVIEW = [[
help(gpu)              the functions of the module
help(x)                any function or object, such as help(gpu.context) or help(build)
help "program:build"   the same by name; also a class, a rule or a compiler option
In the REPL, Tab completes names and options, and :help lists the commands that explore a kernel.]]

---@param entry gpulua.Declaration
---@return string
local function first_sentence(entry)
  local text = entry.text:gsub("\n", " ")
  return text:match("^(.-[.:])%s") or text
end

---@param lines string[]
---@param label string
---@param items gpulua.DeclaredItem[]
local function add_items(lines, label, items)
  lines[#lines + 1] = #items > 0 and "\n" .. label or nil
  for _, item in ipairs(items) do
    local name = item.name ~= "" and terminal.paint("cyan", item.name) .. ": " or ""
    lines[#lines + 1] = "  "
      .. name
      .. item.type
      .. (item.text ~= "" and "  -- " .. item.text or "")
  end
end

---@param entry gpulua.Declaration
---@return string
local function describe(entry)
  local title = declarations.title(entry) .. (entry.parameters or "")
  local lines = { terminal.paint("bold", title) .. (entry.type and ": " .. entry.type or "") }
  lines[#lines + 1] = entry.text ~= "" and entry.text or nil
  add_items(lines, entry.owner and "Parameters" or "Fields", entry.items)
  add_items(lines, "Returns", entry.results)
  -- A table of settings is what the reader will want next.
  for _, item in ipairs(entry.owner and entry.items or {}) do
    for name in item.type:gmatch("gpulua%.%w+") do
      local class = declarations.read().types[name]
      if class and #class.functions == 0 then
        add_items(lines, name, class.items)
      end
    end
  end
  lines[#lines + 1] = #entry.functions > 0 and "\nFunctions" or nil
  for _, member in ipairs(entry.functions) do
    local name = terminal.paint("cyan", declarations.title(member)) .. member.parameters
    lines[#lines + 1] = ("  %s  -- %s"):format(name, first_sentence(member))
  end
  return table.concat(lines, "\n")
end

---Such as "gpu.context", "ctx:program", "Build" or "gpulua.Build". Several can share a bare name.
---@param name string
---@return gpulua.Declaration[]
local function named(name)
  local wanted = name:lower():gsub("^ctx([.:])", "context%1"):gsub(":", ".")
  local found = {}
  for _, entry in ipairs(declarations.read().list) do
    local title = declarations.title(entry):lower():gsub(":", ".")
    if title == wanted then
      return { entry }
    elseif title:sub(-#wanted - 1) == "." .. wanted or entry.receiver == wanted then
      found[#found + 1] = entry
    end
  end
  return found
end

---The declared class of one of gpulua's objects.
---@param value any
---@return gpulua.Declaration?
local function class_of(value)
  local kind = inspect.kind(value):lower()
  for _, class in pairs(declarations.read().types) do
    local field = class.receiver:match("^gpu%.(.*)")
    local is_table = value == gpu and class.receiver == "gpu"
      or field and rawequal(gpu[field], value)
    if is_table or class.receiver == kind then
      return class
    end
  end
end

---@param wanted function
---@return gpulua.Declaration?
local function declaration_of(wanted)
  for _, entry in ipairs(declarations.read().list) do
    local owner = entry.owner
    local class = owner and core.classes[owner.receiver]
    local holder = class and class.methods
      or owner and (owner.receiver == "gpu" and gpu or gpu[owner.receiver:match("^gpu%.(.*)")])
    if holder and holder[entry.name] == wanted then
      return entry
    end
  end
end

---@param topic any
---@return string
local function lookup(topic)
  if topic == nil then
    return OVERVIEW
  elseif type(topic) == "string" and topic:match("^[-@]") then
    return options.explain(topic)
  elseif type(topic) == "string" then
    local texts = { options.describe_rule(topic) }
    for _, entry in ipairs(named(topic)) do
      texts[#texts + 1] = describe(entry)
    end
    return #texts > 0 and table.concat(texts, "\n\n")
      or ("Nothing is called '%s'. help(gpu) lists the functions."):format(topic)
  end
  local entry = type(topic) == "function" and declaration_of(topic) or class_of(topic)
  return entry and describe(entry)
    or ('There is no help on this %s. Try a name, as in help "program:build".'):format(type(topic))
end

---@param topic any
function help.show(topic)
  print(lookup(topic))
end

return help
