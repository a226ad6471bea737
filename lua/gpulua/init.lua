-- The public module: the C core, and the parts that are written in Lua. Those load when first used,
-- which keeps start-up short.

local core = require "gpulua.core"

---Where each field of `gpulua` that the core lacks comes from: a module, and perhaps its field.
---@type table<string, [string, string?]>
local fields = {
  op = { "gpulua.builder.op" },
  merge_sums = { "gpulua.stock.partial", "merge" },
  compare = { "gpulua.tolerance", "compare" },
  record = { "gpulua.record", "new" },

  experiment = { "gpulua.experiment", "run" },
  out = { "gpulua.experiment.plan.arguments", "out" },
  every = { "gpulua.experiment.plan.arguments", "every" },
  tuned = { "gpulua.tuning", "tuned" },
  check = { "gpulua.check", "run" },
  replay = { "gpulua.replay", "read" },

  doctor = { "gpulua.doctor", "run" },

  help = { "gpulua.help", "show" },
}

---The same for methods, by class.
---@type table<string, table<string, [string, string]>>
local methods = {
  context = {
    builder = { "gpulua.builder", "new" },
    pipeline = { "gpulua.pipeline", "new" },
    map = { "gpulua.stock", "map" },
    reduce = { "gpulua.stock", "reduce" },
    scan = { "gpulua.stock", "scan" },
    sum = { "gpulua.stock", "sum" },
    dot = { "gpulua.stock", "dot" },
    accumulators = { "gpulua.stock.accumulators", "new" },
  },
}

---@param origin [string, string?]
---@return any
local function fetch(origin)
  local module = require(origin[1])
  return origin[2] and module[origin[2]] or module
end

for class, origins in pairs(methods) do
  local class_methods = core.classes[class].methods
  for name, origin in pairs(origins) do
    class_methods[name] = function(...)
      class_methods[name] = fetch(origin)
      return class_methods[name](...)
    end
  end
end

local gpu = core.public

return setmetatable(gpu, {
  __index = function(_, name)
    if fields[name] then
      gpu[name] = fetch(fields[name])
      return gpu[name]
    end
  end,
  __pairs = function()
    for name in pairs(fields) do
      local _ = gpu[name]
    end
    return next, gpu
  end,
})
