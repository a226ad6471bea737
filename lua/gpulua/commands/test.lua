-- gpulua test: busted, in this process and so on Lua 5.4.

local errors = require "gpulua.errors"
local host = require "gpulua.host"

local command = {}

---@param words string[] busted's own arguments
function command.run(words)
  if not package.searchpath("busted.runner", package.path) then
    errors.raise("unavailable", "gpulua test needs busted for Lua 5.4 (on Debian: lua-busted)")
  end
  -- busted would count an `interrupted` error as one failed spec, and go on to the next.
  host.release_interrupt()
  _G.arg = words
  require "busted.runner" { standalone = false }
end

return command
