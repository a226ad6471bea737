-- The REPL: it reads Lua or a `:command`, runs it and shows the results.

local commands = require "gpulua.repl.commands"
local completion = require "gpulua.repl.completion"
local core = require "gpulua.core"
local errors = require "gpulua.errors"
local gpu = require "gpulua"
local host = require "gpulua.host"
local inspect = require "gpulua.inspect"
local session = require "gpulua.repl.session"
local status = require "gpulua.status"
local terminal = require "gpulua.terminal"

local repl = {}

---@return string? path nil if there is no home to keep it in
local function history_path()
  local state, home = os.getenv("XDG_STATE_HOME") or "", os.getenv("HOME")
  local directory = state ~= "" and state or home and home .. "/.local/state"
  if directory and require("pl.dir").makepath(directory .. "/gpulua") then
    return directory .. "/gpulua/history"
  end
end

---Gives a function that reads one line: with the editor on a terminal, and otherwise plainly.
---@param current gpulua.Session
---@return fun(prompt: string): string?, boolean?
local function line_reader(current)
  if not (core.isatty(io.stdin) and core.isatty(io.stdout)) then
    return function()
      return io.stdin:read("l")
    end
  end
  print(("gpulua %s. Type help() for help, and Ctrl-D to leave."):format(gpu.version))
  local history = history_path()
  if history then
    host.load_history(history)
  end
  return function(prompt)
    local line, cancelled = host.read_line(prompt, function(text)
      return completion.complete(text, current)
    end)
    if not line then
      print(cancelled and "^C" or "")
    elseif history and line:find("%S") then
      host.add_history(line)
      local ok, message = host.save_history(history)
      if not ok then
        core.warn("cannot save the history in " .. message)
      end
    end
    return line, cancelled
  end
end

---A `local` would be gone by the next line, so one that starts an entry makes a global instead.
---That lets people paste from scripts.
---@param source string
---@return string
local function without_local(source)
  local names, rest = source:match("^%s*local%s+([%w_%s,<>]-)(=.*)")
  return source:match("^%s*local%s+(function%s.*)")
    or names and names:gsub("<%s*%a+%s*>", "") .. rest
    or source
end

---@param source string
---@return function? chunk
---@return string? message a syntax error
---@return boolean? incomplete whether more lines could mend it
local function compile(source)
  local expression, expression_message = load("return " .. source, "=input")
  if expression then
    return expression
  end
  local chunk, message = load(without_local(source), "=input")
  local incomplete = (message or ""):find("near <eof>$")
    or (expression_message or ""):find("near <eof>$")
  return chunk, message, not chunk and incomplete ~= nil
end

---What must go before a line such as `:acquire()` for it to carry on from an entry that has run.
---@param source string
---@return string?
local function chain_from(source)
  if load("return " .. source) then
    return "_"
  end
  local names, value = without_local(source):match("^%s*([%w_.,%s]-)%s*=(.*)")
  return names and load("return " .. value) and names .. " = " .. names:match("^[^,]*")
end

---@param ... any
---@return boolean any
local function show_results(...)
  local results = table.pack(...)
  for index = 1, results.n do
    results[index] = inspect.show(results[index])
  end
  if results.n > 0 then
    _G._ = ...
    print(table.concat(results, "\t"))
  end
  return results.n > 0
end

---@param message string
local function show_error(message)
  io.stdout:flush()
  io.stderr:write(terminal.paint("red", message, io.stderr), "\n")
end

---Reads and runs one entry.
---@param read fun(prompt: string): string?, boolean?
---@param current gpulua.Session
---@return boolean more
local function step(read, current)
  local source, cancelled = read("> ")
  local meant = source and commands.meant_by(source)
  local chain = current.chain
  -- A chain may have comments and empty lines in it.
  current.chain = source and not source:gsub("%-%-.*", ""):find("%S") and chain or nil
  if source and commands.is_method_call(source) then
    source = (chain or errors.usage("the line before gave no value to call a method of")) .. source
  elseif source and source:match("^%s*:[^:]") then
    return commands.run(current, source)
  elseif meant then
    errors.usage("a command starts with a colon, as in %s", meant)
  elseif source and source:match("^%s*help%s*$") and _G.help == gpu.help then
    source = "help()"
  elseif source then
    commands.follow_edits(current)
  end
  while source do
    local chunk, message, incomplete = compile(source)
    if chunk then
      local has_results, start = show_results(chunk()), chain_from(source)
      current.chain = (has_results or start ~= "_") and start or current.chain
      return true
    elseif not incomplete then
      show_error(message or "")
      return true
    end
    local line
    line, cancelled = read(">> ")
    if not line and not cancelled then
      show_error(message or "")
    end
    source = line and source .. "\n" .. line
  end
  return cancelled == true
end

---@param failure { error: any, traceback: string }
local function report(failure)
  -- The REPL's frames are noise, and so are gpulua's under one of its own errors, and a stack that
  -- is only the line just typed.
  local traceback = failure.traceback:match("^(.-)\n\tgpulua/repl/") or ""
  traceback = errors.is(failure.error) and traceback:gsub("\n\tgpulua/[^\n]*", "") or traceback
  local _, lua_frames = traceback:gsub("\n\t[^\n]-:%d+: ", "")
  local is_deep = lua_frames > 1 and status.of(failure.error) ~= status.interrupted
  show_error(status.describe(failure.error) .. (is_deep and traceback or ""))
end

---Runs until the end of input. `gpu`, `help` and `explain` are globals in it.
function repl.run()
  local current = session.new()
  _G.gpu, _G.help = _G.gpu or gpu, _G.help or gpu.help
  _G.explain = _G.explain
    or function(option)
      errors.check_type(option, "the option", "string")
      commands.explain(current, { option })
    end
  local read = line_reader(current)
  repeat
    local ok, result = status.attempt(step, read, current)
    host.catch_interrupt()
    if not ok then
      report(result)
    end
  until ok and not result
end

return repl
