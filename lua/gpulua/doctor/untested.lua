-- Runs the probes on a toolchain that gpulua has not been tested with, for src/compile/probing.c.

local check_rules = require "gpulua.doctor.device"
local core = require "gpulua.core"
local errors = require "gpulua.errors"
local gpu = require "gpulua"

---@param question gpulua.Setting[] the device's id, its toolchain, and any architecture of a GPU
---@return gpulua.Setting[] findings for each rule that was checked, how it broke, or ""
return function(question)
  core.skip_probing()
  core.setenv("GPULUA_CACHE", "off")
  local context <close> = gpu.context { device = question[1][2], arch = (question[3] or {})[2] }
  local wanted = question[2][2]
  local compiler = wanted:match("^nvcc") or wanted:match("^hipcc")
  local device = compiler and context:program({ source = "", compiler = compiler }):build().device
    or context.device
  if device.toolchain ~= wanted then
    errors.usage("another process finds %s instead", device.toolchain)
  end
  local findings = {}
  for _, check in ipairs(check_rules(context, compiler)) do
    if check.result == "holds" or (check.result == "broken" and check.state == "enforced") then
      findings[#findings + 1] = { check.rule, check.detail or "" }
    end
  end
  return findings
end
