-- An experiment as JSON with exact values. Rows are referred to by position, from 0.

local core = require "gpulua.core"
local gpu = require "gpulua"
local json = require "gpulua.json"
local maps = require "gpulua.maps"

local VERSION = 1

---@param row gpulua.Row
---@return table
local function plain_row(row)
  local params = json.object()
  for key, value in pairs(row.params) do
    params[key] = core.type(value) == "value" and value.value or value
  end
  return maps.merge(row, {
    params = params,
    waiver = row.waiver and plain_row(row.waiver),
    unrelaxed = row.unrelaxed and plain_row(row.unrelaxed),
  })
end

---@param report gpulua.lab.Report
---@return string
return function(report)
  local rows, positions, devices = {}, {}, {}
  for index, row in ipairs(report.rows) do
    rows[index], positions[row] = plain_row(row), index - 1
  end
  for index, device in ipairs(report.devices) do
    devices[index] = maps.merge(device, { rows = {}, best = positions[device.best] })
    -- It may be a control, which has no position.
    devices[index].best_conformant = device.best_conformant and plain_row(device.best_conformant)
    for position, row in ipairs(device.rows) do
      devices[index].rows[position] = positions[row]
    end
  end
  local check = report.check and require "gpulua.check.result"
  return json.encode({
    format = "gpulua experiment",
    version = VERSION,
    gpulua = gpu.version,
    name = report.name,
    reference = report.reference,
    tolerance = report.tolerance and json.object(maps.merge(report.tolerance)),
    complete = report.complete,
    best = positions[report.best],
    culprit = positions[report.culprit],
    devices = devices,
    rows = rows,
    unused_defines = report.unused_defines,
    check = check and check.plain(check.state(report.check)),
  }, { indent = true }) .. "\n"
end
