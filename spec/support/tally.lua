-- The busted output handler of scripts/specs. It prints what went wrong, and then writes the counts
-- of passed, failed and skipped specs to the file that -Xoutput names.

local status = require "gpulua.status"

return function(options)
  local busted = require "busted"
  local handler = require "busted.outputHandlers.base"()
  local failed = 0

  local function fail(name, message)
    failed = failed + 1
    io.stdout:write("FAILED: ", name, "\n", status.describe(message), "\n\n"):flush()
  end

  -- Each is printed at once, so that it is not lost if a later spec hangs or crashes.
  local function on_failure(element, _, message)
    fail(handler.getFullName(element), message)
    return nil, true
  end
  busted.subscribe({ "failure" }, on_failure)
  busted.subscribe({ "error" }, on_failure)

  busted.subscribe({ "suite", "end" }, function()
    local skipped = 0
    for _, pending in ipairs(handler.pendings) do
      if pending.name:find("#gpu", 1, true) then
        skipped = skipped + 1
      else
        fail(pending.name, "only a spec tagged #gpu may be skipped")
      end
    end
    local counts <close> = assert(io.open(options.arguments[1], "w"))
    counts:write(handler.successesCount, " ", failed, " ", skipped, "\n")
    return nil, true
  end)

  return handler
end
