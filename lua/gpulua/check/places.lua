-- Finds the user's files and lines behind a compiler's names for them.

local core = require "gpulua.core"
local operator = require "gpulua.builder.operator"
local path = require "pl.path"

local places = {}

---@class gpulua.check.File
---@field label string
---@field text? string
---@field path? string where the text is, if it has not been read

---@param build gpulua.Build
---@param label string
---@return string?
local function text_of_part(build, label)
  for index = 0, math.maxinteger do
    local own, text = core.source_file(build, ".gpulua/0/gpulua-source-" .. index)
    if own == label or not text then
      return text
    end
  end
end

---Gives nil for the toolchain's code and gpulua's. A source that uses `__FILE__` or `#line` goes by
---other names than ".gpulua/N/...", which the compiler may have put after its own directory.
---@param build gpulua.Build
---@param name string
---@return gpulua.check.File?
function places.file(build, name)
  local served = name:match(".*(%.gpulua/.*)")
  if served then
    local label, text, file = core.source_file(build, served)
    return label and { label = label, text = text, path = file }
  end
  name = name:gsub("^.*/gpulua%-%w%w%w%w%w%w/%w%w%w%w/", "", 1)
  local text = text_of_part(build, name)
  local is_outside = not text and path.isabs(name) and path.isfile(name)
  if name ~= "gpulua-main" and (not is_outside or core.included_files(build)[name]) then
    return { label = name, text = text, path = name }
  end
end

---@param file gpulua.check.File
---@param number integer
---@return string?
local function line_of(file, number)
  local text = file.text
    or file.path and path.isfile(file.path) and require("pl.utils").readfile(file.path, true)
    or ""
  for line in (text:gsub("^\xEF\xBB\xBF", ""):gsub("\r\n?", "\n") .. "\n"):gmatch("(.-)\n") do
    number = number - 1
    if number == 0 then
      return line:match("^%s*(.*%S)")
    end
  end
end

---Turns a finding's `file` into the user's name for it, and adds `text` and `operator`.
---@param finding table
---@param build gpulua.Build
function places.resolve(finding, build)
  local file = places.file(build, finding.file) or { label = finding.file }
  finding.file, finding.text = file.label, line_of(file, finding.line)
  local name = file.label:match("^operator ([%w_]+)$")
  local expression = name and operator.expression_in(file.text or "")
  if expression then
    finding.operator = name:gsub("^gpulua_", "")
    finding.text = line_of({ label = name, text = expression }, finding.line) or ""
  end
end

---@param digests table<string, string> as `core.included_files` gave them
---@return boolean
function places.are_unchanged(digests)
  for name, digest in pairs(digests) do
    local file <close> = io.open(name, "rb")
    if (file and core.digest(file:read("a") or "") or "") ~= digest then
      return false
    end
  end
  return true
end

---Calls `visit` for each launch of a pipeline.
---@param stages gpulua.PlanStage[]
---@param visit fun(stage: string, step: gpulua.PlanStep)
function places.each_launch(stages, visit)
  for _, stage in ipairs(stages) do
    places.each_launch(stage.stages or {}, visit)
    for _, step in ipairs(stage.steps or {}) do
      if step.kernel then
        visit(stage.name, step)
      end
    end
  end
end

return places
