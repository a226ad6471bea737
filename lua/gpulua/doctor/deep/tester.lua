-- Builds and checks expressions on one device, many to a program.

local claims = require "gpulua.doctor.deep.claims"
local errors = require "gpulua.errors"
local execute = require "gpulua.doctor.deep.execute"
local gpu = require "gpulua"
local is_suspect = require "gpulua.doctor.deep.suspects"
local patterns = require "gpulua.doctor.deep.patterns"
local relaxing = require "gpulua.doctor.relaxing"
local source = require "gpulua.doctor.deep.source"
local tree = require "gpulua.doctor.deep.tree"

---A wrong result has `lane` and `actual`; wrong machine code has `instruction`.
---@class gpulua.DeepFault
---@field excused boolean whether the build does not claim a rule that was needed
---@field lane? integer
---@field actual? number
---@field instruction? string

---@class gpulua.DeepOutcome
---@field case gpulua.DeepCase
---@field excuse? string why its build does not promise all of its results
---@field fault? gpulua.DeepFault
---@field error? string why it could not be built
---@field machine_code? string if it was built alone

---@class gpulua.DeepTester
---@field context gpulua.Context
---@field plan gpulua.DeepPlan
---@field dialect gpulua.DeepDialect
---@field settings gpulua.BuildSettings
---@field shrinking? boolean its expressions are then alike, and must not share inputs
local Tester = {}
Tester.__index = Tester

---A compiler's time grows faster than a kernel's length, and each kernel has a fixed cost too.
---Machine code is read a kernel at a time.
local PER_KERNEL = { cpu = 128, gpu = 48, target = 1 }

---The most builds to spend on one program, in search of what cost it a claim or would not build.
local MOST_PARTS = 128
local EQUAL_PARTS = 6

---What most often costs a claim comes first.
local SUSPECTS = { "bf16", "f16", "select", "/", "sqrt", "fma", "convert", "loop", "f64" }

---@param job gpulua.DeepJob
---@return gpulua.DeepTester
function Tester.new(job)
  local context = gpu.context { device = job.device, cache = false }
  return setmetatable({
    context = context,
    plan = job.plan,
    dialect = job.dialect,
    settings = job.plan.control
        and { policy = relaxing.policy(), options = relaxing.defined_options }
      or {},
  }, Tester)
end

---@param cases gpulua.DeepCase[]
---@return gpulua.Build? build
---@return gpulua.DeepProgram|string program or why there is no build
function Tester:build(cases)
  local per_kernel = PER_KERNEL[self.context.device.type] or PER_KERNEL.gpu
  local written = source.program(self.dialect, cases, per_kernel, not self.shrinking)
  local program <close> = self.context:program { source = written.text, name = "deep" }
  ---@type boolean, any
  local ok, result = pcall(program.build, program, self.settings)
  if ok then
    return result, written
  elseif not errors.is(result) or result.kind == "interrupted" then
    error(result, 0)
  end
  return nil, (result.log or ""):match("[^\n]*error[^\n]*") or result.message
end

---Parts the expressions that have a suspect construct from those that lack it, or else makes equal
---parts.
---@param cases gpulua.DeepCase[] at least two
---@param is_rare boolean few are to blame, which equal parts find sooner
---@return gpulua.DeepCase[][]
local function split(cases, is_rare)
  for _, construct in ipairs(is_rare and {} or SUSPECTS) do
    local with, without = {}, {}
    for _, case in ipairs(cases) do
      table.insert(tree.census(case.root)[construct] and with or without, case)
    end
    if with[1] and without[1] then
      return { with, without }
    end
  end
  local parts, size = {}, math.ceil(#cases / (is_rare and EQUAL_PARTS or 2))
  for first = 1, #cases, size do
    parts[#parts + 1] = table.move(cases, first, math.min(first + size - 1, #cases), 1, {})
  end
  return parts
end

---One expression can fail a whole program, or cost it a claim. Such a program is split until the
---others are rid of it. That takes many builds, so those that are expected to cost a claim start in a
---program of their own, which is split only if it does not build. Clang's bf16 is kept apart from f16.
---@param cases gpulua.DeepCase[]
---@param needs_claims boolean
---@param use fun(part: gpulua.DeepCase[], build: gpulua.Build?, program: gpulua.DeepProgram|string)
function Tester:build_in_parts(cases, needs_claims, use)
  local plain, bf16, suspects, parts = {}, {}, {}, {}
  local clangs_bf16 = needs_claims and self.dialect.types.bf16 and not self.dialect.types.bf16.class
  for _, case in ipairs(cases) do
    local part = needs_claims and is_suspect(self.context.device, case) and suspects
      or clangs_bf16 and tree.census(case.root).bf16 and bf16
    table.insert(part or plain, case)
  end
  for _, part in ipairs { plain, bf16, suspects } do
    parts[#parts + 1] = part[1] and part
  end
  for _, part in ipairs(parts) do
    local build <close>, program = self:build(part)
    local spoilt = not build
      or (needs_claims and part ~= suspects and claims.any_lost(build.fp, self.dialect.usual))
    if spoilt and #part > 1 and #parts < MOST_PARTS then
      -- On the GPUs that have been tested, no common construct costs a claim.
      local device = self.context.device
      local smaller = split(part, build ~= nil and device.type == "gpu" and device.tested)
      table.move(smaller, 1, #smaller, #parts + 1, parts)
    else
      use(part, build, program)
    end
  end
end

---@param cases gpulua.DeepCase[]
---@return table<gpulua.DeepCase, gpulua.DeepOutcome>
function Tester:check(cases)
  local outcomes = {}
  local together, alone = cases, {}
  if self.plan.alone and #cases > 1 then
    together, alone = {}, cases
  end
  self:build_in_parts(together, true, function(part, build, program)
    if not build then
      for _, case in ipairs(part) do
        outcomes[case] = self.plan.control and { case = case, excuse = "no relaxed build" }
          or { case = case, error = program }
      end
      return
    end
    ---@cast program gpulua.DeepProgram
    local faults = self.context.device.type == "target" and patterns(build, program)
      or execute(self.context, build, program)
    local fp, listed, listing = build.fp, false, nil
    if #cases == 1 then
      listed, listing = pcall(build.disassemble, build)
    end
    local shares_loss = #part > 1 and claims.any_lost(fp, self.dialect.usual)
    for _, case in ipairs(part) do
      -- A difference may owe its excuse to a neighbour.
      if shares_loss and not self.plan.control and faults[case] and faults[case].excused then
        alone[#alone + 1] = case
      end
      outcomes[case] = {
        case = case,
        excuse = claims.excuse(fp, case.root),
        fault = faults[case],
        machine_code = listed and listing or nil,
      }
    end
  end)
  for _, case in ipairs(alone) do
    outcomes[case] = self:check({ case })[case]
  end
  return outcomes
end

---Whether an outcome is worth showing: it breaks a claim, or it differs in a control.
---@param outcome gpulua.DeepOutcome
---@return boolean
function Tester:is_failure(outcome)
  return outcome.fault ~= nil and (self.plan.control or not outcome.fault.excused)
end

return Tester
