-- Makes a captured program again. What its options define and include goes into the program
-- itself, so that an experiment can vary it.

local core = require "gpulua.core"
local errors = require "gpulua.errors"
local lfs = require "lfs"
local maps = require "gpulua.maps"
local options = require "gpulua.experiment.plan.options"
local path = require "pl.path"
local record = require "gpulua.replay.record"

local program = {}

---@class gpulua.capture.Program
---@field program gpulua.Program
---@field options string[]
---@field overridden string[]
---@field build gpulua.Build

local spellings = {
  ["^%-D ?(.+)"] = "define",
  ["^%-%-define%-macro[= ](.+)"] = "define",
  ["^%-U ?(.+)"] = "undefine",
  ["^%-%-undefine%-macro[= ](.+)"] = "undefine",
  ["^%-I ?(.+)"] = "include",
  ["^%-%-include%-path[= ](.+)"] = "include",
  -- The device that replays it decides this.
  ["^%-arch[= ](.+)"] = "target",
  ["^%-%-gpu%-architecture[= ](.+)"] = "target",
  ["^%-%-offload%-arch[= ](.+)"] = "target",
}

---@param unit string[]
---@return string? meaning
---@return string value
local function meaning_of(unit)
  for pattern, meaning in pairs(spellings) do
    local value = table.concat(unit, " "):match(pattern)
    if value then
      return meaning, value
    end
  end
  return nil, ""
end

---@param backend string
---@param unit string[]
---@param policy gpulua.Policy
---@return boolean
local function is_forbidden(backend, unit, policy)
  local waived = " " .. table.concat(policy.waive, " ") .. " "
  for _, rule in ipairs(core.rules_relaxed_by(backend, unit)) do
    if not waived:find(" " .. rule .. " ", 1, true) then
      return true
    end
  end
  return false
end

---@param launch gpulua.capture.Record
---@param policy gpulua.Policy
---@param definition table gets `defines` and `include_dirs`
---@return string[] kept
---@return string[] overridden
local function sort_options(launch, policy, definition)
  local kept, overridden = {}, {}
  for _, unit in ipairs(options.units(launch.options)) do
    local meaning, value = meaning_of(unit)
    if meaning == "define" then
      definition.defines[value:match("^[^=]*")] = value:match("=(.*)") or "1"
    elseif meaning == "undefine" and definition.defines[value] then
      definition.defines[value] = nil
    elseif meaning == "include" then
      local directory = path.join(launch.directory, value)
      local dirs = definition.include_dirs
      dirs[#dirs + 1] = lfs.attributes(directory, "mode") == "directory" and directory or nil
    elseif meaning ~= "target" then
      table.insert(is_forbidden(launch.backend, unit, policy) and overridden or kept, unit)
    end
  end
  return maps.flatten(kept), maps.flatten(overridden)
end

---A header that a path outside every directory names must still be on disk, as it was.
---@param build gpulua.Build
---@param outside { name: string, text: string }[]
local function check_outside(build, outside)
  local was_read = {}
  for _, digest in pairs(core.included_files(build)) do
    was_read[digest] = true
  end
  for _, header in ipairs(outside) do
    if not was_read[header.text] then
      errors.raise(
        "unavailable",
        "it includes %s by its place on disk, and that has changed; the capture has it as data/%s",
        header.name,
        header.text
      )
    end
  end
end

---Raises `usage` for a damaged capture.
---@param launch gpulua.capture.Record
---@return table definition
---@return { name: string, text: string }[] outside the headers that no map can hold
function program.read(launch)
  local definition = { name = launch.kernel, source = record.data(launch, launch.source) }
  definition.defines, definition.headers, definition.include_dirs = {}, {}, {}
  local outside = {}
  for _, header in ipairs(launch.headers) do
    local name = path.normpath(header.name)
    if name:find("^/") or name:find("^%.%./") then
      outside[#outside + 1] = header
    else
      definition.headers[name] = record.data(launch, header.text)
    end
  end
  return definition, outside
end

---@param launch gpulua.capture.Record
---@param context gpulua.Context
---@param definition table
---@param outside { name: string, text: string }[]
---@return gpulua.capture.Program
function program.build(launch, context, definition, outside)
  local made = {}
  made.options, made.overridden = sort_options(launch, context.policy, definition)
  made.program = context:program(definition)
  options.of_program[made.program] = made.options
  local kernels = launch.kernel:find("<") and { launch.kernel } or nil
  made.build = made.program:build { options = made.options, kernels = kernels }
  check_outside(made.build, outside)
  return made
end

return program
