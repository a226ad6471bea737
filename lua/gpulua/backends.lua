-- What the command line and the REPL know of the back ends.

local backends = { names = { "opencl", "hip", "cuda" } }

local by_extension = { cl = "opencl", hip = "hip", cu = "cuda" }

---The device for a kernel file: GPULUA_DEVICE, or else the back end that its extension implies.
---@param file string
---@return string? id nil for the best device
function backends.device_for(file)
  local chosen = os.getenv("GPULUA_DEVICE")
  return chosen ~= "" and chosen or by_extension[file:lower():match("%.(%w+)$")]
end

return backends
