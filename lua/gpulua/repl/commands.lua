-- The REPL's commands, which start with a colon.

local backends = require "gpulua.backends"
local core = require "gpulua.core"
local errors = require "gpulua.errors"
local explanations = require "gpulua.help.options"
local gpu = require "gpulua"
local maps = require "gpulua.maps"
local terminal = require "gpulua.terminal"

local commands = {}

local DIFF_LINES = 40

---@class gpulua.ReplCommand
---@field name string
---@field takes string how help shows its arguments; a required one is in capitals
---@field summary string
---@field run? fun(session: gpulua.Session, words: string[])

---Groups words into options, by the compiler's own idea of which ones take a value.
---@param session gpulua.Session
---@param words string[]
---@return string[][]
local function options_in(session, words)
  local backend = session:backend() or gpu.context().devices[1].backend
  local options, at = {}, 1
  while words[at] do
    local option = { words[at] }
    if not pcall(core.rules_relaxed_by, backend, option) then
      option[2] = words[at + 1]
      core.rules_relaxed_by(backend, option)
    end
    options[#options + 1], at = option, at + #option
  end
  return options
end

---@param session gpulua.Session
---@param option string[]
---@return integer? position
local function position_of(session, option)
  return session.options:map(table.concat):index(table.concat(option))
end

---@param words string[] the names of rules, with or without commas, or "all"
---@return string[]
local function rules_in(words)
  local names = require("pl.utils").split(table.concat(words, ","):lower(), "[%s,]+")
  return require("pl.List")(names):contains("all") and maps.pluck(core.rules(), "name") or names
end

---@param session gpulua.Session
local function need_file(session)
  if not session.file then
    errors.usage("there is no kernel yet; :load a file first")
  end
end

---@param session gpulua.Session
---@param words string[]
local function load_file(session, words)
  local path = table.concat(words, " ")
  local file <close>, message = io.open(path)
  -- A directory opens, and fails only when it is read.
  local problem = file and select(2, file:read(0))
  if message or problem then
    local kept = session.file and ("; %s is still loaded"):format(session.file) or ""
    errors.usage("cannot read %s%s", message or path .. ": " .. problem, kept)
  end
  session.file = path
  session:show(DIFF_LINES)
end

---@param session gpulua.Session
---@param words string[]
local function choose_target(session, words)
  local id = words[1]:lower()
  backends.context(id):close()
  session.target = id
  session:show(DIFF_LINES)
end

---@param session gpulua.Session
---@param words string[]
local function add_options(session, words)
  for _, option in ipairs(options_in(session, words)) do
    if not position_of(session, option) then
      session.options:append(option)
    end
  end
  session:show(DIFF_LINES)
end

---@param session gpulua.Session
---@param words string[]
local function drop_options(session, words)
  for _, option in ipairs(options_in(session, words)) do
    local position = position_of(session, option)
    if not position then
      errors.usage("%s is not among the options", table.concat(option, " "))
    end
    session.options:remove(position)
  end
  if #words == 0 then
    session.options:clear()
  end
  session:show(DIFF_LINES)
end

---@param session gpulua.Session
---@param words string[]
local function waive_rules(session, words)
  -- A misspelt rule, or one that the project forbids, must not stay in the session.
  session:policy(words):close()
  session.waived:extend(rules_in(words))
  session:show(DIFF_LINES)
end

---@param session gpulua.Session
---@param words string[]
local function choose_math(session, words)
  local word = table.concat(words, " "):lower()
  if word ~= "on" and word ~= "off" and word ~= "" then
    errors.usage(":reproducible takes on or off, not '%s'", word)
  end
  -- The project's policy may forbid it.
  core.experiment_policy(nil, {}, "", word ~= "off"):close()
  session.reproducible = word ~= "off"
  session:show(DIFF_LINES)
end

---@param session gpulua.Session
---@param words string[]
local function enforce_rules(session, words)
  local rules = table.concat(words):lower() == "all" and {} or rules_in(words)
  for _, rule in ipairs(rules) do
    if not session.waived:contains(rule) then
      errors.usage("%s is not waived", rule)
    end
  end
  local named = require("pl.Set")(rules)
  session.waived = session.waived:filter(function(rule)
    return #rules > 0 and not named[rule]
  end)
  session:show(DIFF_LINES)
end

---@param session gpulua.Session
local function show_state(session)
  session:show(DIFF_LINES)
end

---@param session gpulua.Session
local function show_diff(session)
  need_file(session)
  session:show(math.huge)
end

---@param session gpulua.Session
local function show_code(session)
  need_file(session)
  session:show(0)
  terminal.print(session.build:disassemble())
end

---@param session gpulua.Session
---@param words string[]
function commands.explain(session, words)
  local topics = {}
  for _, word in ipairs(words) do
    local is_value = #topics > 0 and not word:find("^[-@]") and not explanations.describe_rule(word)
    table.insert(topics, is_value and table.remove(topics) .. " " .. word or word)
  end
  for _, topic in ipairs(topics) do
    print(explanations.describe_rule(topic) or explanations.explain(topic, session:backend()))
  end
end

local function show_help()
  local rows = {}
  for index, command in ipairs(commands.list) do
    rows[index] = { ":" .. command.name .. " " .. command.takes, command.summary }
  end
  io.write(terminal.table({ "", "" }, rows))
  print("Each build leaves its objects in the globals ctx, program and build.")
end

---@type gpulua.ReplCommand[]
commands.list = {}
for index, row in ipairs {
  { "load", "FILE", "Build a kernel file, and again whenever it is edited.", load_file },
  { "target", "ID", "Choose a device, or a target such as hip:gfx90a.", choose_target },
  { "add", "OPTION...", "Add compiler options.", add_options },
  { "drop", "[option...]", "Drop these options, or all.", drop_options },
  { "waive", "RULE...", "Stop enforcing rules.", waive_rules },
  { "enforce", "[rule...]", "Enforce these rules again, or all.", enforce_rules },
  { "reproducible", "[on|off]", "Use math that gives the same bits everywhere.", choose_math },
  { "show", "", "Build again, and show the result.", show_state },
  { "diff", "", "The same, with the whole machine-code diff against strict.", show_diff },
  { "code", "", "The same, with the whole machine code.", show_code },
  { "explain", "OPTION...", "Tell what an option breaks, with an example.", commands.explain },
  { "help", "", "List these commands.", show_help },
  { "quit", "", "Leave, as Ctrl-D does." },
} do
  commands.list[index] = { name = row[1], takes = row[2], summary = row[3], run = row[4] }
end

---Whether a line such as `:acquire()` is the next call of a chain in Lua, and no command.
---@param line string
---@return boolean
function commands.is_method_call(line)
  local name, space = line:match("^%s*:([%a_][%w_]*)(%s*)[({\"'[]")
  local is_command = require("pl.List")(maps.pluck(commands.list, "name")):contains(name)
  return name ~= nil and (space == "" or not is_command)
end

---Runs a line such as ":add -O2".
---@param session gpulua.Session
---@param line string
---@return boolean more false after `:quit`
function commands.run(session, line)
  local name, rest = line:match("^%s*:(%S*)(.*)")
  for _, command in ipairs(commands.list) do
    if command.name == name:lower() then
      local words = core.split_options(rest)
      if #words == 0 and command.takes:match("^%u") or #words > 0 and command.takes == "" then
        errors.usage("write it as :%s %s", name, command.takes)
      elseif command.run then
        command.run(session, words)
      end
      return command.run ~= nil
    end
  end
  errors.usage("there is no command :%s; :help lists them", name)
  return true
end

---The command that a line such as `load k.cl` or `exit` was meant to be. As Lua it could do nothing
---useful, since its first word names a function or nothing.
---@param line string
---@return string?
function commands.meant_by(line)
  local name, rest = line:match("^%s*(%a+)(.-)%s*$")
  if not name or not (rest == "" or rest:find("^%s+[%w/-]")) then
    return nil
  elseif _G[name] ~= nil and (rest == "" or type(_G[name]) ~= "function") then
    return nil
  end
  for _, command in ipairs(commands.list) do
    if command.name == name or command.name == "quit" and name == "exit" then
      return ":" .. command.name .. rest
    end
  end
end

---Builds the kernel file again if it has been edited.
---@param session gpulua.Session
function commands.follow_edits(session)
  if session:was_edited() then
    terminal.print(session.file .. " has changed.")
    session:show(DIFF_LINES)
  end
end

return commands
