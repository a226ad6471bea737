-- gpulua run

local core = require "gpulua.core"
local errors = require "gpulua.errors"
local status = require "gpulua.status"

local command = {}

local REPORT_VERSION = 1
local NO_SUCH_FILE = 2
-- A shell's statuses.
local NOT_RUNNABLE, NOT_FOUND = 126, 127

---Divides the words into the command's own and the application's.
---@param words string[]
---@return string[] own
---@return string[] rest
function command.divide(words)
  for at, word in ipairs(words) do
    if word == "--" then
      return table.move(words, 1, at - 1, 1, {}), table.move(words, at + 1, #words, 1, {})
    end
  end
  return words, {}
end

---Whether the words are options, `--` and a command, and so not meant for a script called run.
---@param words string[]
---@return boolean
function command.fits(words)
  local own, rest = command.divide(words)
  local parser = require("argparse")():add_help(false)
  command.define(parser)
  parser:option("--policy")
  return #rest > 0 and (parser:pparse(own))
end

---@param parser any
function command.define(parser)
  parser:usage("Usage: gpulua run [OPTION...] -- COMMAND [ARG...]")
  require("gpulua.commands.build").define_policy(parser)
  parser:option("--report", "Write each program's verdict here, as JSON."):argname("<file>")
  require("gpulua.replay.command").define(parser)
end

---@param path string
---@param text string
local function save_report(path, text)
  local ok, message = core.save(path, text)
  if not ok then
    errors.usage("cannot write the report %s", message)
  end
end

---@param args table
---@return integer code the application's, or minus the signal that ended it
---@return gpulua.RunProgram[]? programs none if it could not start
---@return string[]? notes
local function watch(args)
  local host = require "gpulua.host"
  local made, message = host.make_private_directory()
  local scratch = made or errors.usage("cannot make a directory in %s", message) --[[@as string]]
  local _ <close> = setmetatable({}, {
    __close = function()
      host.remove_tree(scratch)
    end,
  })
  local journal = require("gpulua.run.environment").prepare(args, scratch)
  local capture = require "gpulua.replay.command"
  local run = capture.begin(args)
  local code, failure, number = host.run_application(args.rest)
  if not code then
    status.complain("cannot run " .. failure)
    return number == NO_SUCH_FILE and NOT_FOUND or NOT_RUNNABLE
  end
  local programs, notes = require("gpulua.run.journal").read(journal)
  local lines = run and capture.summary(run) or {}
  return code, programs, table.move(lines, 1, #lines, #notes + 1, notes)
end

---@param args table
---@return integer status
function command.run(args)
  if #args.rest == 0 then
    errors.usage("gpulua run needs -- and then a command, as in gpulua run -- python3 app.py")
  end
  -- A bad path shows before a long run, and an old report does not outlast a run that is killed.
  local mode = args.report and require("lfs").symlinkattributes(args.report, "mode")
  if args.report and (not mode or mode == "file" or mode == "directory") then
    save_report(args.report, "")
  end
  local code, programs, notes = watch(args)
  if not programs or not notes then
    return code
  end
  local summary = require "gpulua.run.summary"
  local totals = summary.totals(programs)
  status.complain(summary.text(programs, notes))
  if args.report then
    local report = {
      version = REPORT_VERSION,
      command = args.rest,
      status = code >= 0 and code or nil,
      signal = code < 0 and -code or nil,
      totals = totals,
      programs = programs,
      notes = notes,
    }
    save_report(args.report, require("gpulua.json").encode(report, { indent = true }) .. "\n")
  end
  if totals.refused > 0 then
    return status.policy
  elseif code < 0 then
    require("gpulua.host").die_of(-code)
  end
  return code
end

return command
