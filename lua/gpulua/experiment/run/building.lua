-- Builds variants in parallel, each under the waivers that it is given or needs.

local codec = require "gpulua.experiment.codec"
local core = require "gpulua.core"
local errors = require "gpulua.errors"
local gpu = require "gpulua"
local maps = require "gpulua.maps"
local options = require "gpulua.experiment.plan.options"
local variant = require "gpulua.experiment.plan.variant"

local building = {}

---A row, and what the experiment knows of it besides.
---@class gpulua.lab.Entry
---@field row gpulua.Row
---@field variant gpulua.lab.Variant
---@field device gpulua.lab.DeviceKind
---@field builds? gpulua.Build[] if they succeeded in this process
---@field toolchain? string the compiler of those, which is nvcc or hipcc for host code
---@field keys? string names them by all that went into them
---@field identity? string equal for entries that run the same binaries on the same inputs
---@field is_strict_twin? boolean whether it has the identity of its own rank's strict row
---@field outputs? string a digest of what it computed

local statuses = { fp_policy = "refused", usage = "refused", crash = "crash", timeout = "timeout" }

---@param row gpulua.Row
---@param failure gpulua.Error
local function fail(row, failure)
  row.status = statuses[failure.kind] or "compile_error"
  row.kind, row.message = failure.kind, failure.message
  local has_no_waiver = row.waived and #row.waived == 0
  if failure.kind == "fp_policy" and failure.option and #row.options > 0 and has_no_waiver then
    row.message = "it needs waive = true, since " .. row.message
  end
end

---Sets the row's `options` and `waived`.
---@param study gpulua.lab.Study
---@param context gpulua.Context
---@param entry gpulua.lab.Entry
---@return table[] items for gpu.build_all
local function requests_of(study, context, entry)
  local settings, params, row = study.settings, entry.variant.params, entry.row
  local backend = context.device.backend
  row.options = options.join(backend, params.options)
  local waive = params.waive
  if waive == nil and entry.variant ~= settings.strict then
    waive = settings.waive
  end
  if waive == true then
    -- The build refuses a malformed list, and says why.
    local is_sound, rules = pcall(core.rules_relaxed_by, backend, row.options)
    waive = is_sound and rules
  end
  local reason = ("the row '%s' of an experiment"):format(row.name)
  local base = settings.policy or context.policy
  local policy = core.experiment_policy(base, waive or {}, reason, params[variant.REPRODUCIBLE])
  row.reproducible = policy.reproducible or nil
  row.waived = policy.waive
  return study.subject.requests(context, {
    options = options.join(backend, settings.options, row.options),
    defines = maps.merge(settings.defines, variant.defines(params)),
    policy = policy,
  }, params)
end

---@param builds gpulua.Build[]
---@return string
local function keys_of(builds)
  local keys = {}
  for index, build in ipairs(builds) do
    -- The key of a build that cannot be cached may not cover its inputs, but its binary does.
    keys[index] = build.cache == "off" and { build.key, build:binary() } or build.key
  end
  return codec.digest(keys)
end

---An entry gets its `builds`, or else its row gets the status of the failure.
---@param study gpulua.lab.Study
---@param context gpulua.Context
---@param entries gpulua.lab.Entry[]
function building.build(study, context, entries)
  local items, owners = {}, {}
  for _, entry in ipairs(entries) do
    local ok, requests = pcall(requests_of, study, context, entry)
    if not ok then
      local failure = requests --[[@as gpulua.Error]]
      if not errors.is(failure) or failure.kind ~= "fp_policy" then
        error(failure, 0)
      end
      fail(entry.row, failure)
    end
    for _, request in ipairs(ok and requests or {}) do
      items[#items + 1], owners[#owners + 1] = request, entry
    end
    entry.builds = ok and {} or nil
  end
  local builds, failures = gpu.build_all(items)
  for index, entry in ipairs(owners) do
    if entry.builds and failures[index] then
      fail(entry.row, failures[index])
      entry.builds, entry.row.conformant, entry.row.reproducible = nil, nil, nil
    elseif entry.builds then
      table.insert(entry.builds, builds[index])
      entry.toolchain = builds[index].device.toolchain
      entry.row.conformant = entry.row.conformant ~= false and builds[index].conformant
      local difference = entry.row.reproducible and builds[index].differences[1]
      if difference then
        entry.row.reproducible, entry.row.difference = false, difference.message
      end
    end
  end
  for _, entry in ipairs(entries) do
    entry.keys = entry.builds and keys_of(entry.builds)
  end
end

---Names the builds by the code that the device would run.
---@param builds gpulua.Build[]
---@return string
function building.code_digest(builds)
  local parts = {}
  for index, build in ipairs(builds) do
    local part = { build:binary() or build.key }
    -- NVIDIA's OpenCL binary is PTX, which these options steer again when it is loaded.
    for _, option in ipairs(build.options) do
      part[#part + 1] = option:find("^%-cl%-nv%-") and option or nil
    end
    parts[index] = part
  end
  return codec.digest(parts)
end

return building
