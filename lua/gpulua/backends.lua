-- What the command line, the REPL and the doctor know of the back ends.

local core = require "gpulua.core"
local gpu = require "gpulua"

local backends = {
  names = {}, ---@type string[]
  ---What a compiler builds for when it has no GPU, such as "hip:gfx90a".
  sample_targets = {}, ---@type table<string, string>
}

local by_extension, by_arch_prefix = {}, {}
for index, backend in ipairs(core.backends()) do
  backends.names[index], by_extension[backend.extension] = backend.name, backend.name
  if backend.sample_arch then
    backends.sample_targets[backend.name] = backend.name .. ":" .. backend.sample_arch
    by_arch_prefix[backend.sample_arch:match("^%D+")] = backend.name
  end
end

by_extension.cuh = by_extension.cu

---The back end that a kernel file's extension implies, or the one before it, as in k.hip.cpp.
---@param file string
---@return string?
function backends.of_file(file)
  local name = file:lower()
  return by_extension[name:match("%.(%w+)$")] or by_extension[name:match("%.(%w+)%.[ch][cpx+]*$")]
end

---Whether NVIDIA's compiler builds for it, through CUDA or OpenCL.
---@param device gpulua.Device
---@return boolean
function backends.is_nvidia(device)
  return device.backend == "cuda" or device.toolchain:find("NVIDIA") ~= nil
end

---@return string? id that of GPULUA_DEVICE
function backends.chosen_device()
  local id = os.getenv("GPULUA_DEVICE") or ""
  return id ~= "" and id:lower() or nil
end

---The device for a kernel file: GPULUA_DEVICE, or else its back end.
---@param file string
---@return string? id nil for the best device
function backends.device_for(file)
  return backends.chosen_device() or backends.of_file(file)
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
  local sample, meant = backends.sample_targets[id], id and by_arch_prefix[id:match("^(%D+)%d")]
  if id and sample and failure.kind == "unavailable" and gpu.available(id) then
    failure.message = failure.message .. ". To build with no GPU, name a target such as " .. sample
  elseif meant then
    failure.message = ("%s. Did you mean %s:%s?"):format(failure.message, meant, id)
  end
  error(failure)
end

return backends
