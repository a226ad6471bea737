-- gpulua test: busted, in this process and so on Lua 5.4.

local errors = require "gpulua.errors"
local host = require "gpulua.host"

local command = {}

---busted words its help as an error, and would exit with 1.
local function show_help()
  local cli = require "busted.modules.cli" { standalone = false, output = "utfTerminal" }
  cli:set_name("gpulua test")
  local _, message = cli:parse { "--help" }
  print(message:match("(Usage:.-)%s*; re%-run with") or message)
end

---@param words string[] busted's own arguments
function command.run(words)
  if not package.searchpath("busted.runner", package.path) then
    errors.raise("unavailable", "gpulua test needs busted for Lua 5.4 (on Debian: lua-busted)")
  end
  local list = require("pl.List")(words)
  if list:contains("--help") or list:contains("-h") then
    return show_help()
  end
  -- busted would count an `interrupted` error as one failed spec, and go on to the next.
  host.release_interrupt()
  _G.arg = words
  require "busted.runner" { standalone = false }
end

return command
