-- This process's place in a distributed sweep, from the variables that launchers set.

local core = require "gpulua.core"
local errors = require "gpulua.errors"
local gpu = require "gpulua"

local rank = {}

---@class gpulua.lab.Rank
---@field index integer from 0
---@field count integer
---@field on_node integer its index among the ranks of its machine
---@field job? string the same in all ranks, if they were started together

---Whether this process has the variables of a Slurm step whose other tasks do not run it.
---@param getenv fun(name: string): string?
---@return boolean
local function is_outside_step(getenv)
  -- `srun --pty bash` gives one task a terminal, and a command typed there is that task's child.
  local is_typed = getenv("SLURM_PTY_PORT") ~= nil
    and getenv("SLURM_TASK_PID") ~= tostring(core.pid())
    and core.isatty(io.stdin)
  -- A batch script that was submitted from a step inherits its variables. The script is the only
  -- task on its node, so it is no part of a step that has several on each, such as "4(x2),3".
  local sizes = getenv("SLURM_STEP_TASKS_PER_NODE")
  return is_typed or (getenv("SLURM_GTIDS") == "0" and not ("," .. (sizes or 1)):find(",1%f[%D]"))
end

-- The innermost launcher comes first: mpirun inside a Slurm job has Slurm's variables too. A batch
-- script has SLURM_PROCID, but only srun sets the size of a step. A requeued job keeps its number
-- and those of its steps.
local launchers = {
  {
    index = "OMPI_COMM_WORLD_RANK",
    count = "OMPI_COMM_WORLD_SIZE",
    on_node = "OMPI_COMM_WORLD_LOCAL_RANK",
    job = { "PMIX_NAMESPACE" },
  },
  {
    index = "PMI_RANK",
    count = "PMI_SIZE",
    on_node = "MPI_LOCALRANKID",
    job = { "SLURM_JOB_ID", "SLURM_RESTART_COUNT" },
  },
  {
    index = "SLURM_PROCID",
    count = "SLURM_STEP_NUM_TASKS",
    on_node = "SLURM_LOCALID",
    job = { "SLURM_JOB_ID", "SLURM_RESTART_COUNT", "SLURM_STEP_ID" },
    is_outside = is_outside_step,
  },
}

---@param digits string?
---@return integer?
local function whole(digits)
  return digits and digits:find("^%d+$") and math.tointeger(tonumber(digits)) or nil
end

---@param getenv fun(name: string): string?
---@return gpulua.lab.Rank? nil if this process works alone
function rank.detect(getenv)
  local shard = getenv("GPULUA_SHARD")
  if shard and shard ~= "" then
    local index, count = whole(shard:match("^(.*)/")), whole(shard:match("/(.*)$"))
    if not index or not count or count == 0 or index > count then
      errors.usage("GPULUA_SHARD must be I/N, such as 1/4, not '%s'", shard)
    end
    -- Shards may be numbered from 0 or from 1.
    return count > 1 and { index = index % count, count = count, on_node = index % count } or nil
  end
  for _, names in ipairs(launchers) do
    local index, count = whole(getenv(names.index)), whole(getenv(names.count))
    local on_node = whole(getenv(names.on_node))
    if index and count and on_node and not (names.is_outside and names.is_outside(getenv)) then
      local job = names.index
      for _, name in ipairs(names.job) do
        job = job .. " " .. (getenv(name) or "")
      end
      return count > 1 and { index = index, count = count, on_node = on_node, job = job } or nil
    end
  end
end

---The GPU of this rank, among those of the same back end as `device`.
---@param place gpulua.lab.Rank
---@param device gpulua.Device
---@param devices? gpulua.Device[] all of them, by default
---@return string id
function rank.device(place, device, devices)
  local gpus = {}
  for _, other in ipairs(device.type == "gpu" and (devices or gpu.devices()) or {}) do
    gpus[#gpus + 1] = other.type == "gpu" and other.backend == device.backend and other.id or nil
  end
  return #gpus > 0 and gpus[place.on_node % #gpus + 1] or device.id
end

return rank
