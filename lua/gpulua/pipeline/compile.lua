-- Builds a plan's programs, all at once.

local core = require "gpulua.core"
local gpu = require "gpulua"
local maps = require "gpulua.maps"
local place = require "gpulua.pipeline.place"
local work = require "gpulua.stock.work"

local compile = {}

---@param context gpulua.Context
---@param planned gpulua.PlanProgram
---@param changes gpulua.PlanChanges
---@return table
local function request(context, planned, changes)
  local backend = context.devices[1].backend
  local layers = { table.unpack(planned.options) }
  layers[#layers + 1] = changes.options
  layers = maps.convert(layers, core.split_options, backend)
  local defines = maps.merge(planned.defines, changes.defines)
  local program = planned.program or context:program(planned.definition)
  local options = maps.flatten(layers)
  if planned.is_stock then
    local names = maps.sorted_keys(defines)
    local line = (" " .. table.concat(options, " ")):gsub(" %-%-define%-macro", " -D")
    for name in line:gmatch(" %-D[ =]?([%w_]+)") do
      names[#names + 1] = name
    end
    program = work.without_collisions(program, names)
  end
  local policy = changes.policy or planned.policy
  return { program, options = options, defines = defines, policy = policy }
end

---The items for `gpu.build_all`, one for each of the plan's programs.
---@param context gpulua.Context
---@param plan gpulua.PipelinePlan
---@param changes? gpulua.PlanChanges
---@return table[]
function compile.requests(context, plan, changes)
  local requests = {}
  for index, planned in ipairs(plan.programs) do
    requests[index] = place.in_stage(planned.stage, request, context, planned, changes or {})
  end
  return requests
end

---@param context gpulua.Context
---@param plan gpulua.PipelinePlan
---@param changes? gpulua.PlanChanges
---@return gpulua.Build[]
function compile.builds(context, plan, changes)
  local builds, failures = gpu.build_all(compile.requests(context, plan, changes))
  for index, planned in ipairs(plan.programs) do
    if not builds[index] then
      error(place.mark(failures[index], "stage", planned.stage))
    end
  end
  return builds
end

return compile
