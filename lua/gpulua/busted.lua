-- Assertions for busted. Requiring this module registers them with luassert.

local gpu = require "gpulua"

local core = require "gpulua.core"
local errors = require "gpulua.errors"
local luassert = require "luassert"
local say = require "say"
local tablex = require "pl.tablex"
local tolerance = require "gpulua.tolerance"

local MOST_LINES = 8

---Each returns whether it holds, its subject, what it claims of that, and lines of evidence.
---@type table<string, fun(...): boolean, string, string, string[]>
local checks = {}

---@param backend string
---@param options gpulua.Options
---@param policy? gpulua.Policy|gpulua.PolicySettings
---@return gpulua.Verdict verdict
---@return string subject
---@return string[] evidence
local function screen(backend, options, policy)
  -- A misspelt variable would otherwise be accepted, as no options.
  errors.check_type(options, "the options", "string", "table")
  local verdict = (policy == nil and core.default_policy() or gpu.policy(policy)):check(
    backend,
    options
  )
  local evidence = {}
  for _, violation in ipairs(verdict.violations) do
    -- A mistake in the spec must not pass for a refusal.
    if violation.kind ~= "fp_policy" then
      error(violation)
    end
    table.insert(evidence, "refused: " .. violation.message:gsub("\n", "\n    "))
  end
  for _, warning in ipairs(verdict.warnings) do
    table.insert(evidence, "warning: " .. warning)
  end
  if verdict.ok then
    table.insert(evidence, "effective options: " .. table.concat(verdict.options, " "))
  end
  local own = type(options) == "table" and options[backend] or options
  local shown = type(own) == "table" and table.concat(own, " ") or own
  return verdict, ("the %s options [%s]"):format(backend, shown or ""), evidence
end

function checks.options_accepted(backend, options, policy)
  local verdict, subject, evidence = screen(backend, options, policy)
  return verdict.ok and #verdict.warnings == 0, subject, "be accepted", evidence
end

function checks.options_overridden(backend, options, policy)
  local verdict, subject, evidence = screen(backend, options, policy)
  return verdict.ok and #verdict.warnings > 0, subject, "be overridden", evidence
end

---@param verdict gpulua.Verdict
---@param rule string
---@return boolean
local function breaks(verdict, rule)
  if not tablex.find_if(core.rules(), function(known)
    return known.name == rule
  end) then
    errors.usage("there is no rule named %s", rule)
  end
  for _, violation in ipairs(verdict.violations) do
    if tablex.find(violation.rules, rule) then
      return true
    end
  end
  return false
end

function checks.options_refused(backend, options, rule, policy)
  if rule ~= nil and type(rule) ~= "string" then
    rule, policy = nil, rule
  end
  local verdict, subject, evidence = screen(backend, options, policy)
  if rule then
    return breaks(verdict, rule), subject, "be refused under the rule " .. rule, evidence
  end
  return not verdict.ok, subject, "be refused", evidence
end

