-- Checks every rule on one device.

local all_probes = require "gpulua.doctor.probes"
local core = require "gpulua.core"
local errors = require "gpulua.errors"
local gpu = require "gpulua"
local methods = require "gpulua.doctor.methods"
local relaxing = require "gpulua.doctor.relaxing"

---@return gpulua.Policy? policy nil if the project's policy allows no control
local function control_policy()
  ---@type boolean, any
  local ok, result = pcall(relaxing.policy)
  if not ok and not (errors.is(result) and result.kind == "fp_policy") then
    error(result)
  end
  return ok and result or nil
end

---From gfx940 on, the safe atomic add is one instruction too, so code cannot tell them apart.
---@param probe gpulua.Probe
---@param device gpulua.Device
---@return boolean
local function applies(probe, device)
  if probe.rule == "atomics" and device.backend == "hip" then
    return not device.arch:find("^gfx9[45]") and not device.arch:find("^gfx9%-4")
  end
  return (probe.backend or device.backend) == device.backend
    and (not probe.applies or probe.applies(device))
    and not (probe.f64 and device.f64 == false)
end

---@param check gpulua.RuleCheck
---@param evidence string
---@param failure string?
---@param control_failed boolean? nil without a control
local function record(check, evidence, failure, control_failed)
  check.evidence = evidence
  check.detail = check.detail or failure
  check.result = (failure or check.result == "broken") and "broken" or "holds"
  check.control = check.control or control_failed
end

---@param context gpulua.Context
---@param method gpulua.ProbeMethod
---@param probes gpulua.Probe[]
---@param checks table<string, gpulua.RuleCheck>
---@param compiler string?
local function apply(context, method, probes, checks, compiler)
  local program <close> =
    context:program { source = method.source(probes), name = "probes", compiler = compiler }
  local relaxed, is_unrepaired = control_policy(), probes[1].is_unrepaired
  -- A build that gives up its claim is refused, and so prints no warning about a probe.
  local builds, failures = gpu.build_all {
    is_unrepaired and { program, policy = { warnings = "error" } } or program,
    relaxed and { program, policy = relaxed, options = relaxing.options },
  }
  if is_unrepaired and failures[1] and failures[1].kind == "fp_policy" then
    return
  end
  local strict = builds[1] or error(failures[1])
  local seen = method.check(strict, probes)
  local seen_relaxed = builds[2] and method.check(builds[2], probes)
  for rule, state in pairs(strict.fp) do
    if (checks[rule].state or "enforced") == "enforced" then
      checks[rule].state = state
    end
  end
  for _, probe in ipairs(probes) do
    if not probe.needs or strict.fp[probe.needs] == "enforced" then
      local control_failed = seen_relaxed and seen_relaxed[probe] ~= nil
      record(checks[probe.rule], method.evidence, seen[probe], control_failed)
    end
  end
end

---What no probe can show is kept by refusing options.
---@param context gpulua.Context
---@param checks table<string, gpulua.RuleCheck>
local function check_screen(context, checks)
  local backend, relaxed = context.device.backend, control_policy()
  for rule, option in pairs { known_options = "-no-such-option", atomics = "-munsafe-fp-atomics" } do
    if checks[rule].result == "unchecked" then
      local verdict = context.policy:check(backend, { option })
      local stopped = not verdict.ok or #verdict.warnings > 0
      local failure = not stopped and option .. " passed" or nil
      record(checks[rule], "screen", failure, relaxed and relaxed:check(backend, { option }).ok)
    end
  end
end

---@param context gpulua.Context
---@param compiler string? as `ctx:program` takes it
---@return gpulua.RuleCheck[]
return function(context, compiler)
  local device, list, checks = context.device, {}, {}
  for index, rule in ipairs(core.rules()) do
    list[index] = { rule = rule.name, result = "unchecked" }
    checks[rule.name] = list[index]
  end

  for _, method in ipairs { methods.execution, methods.machine_code } do
    local plain, bf16 = {}, {}
    local programs = { plain, bf16 }
    for _, probe in ipairs(all_probes) do
      local its_method = probe.case and device.type ~= "target" and methods.execution
        or probe.code and methods.machine_code
      if its_method == method and applies(probe, device) then
        if probe.is_unrepaired then
          table.insert(programs, { probe })
        else
          table.insert(probe.bf16 and bf16 or plain, probe)
        end
      end
    end
    for _, probes in ipairs(programs) do
      if #probes > 0 then
        apply(context, method, probes, checks, compiler)
      end
    end
  end
  check_screen(context, checks)

  for _, check in ipairs(list) do
    if check.state == "unsupported" then
      check.result = "unsupported"
      check.detail = check.detail or "the probes pass, but the device does not promise it"
    elseif check.result == "unchecked" then
      check.detail = "the device has no f64"
    end
  end
  return list
end
