-- What `gpulua build` found, each thing on a line of a file of the repository.

local lfs = require "lfs"
local path = require "pl.path"

local findings = {}

---@class gpulua.PlacedFinding
---@field level "error"|"warning"
---@field rule string a rule's name, or else a word such as "compile" or "unverified"
---@field message string
---@field file string from the top of the repository, or absolute if it is outside
---@field line integer

---@param file string absolute
---@param matches fun(directory: string): any
---@return string? directory the nearest one above the file that matches
local function find_above(file, matches)
  local directory = file
  repeat
    directory = directory:match("^(.*)/")
  until not directory or matches(directory .. "/")
  return directory
end

---The directories are compared by inode, since a build system may name them through a link.
---@return fun(file: string): string
local function namer_from_repository()
  local here = lfs.currentdir()
  local root = find_above(here .. "/", function(directory)
    return path.exists(directory .. ".git")
  end)
  local top = lfs.attributes((root or here) .. "/")
  return function(file)
    local absolute = path.abspath(file, here)
    local directory = find_above(absolute, function(candidate)
      local found = lfs.attributes(candidate)
      return found and found.ino == top.ino and found.dev == top.dev
    end)
    return directory and absolute:sub(#directory + 2) or absolute
  end
end

---A warning is only text, which may start with its place.
---@param message string
---@return { message: string, file: string?, line: integer? }
local function read_warning(message)
  local file, line = message:match("^([^\n]-):(%d+): ")
  return { message = message, file = file, line = math.tointeger(tonumber(line or "")) }
end

---@param build gpulua.Build
---@param add fun(rule: string, problem: table)
local function add_warnings(build, add)
  for _, template in ipairs(build.uninstantiated) do
    add("unverified", template)
  end
  local unexplained = {}
  for rule, state in pairs(build.fp) do
    unexplained[rule] = state == "unverified" or nil
  end
  for _, message in ipairs(build.warnings) do
    for word in message:gmatch("[%w_]+") do
      unexplained[word] = nil
    end
    add(message:find("unverified") and "unverified" or "warning", read_warning(message))
  end
  local rules = require("pl.tablex").keys(unexplained)
  table.sort(rules)
  if #rules > 0 then
    add("unverified", { message = "these rules are unverified: " .. table.concat(rules, ", ") })
  end
end

---What has no line in the repository, such as an option or a vendor's header, goes on the first
---line of the file that was built. A header that several files include is reported once.
---@param outcomes gpulua.BuildOutcome[]
---@return gpulua.PlacedFinding[]
function findings.of(outcomes)
  local list, seen, name_of = {}, {}, namer_from_repository()
  for _, outcome in ipairs(outcomes) do
    local built = name_of(outcome.file)
    local function add(rule, problem)
      local file = problem.file and path.isfile(problem.file) and name_of(problem.file)
      local line, message = problem.line or 1, problem.message
      local place = ("%s:%d: "):format(problem.file, line)
      if not file or (path.isabs(file) and not path.isabs(built)) then
        file, line = built, 1
      elseif message:sub(1, #place) == place then
        message = message:sub(#place + 1)
      end
      local level = outcome.build and "warning" or "error"
      local key = table.concat({ level, file, line, message }, "\0")
      if not seen[key] then
        seen[key] = true
        list[#list + 1] =
          { level = level, rule = rule, message = message, file = file, line = math.max(line, 1) }
      end
    end
    if outcome.build then
      add_warnings(outcome.build, add)
    else
      for _, problem in ipairs { outcome.error, table.unpack(outcome.error.others or {}) } do
        add(problem.rule or problem.kind, problem)
      end
    end
  end
  return list
end

return findings
