-- Usage: build/gpulua scripts/reference.lua >docs/reference.md
-- Writes the reference page from lua/gpulua/types/, as that executable has them built in.

local declarations = require "gpulua.help.declarations"

local interface = declarations.read()

-- The topics that come first. Any other follows them, in the order of its name.
local order = { "context", "program", "build", "policy", "data", "launch", "builder", "pipeline" }

---@param entry gpulua.Declaration
---@param label? string
---@return string
local function link(entry, label)
  local title = declarations.title(entry)
  return ("[`%s`](#%s)"):format(label or title, title:lower():gsub("[^%w_]", ""))
end

---@param text string
---@return string
local function cell(text)
  return (text:gsub("|", "\\|"))
end

---Descriptions are written as phrases or as sentences, and the page shows them all alike.
---@param text string
---@return string
local function sentence(text)
  return (text:gsub("^%l", string.upper):gsub("[^.]$", "%0."))
end

---A type links to the last of gpulua's types that it names.
---@param type string
---@return string
local function type_text(type)
  local declared = interface.types[type:match(".*(gpulua%.%w+)")]
  return declared and link(declared, type) or "`" .. type .. "`"
end

---@param heading string
---@param items gpulua.DeclaredItem[]
local function print_items(heading, items)
  if #items > 0 then
    print(("\n| %s | Type | Meaning |\n|---|---|---|"):format(heading))
  end
  for _, item in ipairs(items) do
    local name = item.name ~= "" and "`" .. item.name .. "`" or ""
    local meaning = cell(sentence(item.text))
    print(("| %s | %s | %s |"):format(name, cell(type_text(item.type)), meaning))
  end
end

---@param entry gpulua.Declaration
local function print_entry(entry)
  print("\n### " .. declarations.title(entry))
  if entry.owner then
    print(("\n`%s%s`"):format(declarations.title(entry), entry.parameters))
  elseif entry.type then
    print(
      ("\n%s %s."):format(
        entry.kind == "alias" and "Stands for" or "Extends",
        type_text(entry.type)
      )
    )
  end
  if entry.text ~= "" then
    print("\n" .. entry.text:gsub("```lua\n", "```lua no-run\n"))
  end
  print_items(entry.owner and "Parameter" or "Field", entry.items)
  print_items("Result", entry.results)
  local links = {}
  for index, member in ipairs(entry.functions) do
    links[index] = link(member)
  end
  if #links > 0 then
    print("\nFunctions: " .. table.concat(links, ", ") .. ".")
  end
end

local by_topic, topics = {}, {}
for _, entry in ipairs(interface.list) do
  if entry ~= interface.types.gpulua then
    topics[#topics + 1] = not by_topic[entry.topic] and entry.topic or nil
    by_topic[entry.topic] = by_topic[entry.topic] or {}
    table.insert(by_topic[entry.topic], entry)
  end
end
local rank = require("pl.tablex").index_map(order)
table.sort(topics, function(a, b)
  local rank_a, rank_b = rank[a] or math.huge, rank[b] or math.huge
  return rank_a < rank_b or rank_a == rank_b and a < b
end)

print [[
# Reference

Every public name of `local gpu = require "gpulua"`. A `?` marks what is optional. Every object has
`close`, and can be a `<close>` variable. `help(x)` and editors' hints show the same text as this
page. To change it, edit `lua/gpulua/types/`, build, and run
`build/gpulua scripts/reference.lua >docs/reference.md`.
]]
local contents = {}
for index, topic in ipairs(topics) do
  contents[index] = ("[%s](#%s)"):format(topic:gsub("^%l", string.upper), topic)
end
print("Topics: " .. table.concat(contents, ", ") .. ".\n\n## The module")
print_entry(interface.types.gpulua)
for _, topic in ipairs(topics) do
  print("\n## " .. topic:gsub("^%l", string.upper))
  for _, entry in ipairs(by_topic[topic]) do
    print_entry(entry)
  end
end
