-- The doctor's deep check: random expressions against exact arithmetic.

local core = require "gpulua.core"
local errors = require "gpulua.errors"
local generate = require "gpulua.doctor.deep.generate"
local processes = require "gpulua.doctor.deep.processes"
local relaxing = require "gpulua.doctor.relaxing"
local source = require "gpulua.doctor.deep.source"
local terminal = require "gpulua.terminal"

local deep = { describe = require "gpulua.doctor.deep.describe" }

local PER_BATCH, PER_BATCH_ALONE = 1000, 50
---A long run reports as it goes, in case it is cut off.
local PER_TALLY = 10 * PER_BATCH
local TALLY = "%s, after %d expressions: %d claimed, %d wrong, %d not checked\n"
local COUNTS = { "claimed", "wrong", "excused", "differences", "unchecked" }

---@class gpulua.DeepPlan
---@field count integer
---@field seed integer
---@field shrink integer
---@field jobs integer
---@field control boolean
---@field alone boolean
---@field seconds? integer

---Checks the settings and fills in their defaults. Raises `fp_policy` for a control that the
---project's policy does not allow.
---@param settings true|gpulua.DeepSettings
---@return gpulua.DeepPlan
function deep.plan(settings)
  errors.check_type(settings, "deep", "boolean", "table")
  settings = settings == true and {} or settings --[[@as gpulua.DeepSettings]]
  errors.check_keys(
    settings,
    "deep",
    { "count", "seed", "shrink", "jobs", "control", "seconds", "alone" }
  )
  errors.check_type(settings.control, "control", "boolean", "nil")
  errors.check_type(settings.alone, "alone", "boolean", "nil")
  if settings.control then
    relaxing.policy()
  end
  return {
    count = errors.check_integer(settings.count or 5000, "count", 1),
    seed = errors.check_integer(settings.seed or 1, "seed", 0),
    shrink = errors.check_integer(settings.shrink or (settings.control and 0 or 10), "shrink", 0),
    jobs = errors.check_integer(settings.jobs or core.cores(), "jobs", 1),
    control = settings.control or false,
    alone = settings.alone or false,
    seconds = settings.seconds and errors.check_integer(settings.seconds, "seconds", 1),
  }
end

---Takes one failure of each symptom in turn, so that a common fault does not hide a rare one.
---@param failures gpulua.DeepFailure[]
---@param most integer
---@return gpulua.DeepFailure[]
local function choose(failures, most)
  local seen, ranks = {}, {}
  for _, failure in ipairs(failures) do
    seen[failure.symptom] = (seen[failure.symptom] or 0) + 1
    ranks[failure] = seen[failure.symptom] << 40 | failure.number
  end
  table.sort(failures, function(x, y)
    return ranks[x] < ranks[y]
  end)
  return table.move(failures, 1, math.min(most, #failures), 1, {})
end

---@param check gpulua.DeepCheck
---@param tally table
local function add(check, tally)
  for _, name in ipairs(COUNTS) do
    check[name] = check[name] + (tally[name] or 0)
  end
  for excuse, count in pairs(tally.excuses or {}) do
    check.excuses[excuse] = (check.excuses[excuse] or 0) + count
  end
  check.error = check.error or tally.error
end

---Checks a range of expressions in batches. The first batch that brings down its process is checked
---again in tenths, and so on, which finds the expression to blame.
---@param check gpulua.DeepCheck
---@param job gpulua.DeepJob
---@param range { first: integer, last: integer }
---@param size integer of a batch
---@param failures gpulua.DeepFailure[] grows
---@param deadline? number by `core.clock`
local function test(check, job, range, size, failures, deadline)
  local tasks, fatal = {}, nil
  for first = range.first, range.last, size do
    tasks[#tasks + 1] = { first = first, last = math.min(first + size - 1, range.last) }
  end
  local progress <close> = terminal.progress(job.device, range.last)
  processes.run(job, "test", tasks, function(task, tally, message)
    progress:update(task.last)
    if tally then
      add(check, tally)
      table.move(tally.failures, 1, #tally.failures, #failures + 1, failures)
      if task.last % PER_TALLY == 0 and task.last < job.plan.count then
        progress:close()
        io.stderr:write(
          TALLY:format(job.device, task.last, check.claimed, check.wrong, check.unchecked)
        )
      end
      return
    end
    local blamed = ("expressions %d to %d"):format(task.first, task.last)
    if task.first == task.last then
      local code = source.excerpt(job.dialect, generate(check.seed, job.dialect)(task.first))
      blamed = ("expression %d:\n%s"):format(task.first, code)
    end
    check.error = fatal and check.error or ("%s, in %s"):format(message, blamed)
    add(
      check,
      { unchecked = (fatal or task.first == task.last) and task.last - task.first + 1 or 0 }
    )
    fatal = fatal or task
  end, deadline)
  if fatal and fatal.first < fatal.last then
    test(check, job, fatal, (fatal.last - fatal.first) // 10 + 1, failures)
  end
end

---Shrinks failures, and adds a finding for each distinct result.
---@param check gpulua.DeepCheck
---@param job gpulua.DeepJob
---@param failures gpulua.DeepFailure[]
local function explain(check, job, failures)
  local tasks, by_code = {}, {}
  for index, failure in ipairs(failures) do
    local slot = (index - 1) % job.plan.jobs + 1
    tasks[slot] = tasks[slot] or {}
    table.insert(tasks[slot], failure)
  end
  processes.run(job, "explain", tasks, function(_, findings, message)
    check.error = check.error or message
    for _, finding in ipairs(findings or {}) do
      if by_code[finding.code] then
        by_code[finding.code].count = by_code[finding.code].count + 1
      else
        by_code[finding.code], check.findings[#check.findings + 1] = finding, finding
      end
    end
  end)
  table.sort(check.findings, function(x, y)
    return x.count > y.count or (x.count == y.count and x.number < y.number)
  end)
end

---@param device gpulua.Device
---@param plan gpulua.DeepPlan
---@return gpulua.DeepCheck
function deep.check(device, plan)
  local started = core.clock()
  ---@type gpulua.DeepJob
  local job = { device = device.id, plan = plan }
  processes.run(job, "survey", { {} }, function(_, dialect, message)
    job.dialect = dialect or errors.raise("compile", "%s", message)
  end)
  ---@type gpulua.DeepCheck
  local check = {
    seed = plan.seed,
    count = plan.count,
    control = plan.control,
    evidence = device.type == "target" and "machine code" or "execution",
    claimed = 0,
    wrong = 0,
    excused = 0,
    differences = 0,
    unchecked = 0,
    excuses = require("gpulua.json").object(),
    not_covered = job.dialect.not_covered,
    findings = {},
    seconds = 0,
  }
  local failures = {}
  local deadline = plan.seconds and started + plan.seconds
  local size = plan.alone and PER_BATCH_ALONE or PER_BATCH
  test(check, job, { first = 1, last = plan.count }, size, failures, deadline)
  check.count = check.claimed + check.excused + check.unchecked
  explain(check, job, choose(failures, plan.shrink))
  check.seconds = core.clock() - started
  return check
end

---Whether every expression was checked and, in a control, the check proved able to fail.
---@param check gpulua.DeepCheck
---@return boolean
function deep.is_complete(check)
  return not check.error and (not check.control or check.differences > 0)
end

return deep
