-- The public interface as data, read from the annotations in gpulua/types/. It is the one source of
-- `help`, the reference page and editors' hints.

local core = require "gpulua.core"

local declarations = {}

---A field, a parameter or a result.
---@class gpulua.DeclaredItem
---@field name string with a "?" after it if it is optional; empty for a result that has none
---@field type string
---@field text string

---@class gpulua.Declaration
---@field kind "class"|"alias"|"function"
---@field name string such as "gpulua.Build", or "kernel" for a function
---@field topic string the file that declares it, without ".lua"
---@field text string its documentation, as Markdown
---@field type? string of an alias, or the parent of a class
---@field items gpulua.DeclaredItem[] the fields of a class, or the parameters of a function
---@field results gpulua.DeclaredItem[]
---@field functions gpulua.Declaration[] of a class
---@field owner? gpulua.Declaration the class of a function
---@field separator? string between the owner and the name of a function: "." or ":"
---@field parameters? string as the function's stub lists them
---@field receiver? string how a script spells a value of the class: "gpu.op" or "build"

---Splits off the type at the start of `text`. It ends at a space that no bracket or operator spans.
---@param text string
---@return string type
---@return string rest
local function split_type(text)
  local at = 1
  while at <= #text do
    local _, last = text:find("^%s*|%s*", at)
    for _, pattern in ipairs { "^%b()", "^%b{}", "^%b[]", "^%b<>", '^%b""', "^:%s*", "^%S" } do
      last = last or select(2, text:find(pattern, at))
    end
    if not last then
      break
    end
    at = last + 1
  end
  return text:sub(1, at - 1), text:match("^%s*#?%s*(.*)", at)
end

---@param text string what follows `@field` or `@param`
---@return gpulua.DeclaredItem
local function parse_item(text)
  local name, rest = text:match("^(%S+)%s+(.*)")
  local type, description = split_type(rest)
  return { name = name, type = type, text = description }
end

---@param text string what follows `@return`
---@return gpulua.DeclaredItem
local function parse_result(text)
  local type, rest = split_type(text)
  local is_prose = text:sub(#type + 1):match("^%s*#")
  local name, description = (is_prose and " " .. rest or rest):match("^(%S*)%s*(.*)")
  return { name = name, type = type, text = description }
end

---Reads one run of annotation lines, with the line of code after it.
---@param block string
---@param topic string
---@return gpulua.Declaration
local function parse_block(block, topic)
  local entry = { topic = topic, text = "", items = {}, results = {}, functions = {} }
  local last_item
  for line in block:gmatch("%-%-%-([^\n]*)") do
    local tag, rest = line:match("^@(%a+)%s*(.*)")
    if tag == "class" then
      entry.kind, entry.name, entry.type = "class", rest:match("^[%w_.]+"), rest:match(":%s*(.+)")
    elseif tag == "alias" then
      entry.kind, entry.name, entry.type = "alias", rest:match("^(%S+)%s*(.*)")
    elseif tag == "field" or tag == "param" then
      last_item = parse_item(rest)
      table.insert(entry.items, last_item)
    elseif tag == "return" then
      last_item = parse_result(rest)
      table.insert(entry.results, last_item)
    elseif entry.kind == "alias" and line:match("^%s*|") then
      entry.type = (entry.type .. "|" .. split_type(line:match("|%s*(.*)"))):gsub("^|", "")
    elseif not tag and last_item then
      last_item.text = last_item.text .. " " .. line:match("^%s*(.*)")
    elseif not tag then
      entry.text = entry.text .. (entry.text ~= "" and "\n" or "") .. line
    end
  end
  return entry
end

---@class gpulua.Interface
---@field list gpulua.Declaration[] in the order of the files
---@field types table<string, gpulua.Declaration> classes and aliases, by name

---Several files may declare parts of one class. It belongs to the topic that describes it.
---@param interface gpulua.Interface
---@param entry gpulua.Declaration
---@return gpulua.Declaration whole
local function add_type(interface, entry)
  local whole = interface.types[entry.name] or entry
  if whole ~= entry then
    table.move(entry.items, 1, #entry.items, #whole.items + 1, whole.items)
    if whole.text == "" and entry.text ~= "" then
      whole.text, whole.topic = entry.text, entry.topic
    end
  else
    table.insert(interface.list, entry)
  end
  interface.types[entry.name] = whole
  return whole
end

---@param interface gpulua.Interface
---@param source string
---@param topic string
local function parse_file(interface, source, topic)
  local classes, block = {}, ""
  for line in (source .. "\n"):gmatch("([^\n]*)\n") do
    local variable, separator, name, parameters = line:match("^function (%w+)([.:])(.-)(%b())")
    if line:match("^%-%-%-") then
      block = block .. line .. "\n"
    else
      local entry = parse_block(block, topic)
      block = ""
      if variable then
        entry.kind, entry.name, entry.owner = "function", name, classes[variable]
        entry.separator, entry.parameters = separator, parameters
        table.insert(entry.owner.functions, entry)
        table.insert(interface.list, entry)
      elseif entry.kind then
        classes[line:match("^local (%w+)") or ""] = add_type(interface, entry)
      end
    end
  end
end

---@param interface gpulua.Interface
local function name_receivers(interface)
  for name, class in pairs(interface.types) do
    class.receiver = name:match("%w+$"):gsub("(%l)(%u)", "%1_%2"):lower()
  end
  local module = interface.types.gpulua
  module.receiver = "gpu"
  for _, field in ipairs(module.items) do
    local class = interface.types[field.type]
    if class and #class.functions > 0 and class.functions[1].separator == "." then
      class.receiver = "gpu." .. field.name
    end
  end
end

local interface

---@return gpulua.Interface
function declarations.read()
  if not interface then
    interface = { list = {}, types = {} }
    local paths = core.embedded_paths()
    table.sort(paths)
    for _, path in ipairs(paths) do
      local topic = path:match("^gpulua/types/([%w_]+)%.lua$")
      if topic then
        parse_file(interface, assert(core.embedded(path)), topic)
      end
    end
    name_receivers(interface)
  end
  return interface
end

---Such as "gpu.context", "build:kernel" or "gpulua.Build".
---@param entry gpulua.Declaration
---@return string
function declarations.title(entry)
  return entry.owner and entry.owner.receiver .. entry.separator .. entry.name or entry.name
end

return declarations
