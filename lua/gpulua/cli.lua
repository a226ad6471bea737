-- The command line of the executable. Scripts must start fast, so this reads its few options
-- itself, and leaves argparse to the commands.

local core = require "gpulua.core"
local errors = require "gpulua.errors"
local host = require "gpulua.host"
local status = require "gpulua.status"

local cli = {}

---@class gpulua.Invocation
---@field chunks string[]
---@field interactive? boolean
---@field flag? string `--help` or `--version`
---@field position integer of the script or command among the words, or past their end
---@field is_script? boolean whether `--` came before that word

---What each option that takes a value does with it.
---@type table<string, fun(value: string, invocation: gpulua.Invocation)>
local options = {
  ["-e"] = function(chunk, invocation)
    table.insert(invocation.chunks, chunk)
  end,
  ["--policy"] = function(file)
    require("gpulua.commands").set_policy(file)
  end,
  ["--shard"] = function(shard)
    local index, count = shard:match("^(%d+)/(%d+)$")
    if not index or tonumber(count) == 0 or tonumber(index) > tonumber(count) then
      errors.usage("--shard takes I/N, such as 1/4, not '%s'", shard)
    end
    core.setenv("GPULUA_SHARD", shard)
  end,
}

local flags = { ["-h"] = "--help", ["--help"] = "--help", ["-v"] = "--version" }
flags["--version"] = "--version"

---@param words string[]
---@return gpulua.Invocation
local function parse(words)
  local invocation, at = { chunks = {} }, 1
  while words[at] and words[at]:match("^%-.") and not invocation.is_script do
    local word = words[at]
    local name, value = word:match("^(%-%-[^=]+)=(.*)")
    if not name then
      name, value = word:match("^(%-e)(.+)")
    end
    if options[word] then
      at = at + 1
      options[word](words[at] or errors.usage("%s needs a value", word), invocation)
    elseif options[name] then
      options[name](value, invocation)
    elseif flags[word] then
      invocation.flag = flags[word]
    elseif word == "-i" then
      invocation.interactive = true
    elseif word == "--" then
      invocation.is_script = true
    else
      errors.usage("unknown option '%s'", word)
    end
    at = at + 1
  end
  invocation.position = at
  return invocation
end

---Runs what `load` or `loadfile` gave.
---@param arguments string[]
---@param chunk function?
---@param message string?
---@return integer status
local function run_chunk(arguments, chunk, message)
  if not chunk then
    status.complain(message or "")
    return status.failure
  end
  local ok, failure = status.attempt(chunk, table.unpack(arguments))
  if ok then
    return status.success
  end
  local code = status.of(failure.error)
  if code == status.interrupted then
    host.end_as_interrupted()
  end
  status.complain(status.describe(failure.error) .. failure.traceback)
  return code
end

---@param script string
---@return integer status
local function run_script(script)
  local chunk, message = loadfile(script ~= "-" and script or nil)
  if message and message:match("^cannot open") and script:match("^[%w_-]+$") then
    status.complain(("'%s' is neither a command nor a script; try gpulua --help"):format(script))
    return status.usage
  elseif
    message
    and require("gpulua.backends").of_file(script)
    and not message:match("^cannot")
  then
    status.complain(("%s is not a Lua script; try gpulua build %s"):format(script, script))
    return status.usage
  elseif message and message:match(":1: unexpected symbol near '<\\25[45]>'") then
    message = script .. " is saved as UTF-16; save it as UTF-8"
  end
  return run_chunk(arg, chunk, message)
end

cli.run_script = run_script

---@param invocation gpulua.Invocation
---@param script string?
---@return integer status
local function run_lua(invocation, script)
  for _, chunk in ipairs(invocation.chunks) do
    local code = run_chunk({}, load(chunk, "=(command line)"))
    if code ~= status.success then
      return code
    end
  end
  local interactive = invocation.interactive
  if not script and not interactive and #invocation.chunks == 0 then
    interactive = core.isatty(io.stdin)
    script = not interactive and "-" or nil
  end
  local code = script and run_script(script) or status.success
  if interactive and code == status.success then
    require("gpulua.repl").run()
  end
  return code
end

---@param words string[]
---@return integer status
local function dispatch(words)
  local resumed = os.getenv("GPULUA_CC") and require("gpulua.commands.cc").resume(words)
  if resumed then
    return resumed
  end
  local invocation = parse(words)
  local first = words[invocation.position]
  if invocation.flag == "--version" then
    print(("gpulua %s (%s)"):format(require("gpulua").version, _VERSION))
    return status.success
  elseif invocation.flag == "--help" then
    io.write(require("gpulua.commands").help())
    return status.success
  end

  local is_lua = invocation.is_script or invocation.interactive or #invocation.chunks > 0
  local rest = table.move(words, invocation.position + 1, #words, 1, {})
  if first and not is_lua and require("gpulua.commands").is_meant(first, rest) then
    return require("gpulua.commands").run(first, rest)
  end
  -- As in a stock interpreter, arg[0] is the script, or the executable when there is none.
  _G.arg = table.move(words, 0, #words, first and -invocation.position or 0, {})
  return run_lua(invocation, first)
end

---@param words string[] the command line, with the executable's name at 0
---@return integer status
function cli.main(words)
  local ok, result = status.attempt(dispatch, words)
  if ok then
    return result
  end
  -- A script's errors never come this far, so a `usage` error here is about the command line.
  local err = result.error
  local code = errors.is(err) and err.kind == "usage" and status.usage or status.of(err)
  if code == status.interrupted then
    host.end_as_interrupted()
  end
  status.complain(status.describe(err) .. (errors.is(err) and "" or result.traceback))
  return code
end

return cli
