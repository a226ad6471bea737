-- What the child processes of a deep check do. Tasks and their results are plain data.

local finding_of = require "gpulua.doctor.deep.finding"
local generate = require "gpulua.doctor.deep.generate"
local shrink = require "gpulua.doctor.deep.shrink"
local tree = require "gpulua.doctor.deep.tree"

---@class gpulua.DeepFailure
---@field number integer of the expression
---@field symptom string the same for failures that may have one cause
---@field fault gpulua.DeepFault

local tasks = { survey = require "gpulua.doctor.deep.survey" }

---@param case gpulua.DeepCase
---@param fault gpulua.DeepFault
---@return string
local function symptom(case, fault)
  local has, actual = tree.census(case.root), fault.actual
  local expected = fault.lane and case.root.values[fault.lane]
  return table.concat {
    fault.instruction
      or (actual ~= actual or expected ~= expected) and "NaN"
      or (actual == expected or actual == -expected) and "sign"
      or "value",
    has.select and " select" or "",
    has.bf16 and " bf16" or has.f16 and " f16" or "",
  }
end

---Checks a range of expressions.
---@param tester gpulua.DeepTester
---@param task { first: integer, last: integer }
---@return table tally the counts, `excuses` and `error` of a `gpulua.DeepCheck`, and `failures`
function tasks.test(tester, task)
  local make, cases = generate(tester.plan.seed, tester.dialect), {}
  for number = task.first, task.last do
    cases[#cases + 1] = make(number)
  end
  local outcomes, tally = tester:check(cases), { excuses = {}, failures = {} }
  local function count(counts, name)
    counts[name] = (counts[name] or 0) + 1
  end
  for _, case in ipairs(cases) do
    local outcome = outcomes[case]
    local fault = outcome.fault
    count(tally, outcome.error and "unchecked" or outcome.excuse and "excused" or "claimed")
    tally.error = tally.error or outcome.error
    if outcome.excuse then
      count(tally.excuses, outcome.excuse)
    end
    if fault then
      count(tally, fault.excused and "differences" or "wrong")
      if tester:is_failure(outcome) and tester.plan.shrink > 0 then
        local failure = { number = case.number, symptom = symptom(case, fault), fault = fault }
        table.insert(tally.failures, failure)
      end
    end
  end
  return tally
end

---Shrinks failures, and then builds each distinct result in a program of its own.
---@param tester gpulua.DeepTester
---@param failures gpulua.DeepFailure[]
---@return gpulua.DeepFinding[]
function tasks.explain(tester, failures)
  local make, outcomes, findings = generate(tester.plan.seed, tester.dialect), {}, {}
  for index, failure in ipairs(failures) do
    outcomes[index] = { case = make(failure.number), fault = failure.fault }
  end
  local alone = {}
  tester.shrinking = true
  for index, outcome in ipairs(shrink(tester, outcomes)) do
    local finding = finding_of(tester.dialect, outcome)
    local again = alone[finding.code] or tester:check({ outcome.case })[outcome.case]
    finding.alone, finding.machine_code = tester:is_failure(again), again.machine_code
    findings[index], alone[finding.code] = finding, again
  end
  return findings
end

return tasks
