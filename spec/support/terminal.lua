-- Drives gpulua through a pseudo-terminal, which util-linux's `script` provides.

local assert = require "luassert"
local core = require "gpulua.core"
local support = require "spec.support"

local Terminal = {}
Terminal.__index = Terminal

local PATIENCE_SECONDS = 60

-- Waits for `fragment` in the output that no earlier call has matched, and gives that output up to
-- its end, without carriage returns or escape sequences.
function Terminal:expect(fragment)
  local deadline = core.clock() + PATIENCE_SECONDS
  while true do
    local text = support.read(self.output):gsub("\27%[[%d;?]*%a", ""):gsub("\r", ""):sub(self.from)
    local _, last = text:find(fragment, 1, true)
    if last then
      self.from = self.from + last
      return text:sub(1, last)
    end
    assert(
      core.clock() < deadline,
      ("the terminal never showed %q, but:\n%s"):format(fragment, text)
    )
    core.sleep(0.01)
  end
end

function Terminal:type(keys)
  assert(self.keyboard:write(keys):flush())
end

-- Types keys and Enter at the prompt, and gives what is printed between that line and the next
-- prompt.
function Terminal:enter(keys, prompt)
  self:type(keys .. "\r")
  local text = self:expect("\n" .. (prompt or "> "))
  return text:match("^[^\n]*\n(.*)\n") or ""
end

-- Ends the input, and gives the exit status.
function Terminal:close()
  if io.type(self.keyboard) == "file" then
    self.status = select(3, self.keyboard:close())
  end
  return self.status
end
Terminal.__close = Terminal.close

-- Starts gpulua with these arguments, and with the `env` and `cwd` of support.command.
return function(arguments, options)
  local directory = support.directory { output = "" }
  options = options or {}
  local env = { TERM = "xterm", SHELL = "/bin/sh", XDG_STATE_HOME = directory, NO_COLOR = false }
  for name, value in pairs(options.env or {}) do
    env[name] = value
  end
  local inner = "stty cols 200 rows 50; exec "
    .. support.quote { support.executable, table.unpack(arguments) }
  local words = { "timeout", "-s", "KILL", "200", "script", "-qefc", inner, "/dev/null" }
  local line = support.command(words, { env = env, cwd = options.cwd })
  local output = directory .. "/output"
  local keyboard = assert(io.popen(("exec %s >%s"):format(line, support.quote(output)), "w"))
  return setmetatable({ keyboard = keyboard, output = output, from = 1 }, Terminal)
end
