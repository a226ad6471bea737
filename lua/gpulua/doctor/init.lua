-- gpu.doctor: which rules hold on each device and compiler of this machine.

local backends = require "gpulua.backends"
local check_rules = require "gpulua.doctor.device"
local deep = require "gpulua.doctor.deep"
local errors = require "gpulua.errors"
local gpu = require "gpulua"
local terminal = require "gpulua.terminal"

local doctor = {}

local STYLES = { holds = "green", broken = "red", unsupported = "yellow", unchecked = "yellow" }

---@param action function
---@param ... any
---@return any result
---@return string? failure
local function attempt(action, ...)
  local ok, result = pcall(action, ...)
  if ok then
    return result
  elseif not errors.is(result) or result.kind == "interrupted" then
    error(result, 0)
  end
  return nil, result.message
end

---@param name string
---@param ids string[] receives the ids to check
---@return gpulua.BackendCheck
local function survey(name, ids)
  local available, reason = gpu.available(name)
  local before = #ids
  for _, device in ipairs(available and gpu.devices() or {}) do
    ids[#ids + 1] = device.backend == name and device.id or nil
  end
  if available and #ids == before then
    ids[#ids + 1] = backends.sample_targets[name]
    reason = select(2, attempt(gpu.context, name))
  end
  return { name = name, available = available, reason = reason }
end

---@param id string
---@param plan gpulua.DeepPlan?
---@return gpulua.DeviceCheck
local function check_device(id, plan)
  local context <close>, failure = attempt(gpu.context, { device = id, cache = false })
  if not context then
    return { id = id, rules = {}, error = failure }
  end
  local device = context.device
  local rules, message = attempt(check_rules, context)
  local deep_check
  if rules and plan then
    deep_check, message = attempt(deep.check, device, plan)
  end
  return {
    id = device.id,
    name = device.name,
    toolchain = device.toolchain,
    tested = device.tested,
    rules = rules or {},
    deep = deep_check,
    error = message,
  }
end

---@param device gpulua.DeviceCheck
---@return string
local function describe_device(device)
  local title = device.name and ("%s: %s, %s"):format(device.id, device.name, device.toolchain)
  local rows = {}
  for index, check in ipairs(device.rules) do
    rows[index] = {
      check.rule,
      check.state,
      { check.result, style = STYLES[check.result] },
      check.evidence,
      check.control and "differs" or check.control == false and "same" or "none",
      check.detail,
    }
  end
  return terminal.paint("bold", title or device.id)
    .. (device.tested == false and " (untested, so its builds claim what these probes show)" or "")
    .. "\n"
    .. (device.error and "cannot be checked: " .. terminal.paint(nil, device.error) .. "\n" or terminal.table(
      { "rule", "build says", "result", "evidence", "control", "" },
      rows
    ))
    .. (device.deep and "\n" .. deep.describe(device.deep) or "")
end

---@param report gpulua.DoctorReport
---@return string
local function describe(report)
  local parts = {}
  for index, device in ipairs(report.devices) do
    parts[index] = describe_device(device)
  end
  for _, backend in ipairs(report.backends) do
    if backend.reason then
      local state = backend.available and "compiles but cannot run" or "is missing"
      parts[#parts + 1] =
        terminal.paint(nil, ("%s %s: %s"):format(backend.name, state, backend.reason))
    end
  end
  parts[#parts + 1] = report.ok and "No enforced rule is broken."
    or report.broken > 0 and ("Enforced rules that are broken: %d."):format(report.broken)
    or report.wrong > 0 and ("Expressions that break an enforced rule: %d."):format(report.wrong)
    or #report.devices == 0 and "There is nothing to check."
    or "Not every device could be checked."
  return table.concat(parts, "\n")
end

---@param options? gpulua.DoctorSettings
---@return gpulua.DoctorReport
function doctor.run(options)
  errors.check_keys(options == nil and {} or options, "the doctor's options", { "devices", "deep" })
  local chosen = options and options.devices
  errors.check_type(chosen, "devices", "table", "nil")
  local plan = options and options.deep and deep.plan(options.deep) or nil
  local report, ids = { backends = {}, devices = {}, broken = 0, wrong = 0 }, chosen or {}
  for index, name in ipairs(chosen and {} or backends.names) do
    report.backends[index] = survey(name, ids)
  end
  local complete = #ids > 0
  for index, id in ipairs(ids) do
    errors.check_type(id, "each of devices", "string")
    local device = check_device(id, plan)
    report.devices[index] = device
    complete = complete and not device.error and (not device.deep or deep.is_complete(device.deep))
    report.wrong = report.wrong + (device.deep and device.deep.wrong or 0)
    for _, check in ipairs(device.rules) do
      local broken = check.state == "enforced" and check.result == "broken"
      report.broken = report.broken + (broken and 1 or 0)
    end
  end
  report.ok = complete and report.broken + report.wrong == 0
  return setmetatable(report, { __tostring = describe })
end

return doctor
