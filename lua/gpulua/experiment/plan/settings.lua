-- Checks what gpu.experiment was given, before anything is built, and fills in the defaults.

local Space = require "gpulua.experiment.plan.space"
local codec = require "gpulua.experiment.codec"
local errors = require "gpulua.errors"
local maps = require "gpulua.maps"
local options = require "gpulua.experiment.plan.options"
local tolerance = require "gpulua.tolerance"
local variant = require "gpulua.experiment.plan.variant"

---@class gpulua.lab.Settings: gpulua.ExperimentSettings
---@field strict gpulua.lab.Variant
---@field named? gpulua.lab.Variant[]
---@field configurations? gpulua.lab.Space
---@field allowance? gpulua.Allowance
---@field reference_is_build boolean
---@field is_check? boolean a check needs no outputs to be named, and takes its inputs from the host

---The types of each key. Those with none are checked where they are used.
local types = {
  name = { "string" },
  program = { "program" },
  kernel = { "string" },
  launch = { "table", "function" },
  args = { "table", "function" },
  pipeline = {},
  inputs = { "table" },
  outputs = { "table" },
  options = { "table", "string" },
  defines = { "table" },
  policy = { "policy", "table" },
  targets = { "table" },
  variants = { "table" },
  space = { "table" },
  constraint = { "function" },
  baseline = { "table" },
  budget = {},
  search = { "string" },
  seed = {},
  bisect = { "table", "string" },
  waive = { "boolean", "table", "string" },
  reference = { "array", "buffer", "table", "function", "string" },
  compare = { "function" },
  nan = { "string" },
  tolerance = { "table" },
  warmup = {},
  repeats = {},
  timeout = { "number" },
  store = { "string", "boolean" },
  resume = { "boolean" },
  distribute = { "boolean" },
  patience = { "number" },
  check = { "boolean", "table" },
}

local least = { budget = 1, seed = math.mininteger, warmup = 1, repeats = 1 }
local choices = { search = { "local", "random" }, nan = { "equal", "bits" } }

local needs = {
  kernel = "program",
  launch = "program",
  args = "program",
  program = "args",
  inputs = "pipeline",
  outputs = "pipeline",
  constraint = "space",
  baseline = "space",
  budget = "space",
  search = "budget",
  seed = "budget",
}

local conflicts = {
  { "program", "pipeline" },
  { "variants", "space" },
  { "bisect", "variants" },
  { "bisect", "space" },
  { "bisect", "reference" },
  { "bisect", "targets" },
  { "compare", "nan" },
}

local DEFAULT_TIMEOUT = 60
-- Time for another rank to build a batch, beyond the two attempts at a variant that hangs.
local BUILD_PATIENCE = 120

---@param key string
---@param value any
---@return any value
local function check_value(key, value)
  if #types[key] > 0 then
    errors.check_type(value, key, table.unpack(types[key]))
  end
  local choice = choices[key]
  value = choice and value:lower() or value
  if choice and value ~= choice[1] and value ~= choice[2] then
    errors.usage('%s must be "%s" or "%s", not "%s"', key, choice[1], choice[2], value)
  elseif types[key][1] == "number" and (value <= 0 or value ~= value) then
    errors.usage("%s must be a number of seconds above 0", key)
  end
  return least[key] and errors.check_integer(value, key, least[key]) or value
end

---@param settings table
---@param caller string
local function check_combination(settings, caller)
  if not settings.program and not settings.pipeline then
    errors.usage("%s needs a `program` or a `pipeline`", caller)
  end
  for _, key in ipairs(codec.sorted_keys(needs)) do
    if settings[key] and not settings[needs[key]] then
      errors.usage("%s: `%s` needs `%s`", caller, key, needs[key])
    end
  end
  for _, pair in ipairs(conflicts) do
    if settings[pair[1]] and settings[pair[2]] then
      errors.usage("%s takes `%s` or `%s`, not both", caller, pair[1], pair[2])
    end
  end
  if settings.targets and #settings.targets == 0 then
    errors.usage('targets must be a list of contexts or ids, such as { "opencl", "cuda:0" }')
  end
end

---@param list table[]
---@return gpulua.lab.Variant[]
local function named_variants(list)
  local keys =
    { "name", "defines", "reproducible", table.unpack(codec.sorted_keys(variant.special)) }
  local variants, names = {}, { strict = true }
  for index = 1, #codec.sorted_keys(list) do
    local what, given = ("variants[%d]"):format(index), list[index]
    errors.check_keys(given, what, keys)
    errors.check_type(given.name, what .. ".name", "string", "nil")
    errors.check_type(given.defines, what .. ".defines", "table", "nil")
    local params = maps.merge(given.defines)
    for key in pairs(variant.special) do
      if params[key] ~= nil then
        errors.usage("%s: a define may not be named '%s'", what, key)
      end
      params[key] = given[key]
    end
    errors.check_type(given.reproducible, what .. ".reproducible", "boolean", "nil")
    params[variant.REPRODUCIBLE] = given.reproducible
    local name = given.name or variant.label(params)
    if names[name] then
      errors.usage("%s: another row is already named '%s'", what, name)
    end
    variants[index], names[name] = { name = name, params = params }, true
  end
  return variants
end

---@param given gpulua.ExperimentSettings
---@param caller string
---@param own_keys? string[] those that the caller has taken out, for the advice about a misspelt one
---@return gpulua.lab.Settings
return function(given, caller, own_keys)
  errors.check_keys(given, caller, maps.flatten { codec.sorted_keys(types), own_keys })
  local settings = { warmup = 1, seed = 1, timeout = DEFAULT_TIMEOUT }
  for key, value in next, given do
    settings[key] = check_value(key, value)
  end
  check_combination(given, caller)
  tolerance.check(settings.tolerance or {})
  settings.allowance = tolerance.allowance(settings.tolerance)
  settings.options = settings.options or options.of_program[settings.program]
  settings.patience = settings.patience or BUILD_PATIENCE + 2 * settings.timeout
  settings.reference_is_build = settings.reference == nil or type(settings.reference) == "string"
  settings.named = settings.variants and named_variants(settings.variants)

  local params = {}
  if settings.space then
    settings.configurations = Space.new(settings.space, function(candidate)
      return not settings.constraint or settings.constraint(maps.merge(settings.defines, candidate))
    end)
    params = settings.baseline and settings.configurations:params(0)
      or settings.configurations:first()
    params.options, params.waive = nil, nil
    if settings.baseline then
      errors.check_keys(settings.baseline, "baseline", codec.sorted_keys(params))
    end
    params[variant.REPRODUCIBLE] = nil
  end
  settings.strict = { name = "strict", params = maps.merge(params, settings.baseline) }
  return settings
end
