-- What the REPL's commands explore: one kernel file, on one target, with some options.

local List = require "pl.List"
local backends = require "gpulua.backends"
local changes = require "gpulua.listing.changes"
local core = require "gpulua.core"
local gpu = require "gpulua"
local maps = require "gpulua.maps"
local status = require "gpulua.status"
local summary = require "gpulua.summary"
local terminal = require "gpulua.terminal"

local session = {}

---@class gpulua.Session
---@field file? string
---@field target? string
---@field options any a pl.List of options, each a list of its one or two words
---@field waived any a pl.List of rules
---@field reproducible? boolean in place of the default policy's
---@field build? gpulua.Build the latest, unless it failed
---@field chain? string Lua that names the last entry's value, for a method call to follow
---@field private context? gpulua.Context
---@field private source? string of the file, when it was last read
local Session = {}
Session.__index = Session

local DIFF_CONTEXT = 2
local DIFF_STYLES = { ["-"] = "red", ["+"] = "green", ["@"] = "bold" }

---@return gpulua.Session
function session.new()
  return setmetatable({ options = List(), waived = List() }, Session)
end

---@param label string
---@param value string
---@param opening? string painted words that go before the value
local function show_line(label, value, opening)
  local rest = terminal.paint(nil, (value:gsub("\n", "\n         ")))
  print(terminal.paint("bold", ("%-9s"):format(label)) .. (opening or "") .. rest)
end

---@return string? id
function Session:device_id()
  return self.target or backends.device_for(self.file or "")
end

---The back end that options are meant for, if that is settled. This loads no driver.
---@return string?
function Session:backend()
  return (self:device_id() or ""):match("^%a+")
end

---@param more string[] rules to waive besides the user's
---@return gpulua.Policy
function Session:policy(more)
  return core.experiment_policy(
    nil,
    self.waived .. more,
    "exploring in the REPL",
    self.reproducible
  )
end

---Prints what the policy says of the options, and gives the rules that they would need waived.
---@private
---@param backend string
---@return string[]
function Session:show_verdict(backend)
  local verdict, needed = self:policy({}):check(backend, maps.flatten(self.options)), List()
  for _, violation in ipairs(verdict.violations) do
    if #violation.rules == 0 or not violation.option then
      error(violation)
    end
    needed:extend(violation.rules)
    local line = ("%s breaks %s"):format(violation.option, table.concat(violation.rules, ", "))
    show_line("verdict", ": " .. line, terminal.paint("red", "refused"))
  end
  for _, warning in ipairs(verdict.warnings) do
    show_line("verdict", ": " .. warning, terminal.paint("yellow", "overridden"))
  end
  if verdict.ok and #verdict.warnings == 0 then
    show_line("verdict", "", terminal.paint("green", "accepted"))
  end
  return needed
end

---Whether an option says what the source is, rather than how to compile it.
---@param option string[]
---@return boolean
local function shapes_source(option)
  local name = option[1]:match("^%-*(.*)")
  return (name:find("^[DUI]") or name:find("^i[nsq]") or name:find("^[%w-]*std=")) ~= nil
end

---@param program gpulua.Program
---@param settings gpulua.BuildSettings
---@return gpulua.Build[] builds the one, or none if it fails
local function try_build(program, settings)
  return (gpu.build_all { maps.merge(settings, { program }) })
end

---The strict build has the options that shape the source, since it may need them. If its code is
---the same, they are what is left to show, and so it does without them, from the newest back.
---@private
---@param program gpulua.Program
---@param policy gpulua.Policy that of the latest build
---@return gpulua.DiffLine[]
---@return string baseline
function Session:diff_against_strict(program, policy)
  local kept, dropped = self.options:filter(shapes_source), List()
  local function with_lines(builds)
    local is_latest = builds[1] == self.build
    local line_option = changes.LINE_OPTIONS[self.build.device.backend]
    local options = maps.flatten((is_latest and self.options or kept) .. { { line_option } })
    return try_build(program, { options = options, policy = is_latest and policy or nil })
  end
  local strict = program:build { options = maps.flatten(kept) }
  local lines = changes.between({ strict }, { self.build }, with_lines)
  while math.max(changes.count(lines)) == 0 and #kept > 0 do
    dropped:put(table.concat(kept:pop(), " "))
    local builds = try_build(program, { options = maps.flatten(kept) })
    if not builds[1] then
      return lines, "strict, which does not build without " .. dropped:concat(" ")
    end
    lines = changes.between(builds, { self.build }, with_lines)
  end
  return lines, #dropped > 0 and "strict without " .. dropped:concat(" ") or "strict"
end

---@param lines gpulua.DiffLine[]
---@param baseline string
---@param limit number the most lines to print
local function show_diff(lines, baseline, limit)
  local added, removed = changes.count(lines)
  local hunks, shown = changes.hunks(lines, DIFF_CONTEXT), 0
  local change = ("against %s, lines removed: %d, added: %d"):format(baseline, removed, added)
  show_line("code", #hunks == 0 and "the same as " .. baseline or change)
  for index, hunk in ipairs(hunks) do
    io.write(index > 1 and shown < limit and "  ...\n" or "")
    for _, line in ipairs(hunk) do
      if shown >= limit then
        return print("  ... (:diff shows the rest)")
      end
      shown = shown + 1
      print(terminal.paint(DIFF_STYLES[line.op], line.op .. line.text))
    end
  end
end

---Reads and builds the file, and leaves the objects in the globals `ctx`, `program` and `build`.
---@private
---@param waive string[]
---@return gpulua.Program
function Session:rebuild(waive)
  local program = self.context:program { file = self.file }
  self.source = program.source
  _G.ctx, _G.program = self.context, program
  self.build = program:build { options = maps.flatten(self.options), policy = self:policy(waive) }
  _G.build = self.build
  return program
end

---Prints the verdict, the effective options, the cache's answer and the change in machine code. A
---refused option is built with its rules waived, to show what it would do.
---@param diff_lines number
function Session:show(diff_lines)
  if self.file then
    self.build, _G.build = nil, nil
  end
  self.context = backends.context(self:device_id())
  local device = self.context.devices[1]
  show_line("target", ("%s (%s)"):format(device.id, device.toolchain))
  local waive = self:show_verdict(device.backend)
  if not self.file then
    return show_line("build", "none until you :load a kernel file")
  end
  local program = self:rebuild(waive)
  show_line("build", self.file .. ", " .. summary.verdict(self.build))
  show_line("options", table.concat(self.build.options, " "))
  show_line("cache", summary.cache(self.build))
  if self.build.log:find("%S") then
    show_line("log", self.build.log:match("^(.*%S)"))
  end
  if #self.options + #self.waived > 0 or self.reproducible then
    local ok, result, baseline = pcall(self.diff_against_strict, self, program, self:policy(waive))
    if ok then
      show_diff(result, baseline, diff_lines)
    elseif status.of(result) == status.interrupted then
      error(result)
    else
      show_line("code", "no diff: " .. status.describe(result))
    end
  end
end

---Whether the file's text has changed since it was last read. Each edit counts once.
---@return boolean
function Session:was_edited()
  local before = self.source
  local ok, program = pcall(function()
    return before and self.context:program { file = self.file }
  end)
  self.source = ok and program and program.source or before
  return self.source ~= before
end

return session
