-- gpulua devices

local gpu = require "gpulua"
local json = require "gpulua.json"
local terminal = require "gpulua.terminal"

local command = {}

---@param parser any
function command.define(parser)
  parser:flag("--json", "Print every field, as JSON.")
end

---@param args { json: boolean? }
function command.run(args)
  local devices = gpu.devices()
  if args.json then
    print(json.encode(devices, { indent = true }))
  elseif #devices == 0 then
    io.stderr:write("gpulua: there are no devices; `gpulua doctor` says what to install\n")
  else
    local rows = {}
    for index, device in ipairs(devices) do
      rows[index] = { device.id, device.type, device.name, device.toolchain, device.driver }
    end
    io.write(terminal.table({ "id", "type", "name", "toolchain", "driver" }, rows))
  end
end

return command
