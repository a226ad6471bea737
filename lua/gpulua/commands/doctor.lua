-- gpulua doctor

local gpu = require "gpulua"
local status = require "gpulua.status"

local command = {}

---@param parser any
function command.define(parser)
  parser:option("--device", "Check only this, such as hip:gfx1100."):argname("<id>"):count("*")
  parser:flag("--json", "Print the report as JSON.")
end

---@param args { device: string[], json: boolean? }
---@return integer status
function command.run(args)
  local report = gpu.doctor { devices = args.device[1] and args.device }
  if args.json then
    print(require("gpulua.json").encode(setmetatable(report, nil), { indent = true }))
  else
    print(report)
  end
  return report.broken > 0 and status.policy or report.ok and status.success or status.failure
end

return command
