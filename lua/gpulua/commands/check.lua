-- gpulua check: runs a script, and checks each of its launches.

local errors = require "gpulua.errors"
local status = require "gpulua.status"

local command = {}

local DEFAULT_TIMEOUT = 60
local takes_value = {
  ["--kinds"] = true,
  ["--threshold"] = true,
  ["--timeout"] = true,
  ["--report"] = true,
  ["--policy"] = true,
}

---What follows the script's name is the script's.
---@param words string[]
---@return string[] own
---@return string[] script and its arguments
function command.divide(words)
  return require("gpulua.commands").divide(words, takes_value)
end

---@param words string[]
---@return boolean
function command.fits(words)
  local _, script = command.divide(words)
  return script[1] ~= nil and script[1]:find("%.lua$") ~= nil
end

---@param parser any
function command.define(parser)
  parser:usage("Usage: gpulua check [OPTION...] SCRIPT [ARG...]")
  parser:option("--kinds", "Look only for these, such as nan,race."):argname("<list>")
  parser
    :option("--threshold", "The error in ULP from which a cancellation counts.")
    :convert(tonumber)
  parser:option("--timeout", "The seconds that a launch's check may take."):convert(tonumber)
  parser:option("--report", "Also write the findings to a .json or .html file."):argname("<file>")
end

---The checks of all launches as one, where a kind has run only if it has for each of them.
---@class gpulua.check.Total: gpulua.check.Report
---@field checks integer
---@field rows table<string, gpulua.CheckFinding>

---Prints each new finding at once, since the launch that follows may end the process.
---@param total gpulua.check.Total
---@param report gpulua.check.Report
local function add(total, report)
  total.checks, total.complete = total.checks + 1, total.complete and report.complete
  for _, finding in ipairs(report.findings) do
    local key = ("%s %s"):format(require("gpulua.check.rows").key(finding), finding.text)
    if total.rows[key] then
      total.rows[key].count = total.rows[key].count + finding.count
    else
      total.rows[key], total.findings[#total.findings + 1] = finding, finding
      io.stdout:flush()
      io.stderr:write(require("gpulua.check.text").finding(finding, io.stderr), "\n")
    end
  end
  for kind, reason in pairs(report.skipped) do
    total.skipped[kind] = total.skipped[kind] or ("in %s, %s"):format(report.name, reason)
    total.ran[kind] = nil
  end
  for kind, tool in pairs(report.ran) do
    total.ran[kind] = not total.skipped[kind] and tool or nil
  end
  for _, note in ipairs(report.notes) do
    if not require("pl.tablex").find(total.notes, note) then
      table.insert(total.notes, note)
    end
  end
end

---@param args table
---@return integer status
function command.run(args)
  local script = args.rest[1]
  if not script then
    errors.usage("gpulua check needs a script")
  end
  local wishes = { threshold = args.threshold }
  wishes.kinds = args.kinds and require("pl.utils").split(args.kinds, ",+")
  require("gpulua.check.scope").read(wishes, nil, DEFAULT_TIMEOUT)
  if args.timeout and args.timeout <= 0 then
    errors.usage("--timeout must be a number of seconds above 0")
  end
  local save = args.report and require("gpulua.check.result").saver(args.report)
  ---@type gpulua.check.Total
  local total = {
    name = script,
    findings = {},
    ran = {},
    skipped = {},
    notes = {},
    complete = true,
    checks = 0,
    rows = {},
  }

  ---@param code integer the script's
  ---@return integer
  local function conclude(code)
    total.complete = total.complete and total.checks > 0
    table.insert(total.notes, ("launches, pipelines and experiments seen: %d"):format(total.checks))
    status.complain(require("gpulua.check.text").summary(total))
    if save then
      save(total)
    end
    local is_clean = total.complete and #total.findings == 0
    return (code ~= status.success or is_clean) and code or status.failure
  end

  local exit = os.exit
  rawset(os, "exit", function(code, ...)
    exit(conclude(code == false and status.failure or math.tointeger(code) or status.success), ...)
  end)
  require("gpulua.check.watch").begin {
    wishes = wishes,
    timeout = args.timeout or DEFAULT_TIMEOUT,
    on_report = function(report)
      add(total, report)
    end,
  }
  _G.arg = table.move(args.rest, 1, #args.rest, 0, {})
  return conclude(require("gpulua.cli").run_script(script))
end

return command
