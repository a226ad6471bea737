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
  return maps.merge(row, { params = params, waiver = row.waiver and plain_row(row.waiver) })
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
    for position, row in ipairs(device.rows) do
      devices[index].rows[position] = positions[row]
    end
  end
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
    check = report.findings and require("gpulua.check.result").plain(report.findings),
  }, { indent = true }) .. "\n"
end
