-- What the benchmarks of work on a device share.

local core = require "gpulua.core"
local figures = require "bench.harness.figures"
local gpu = require "gpulua"

local queued = { all_met = true }

---@param ids string[] With none, it takes every GPU.
---@return gpulua.Context[]
function queued.contexts(ids)
  local contexts = {}
  for _, device in ipairs(#ids > 0 and ids or gpu.devices()) do
    if #ids > 0 or device.type == "gpu" then
      contexts[#contexts + 1] = gpu.context(device)
    end
  end
  assert(#contexts > 0, "there is no GPU; name a device with --device")
  return contexts
end

---The time of one call among many that are queued together, after one to warm up.
---@param ctx gpulua.Context
---@param call function
---@return number
function queued.seconds(ctx, call)
  local calls = ctx.device.type == "gpu" and 30 or 2
  call()
  ctx:finish()
  local start = core.clock()
  for _ = 1, calls do
    call()
  end
  ctx:finish()
  return (core.clock() - start) / calls
end

---Prints a ratio, and notes in `all_met` if it misses its target.
---@param title string
---@param row table The target, as in a `bench.Row`.
---@param ours number[]
---@param theirs number[]
function queued.report(title, row, ours, theirs)
  local text, met = figures.judge(row, ours, theirs)
  print(("  %s: %s%s"):format(title, text, met == false and "; MISSED" or ""))
  queued.all_met = queued.all_met and met ~= false
end

return queued
