-- The commands of the executable. Each is the module gpulua.commands.NAME.

local core = require "gpulua.core"
local errors = require "gpulua.errors"
local status = require "gpulua.status"

---A command writes its results to standard output, and all else to standard error. If it raises,
---the error is printed, and the exit status is 2 for `usage`, 3 for `fp_policy` and otherwise 1.
---Without `define`, `run` gets its words unparsed.
---@class gpulua.Command
---@field define? fun(parser: any) declares its arguments on an argparse parser
---@field divide? fun(words: string[]): string[], string[] gives the words to parse, and `args.rest`
---@field fits? fun(words: string[]): boolean if not, a script of the command's name runs instead
---@field run fun(args: table): integer? gives the exit status, or nothing for success.

local commands = {}

---Names and summaries, in the order of `--help`.
---@type [string, string][]
local listed = {
  { "build", "Build kernel files under the floating-point policy." },
  { "cc", "Run a build's own nvcc or hipcc under the policy." },
  { "run", "Run any application under the policy and the cache." },
  { "check", "Check every launch of a script for NaNs, lost digits and memory faults." },
  { "devices", "List the devices." },
  { "doctor", "Check each rule on every device and compiler." },
  { "cache", "Inspect, check, trim, export or import the cache." },
  { "test", "Run busted specs on Lua 5.4." },
}

---@param name string
---@return string? summary
local function summary_of(name)
  for _, entry in ipairs(listed) do
    if entry[1] == name then
      return entry[2]
    end
  end
end

---Whether the command line means a command. Scripts may have had the name of a newer one.
---@param name string
---@param words string[] those after the name
---@return boolean
function commands.is_meant(name, words)
  if not summary_of(name) then
    return false
  end
  local fits = require("gpulua.commands." .. name).fits
  return not fits or fits(words) or require("lfs").attributes(name, "mode") ~= "file"
end

-- The options whose values are gpulua's own words, and whether each takes a list of them.
local takes_list = { ["--waive"] = true, ["--kinds"] = true }
takes_list["--device"], takes_list["--compiler"], takes_list["--format"] = false, false, false

---Reads such an option. A list that was typed as `a, b` without quotes arrives as several words.
---@param words string[]
---@param at integer
---@return string? option as `--name=value`, in lower case and without spaces
---@return integer last the position of its last word
local function read_setting(words, at)
  local name, value = words[at]:match("^(%-%-%l+)=(.*)")
  local last = name and at or at + 1
  name, value = name or words[at], value or words[last]
  if takes_list[name] == nil or not value or value:find("^%-") then
    return nil, at
  end
  while takes_list[name] and value:find(",$") and (words[last + 1] or ""):find("^[%a_,]+$") do
    value, last = value .. words[last + 1], last + 1
  end
  return name .. "=" .. value:lower():match("^%s*(.-)%s*$"):gsub("[%s,]+", ","), last
end

---Divides words into a command's own options, and all from the first word that is none.
---@param words string[]
---@param takes_value table<string, true> the options that the next word belongs to
---@return string[] own
---@return string[] rest
function commands.divide(words, takes_value)
  local at = 1
  while words[at] and words[at]:find("^%-.") and words[at] ~= "--" do
    local _, last = read_setting(words, at)
    at = math.max(last + 1, at + (takes_value[words[at]] and 2 or 1))
  end
  local first = words[at] == "--" and at + 1 or at
  return table.move(words, 1, at - 1, 1, {}), table.move(words, first, #words, 1, {})
end

---Makes a file the project's policy, for this process and those that it starts.
---@param file string
function commands.set_policy(file)
  local readable <close>, message = io.open(file)
  if not readable then
    errors.usage("cannot read the policy %s", message)
  end
  local is_absolute = file:sub(1, 1) == "/"
  core.setenv("GPULUA_POLICY", is_absolute and file or require("lfs").currentdir() .. "/" .. file)
end

---Applies and removes each `--policy`, which every command takes anywhere before a `--`.
---@param words string[]
---@return string[]
local function take_policy(words)
  local rest, at = {}, 1
  while words[at] and words[at] ~= "--" do
    local file = words[at]:match("^%-%-policy=(.*)")
    if words[at] == "--policy" then
      at = at + 1
      file = words[at] or errors.usage("--policy needs a value")
    end
    if file then
      commands.set_policy(file)
    else
      rest[#rest + 1] = words[at]
    end
    at = at + 1
  end
  return table.move(words, at, #words, #rest + 1, rest)
end

---@param words string[]
---@return string[]
local function with_plain_settings(words)
  local plain, at = {}, 1
  while words[at] and words[at] ~= "--" do
    local option, last = read_setting(words, at)
    plain[#plain + 1], at = option or words[at], last + 1
  end
  return table.move(words, at, #words, #plain + 1, plain)
end

---@param parser any
---@param name string
---@return any parser
local function define(parser, name)
  local command = require("gpulua.commands." .. name)
  parser:description(summary_of(name)):help_max_width(100):usage_max_width(100)
  if command.define then
    command.define(parser)
  end
  parser:option("--policy", "The project's policy file."):argname("<file>")
  return parser
end

---@param parser any
---@param message string
local function refuse(parser, message)
  if message:find("^unknown option") and parser:get_usage():find("--option", 1, true) then
    message = message .. "\nAn option for the compiler is written --option=OPT, as in --option=-O2."
  end
  errors.usage("%s\n%s", message, parser:get_usage())
end

---@param name string
---@param words string[]
---@return integer status
function commands.run(name, words)
  ---@type gpulua.Command
  local command = require("gpulua.commands." .. name)
  local rest
  if command.divide then
    words, rest = command.divide(words)
  end
  local args = take_policy(words)
  if command.define then
    local parser = define(require("argparse")("gpulua " .. name), name)
    parser.error = refuse
    args = parser:parse(with_plain_settings(args))
    args.rest = rest
  end
  return command.run(args) or status.success
end

---A parser of the whole command line, from which argparse writes the shells' completions.
---@return any parser
function commands.parser()
  local parser = require("argparse")("gpulua"):require_command(false)
  parser:option("-e", "Run a chunk of Lua.")
  parser:flag("-i", "Enter the REPL afterwards.")
  parser:option("--policy", "The project's policy file.")
  parser:option("--shard", "Run one part of each experiment.")
  parser:flag("--version", "Print the version.")
  for _, entry in ipairs(listed) do
    define(parser:command(entry[1]), entry[1])
  end
  return parser
end

---@return string
function commands.help()
  local lines = {}
  for index, entry in ipairs(listed) do
    lines[index] = ("  %-14s  %s"):format(entry[1], entry[2])
  end
  return ([=[
Usage: gpulua [OPTION...] [SCRIPT [ARG...]]
       gpulua COMMAND [ARG...]

Builds and runs OpenCL, HIP and CUDA kernels from Lua, under an IEEE floating-point policy.
With no script, it starts the REPL, or runs standard input if that is not a terminal.

Options:
  -e CHUNK        Run a chunk of Lua.
  -i              Enter the REPL afterwards.
  --policy FILE   The project's policy. Every command takes this too.
  --shard I/N     Run part I of N of each experiment.
  --version       Print the version.
  -h, --help      Print this help. Each command has its own.

Commands:
%s

Exit status: 0 success, 1 failure, 2 wrong usage, 3 policy violation.
]=]):format(table.concat(lines, "\n"))
end

return commands