function checks.conformant(build)
  errors.check_type(build, "the subject of conformant", "build")
  local evidence, states = {}, build.fp
  for _, rule in ipairs(core.rules()) do
    if states[rule.name] ~= "enforced" then
      table.insert(
        evidence,
        ("%s is %s: %s"):format(rule.name, states[rule.name], rule.consequence)
      )
    end
  end
  table.insert(evidence, "effective options: " .. table.concat(build.options, " "))
  -- With templates alone, no code has been checked.
  local template = #build:symbols() == 0 and build.uninstantiated[1] or nil
  evidence[#evidence + 1] = template and template.message
  return build.conformant and not template, tostring(build), "be conformant", evidence
end

function checks.reproducible(build)
  errors.check_type(build, "the subject of reproducible", "build")
  local evidence = {}
  for index, difference in ipairs(build.differences) do
    evidence[index] = difference.message
  end
  return build.reproducible, tostring(build), "be reproducible", evidence
end

---@param data gpulua.Array|gpulua.Buffer
---@param what string
---@return gpulua.Array
local function on_host(data, what)
  errors.check_type(data, what, "array", "buffer")
  if core.type(data) == "buffer" then
    return (data --[[@as gpulua.Buffer]]):read()
  end
  return data --[[@as gpulua.Array]]
end

---@param array gpulua.Array
---@param index integer
---@return string
local function show_element(array, index)
  local element, value = core.element_types[array.type], array[index]
  if type(value) ~= "number" then
    return tostring(value)
  end
  local format = element.kind == "float" and (element.size == 8 and "%.17g" or "%.9g") or "%d"
  return (format .. " (0x%0" .. 2 * element.size .. "x)"):format(value, array:bits(index))
end

---@param expected gpulua.Array|gpulua.Buffer|number[]
---@param actual gpulua.Array|gpulua.Buffer
---@param options? gpulua.CompareOptions
---@return gpulua.Comparison
---@return string[] evidence
local function compare(expected, actual, options)
  local got = on_host(actual, "the actual data")
  local wanted = core.type(expected) == "table" and gpu.array(got.type, expected)
    or on_host(expected --[[@as gpulua.Array]], "the expected data")
  local result = gpu.compare(got, wanted, options)
  local evidence = { ("%d of %d elements differ"):format(result.mismatches, result.count) }
  local shown = result.first_outlier or result.worst
  if shown then
    local outliers = "%d out of tolerance; the first is element %d"
    evidence[2] = result.first_outlier and outliers:format(result.outliers, shown)
      or ("the worst is element %d, by %.9g ULP"):format(shown, result.max_ulp)
    table.insert(evidence, "expected: " .. show_element(wanted, shown))
    table.insert(evidence, "actual:   " .. show_element(got, shown))
    local largest = "the largest errors are %.9g absolute and %.9g relative"
    table.insert(evidence, largest:format(result.max_absolute, result.max_relative))
  end
  for _, change in ipairs { "nan", "infinity", "subnormal", "zero_sign" } do
    local count = result[change .. "_changes"]
    if count > 0 then
      table.insert(evidence, ("%s changes: %d"):format(change:gsub("_", " "), count))
    end
  end
  return result, evidence
end

function checks.bit_equal(expected, actual, options)
  local result, evidence = compare(expected, actual, options)
  return result.mismatches == 0, "the arrays", "be bit-equal", evidence
end

function checks.within_ulp(expected, actual, ulp)
  errors.check_type(ulp, "the tolerance in ULP", "number")
  local result, evidence = compare(expected, actual)
  return result.max_ulp <= ulp, "the arrays", ("be within %g ULP"):format(ulp), evidence
end

function checks.within_tolerance(expected, actual, bounds, options)
  tolerance.check(bounds)
  errors.check_keys(options or {}, "the options", { "nan" })
  local result, evidence =
    compare(expected, actual, { tolerance = bounds, nan = (options or {}).nan })
  local claim = "be within " .. tolerance.describe(bounds)
  return result.within_tolerance == true, "the arrays", claim, evidence
end

---The name of the instruction on a line of PTX or AMD machine code. Labels, directives and comments
---have none.
---@param line string
---@return string?
local function mnemonic(line)
  return line:gsub("^%s+@%S+", ""):match("^%s+(%a[%w_.:]*)%f[%s;\0]")
end

function checks.instruction_absent(build, name)
  errors.check_type(build, "the subject of instruction_absent", "build")
  errors.check_type(name, "the instruction", "string")
  local evidence, found, total, number = {}, 0, 0, 0
  for line in build:disassemble():gmatch("([^\n]*)\n?") do
    local instruction = mnemonic(line)
    number, total = number + 1, total + (instruction and 1 or 0)
    if instruction and instruction:lower():find(name:lower(), 1, true) then
      found = found + 1
      if found <= MOST_LINES then
        table.insert(evidence, ("line %d: %s"):format(number, line:match("^%s*(.-)%s*$")))
      end
    end
  end
  table.insert(evidence, 1, ("%d of %d instructions match"):format(found, total))
  return found == 0,
    ("the instruction %s"):format(name),
    "be absent from " .. tostring(build),
    evidence
end

function checks.no_findings(subject)
  local result, text = require "gpulua.check.result", require "gpulua.check.text"
  local report = result.state(result.is(subject) and subject or gpu.check(subject))
  local evidence = text.report(report, true):gsub("\n", "\n  ")
  -- A check that did not run must pass for neither answer.
  if #report.findings == 0 and not report.complete then
    errors.raise("unavailable", "%s", evidence)
  end
  return #report.findings == 0, report.name, "have no findings", { evidence }
end

say:set("assertion.gpulua.positive", "Expected %s to %s.\n  %s")
say:set("assertion.gpulua.negative", "Expected %s not to %s.\n  %s")

for name, check in pairs(checks) do
  luassert:register("assertion", name, function(_, arguments)
    local holds, subject, claim, evidence = check(table.unpack(arguments, 1, arguments.n))
    local details = core.printable(table.concat(evidence, "\n  "))
    table.move({ core.printable(subject), claim, details }, 1, 3, 1, arguments)
    arguments.n, arguments.nofmt = 3, { true, true, true }
    return holds
  end, "assertion.gpulua.positive", "assertion.gpulua.negative")
end

return luassert
