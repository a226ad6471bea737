-- gpulua doctor

local errors = require "gpulua.errors"
local gpu = require "gpulua"
local status = require "gpulua.status"

local command = {}

---@param parser any
function command.define(parser)
  parser:option("--device", "Check only this, such as hip:gfx1100."):argname("<id>"):count("*")
  parser:flag("--json", "Print the report as JSON.")
  parser:flag("--deep", "Also check random expressions against exact arithmetic.")
  for _, option in ipairs {
    { "--count", "How many expressions; by default 5000." },
    { "--seconds", "Stop early after about this long on each device." },
    { "--seed", "Which expressions; by default 1." },
    { "--shrink", "How many failures to shrink and show; by default 10." },
    { "--jobs", "How many processes check them; by default one for each core." },
  } do
    parser:option(option[1], option[2]):argname("<n>"):convert(tonumber)
  end
  parser:flag("--alone", "Build each expression in a program of its own, which is much slower.")
  parser:flag("--control", "Waive every rule for the expressions, which must then differ.")
end

---@param args { device: string[], json: boolean?, deep: boolean?, [string]: any }
---@return integer status
function command.run(args)
  local deep = {}
  for _, name in ipairs { "count", "seconds", "seed", "shrink", "jobs", "alone", "control" } do
    deep[name] = args[name]
    if args[name] and not args.deep then
      errors.usage("--%s needs --deep", name)
    end
  end
  local report = gpu.doctor { devices = args.device[1] and args.device, deep = args.deep and deep }
  if args.json then
    print(require("gpulua.json").encode(setmetatable(report, nil), { indent = true }))
  else
    print(report)
  end
  return report.broken + report.wrong > 0 and status.policy
    or report.ok and status.success
    or status.failure
end

return command
