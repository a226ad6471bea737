-- What the command line and the REPL know of the back ends.

local gpu = require "gpulua"

local backends = { names = { "opencl", "hip", "cuda" } }

local by_extension = { cl = "opencl", hip = "hip", cu = "cuda" }
local sample_targets = { hip = "hip:gfx90a", cuda = "cuda:sm_90" }

---The back end that a kernel file's extension implies.
---@param file string
---@return string?
function backends.of_file(file)
  return by_extension[file:lower():match("%.(%w+)$")]
end

---The device for a kernel file: GPULUA_DEVICE, or else its back end.
---@param file string
---@return string? id nil for the best device
function backends.device_for(file)
  local chosen = os.getenv("GPULUA_DEVICE")
  return chosen ~= "" and chosen or backends.of_file(file)
end

---Makes a context. Where only the GPU is missing, the error says how to build without one.
---@param id string?
---@param policy? gpulua.Policy
---@return gpulua.Context
function backends.context(id, policy)
  local ok, result = pcall(gpu.context, { device = id, policy = policy })
  if ok then
    return result
  end
  local failure = result --[[@as gpulua.Error]]
  if id and sample_targets[id] and failure.kind == "unavailable" and gpu.available(id) then
    failure.message = ("%s. To build with no GPU, name a target such as %s"):format(
      failure.message,
      sample_targets[id]
    )
  elseif id and (id:find("^sm_%d") or id:find("^gfx%d")) then
    local backend = id:find("^gfx") and "hip" or "cuda"
    failure.message = ("%s. Did you mean %s:%s?"):format(failure.message, backend, id)
  end
  error(failure)
end

return backends
