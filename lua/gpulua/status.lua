-- How the executable ends: its exit statuses, and the report of an error that nothing caught.

local core = require "gpulua.core"
local errors = require "gpulua.errors"

local status = { success = 0, failure = 1, usage = 2, policy = 3, interrupted = 130 }

---The status of a run that this error ended.
---@param err any
---@return integer
function status.of(err)
  local kind = errors.is(err) and err.kind
  return kind == "fp_policy" and status.policy
    or kind == "interrupted" and status.interrupted
    or status.failure
end

---Any raised value as text.
---@param err any
---@return string
function status.describe(err)
  local metatable = debug.getmetatable(err)
  if type(err) == "table" and not (metatable and metatable.__tostring) then
    return require("gpulua.inspect").show(err)
  end
  return tostring(err)
end

---The stack of the code that raised, without the frames from `attempt` outwards.
---@return string
local function traceback()
  local text = debug.traceback("", 3)
  return text:match("^(.-)\n\t%[C%]: in function 'xpcall'\n\tgpulua/status") or text
end

---@param err any
---@return { error: any, traceback: string }
local function capture(err)
  return { error = err, traceback = traceback() }
end

---Calls `action`. Gives true and its results, or false and the error with its traceback.
---@param action function
---@param ... any
---@return boolean ok
---@return any ...
function status.attempt(action, ...)
  local results = table.pack(xpcall(action, capture, ...))
  -- Lua calls no handler for a memory error.
  if not results[1] and type(results[2]) ~= "table" then
    return false, { error = results[2], traceback = "" }
  end
  return table.unpack(results, 1, results.n)
end

---Writes a message to standard error, after any results that came before it.
---@param message string
function status.complain(message)
  pcall(io.stdout.flush, io.stdout)
  io.stderr:write("gpulua: ", core.printable(message), "\n")
end

return status
