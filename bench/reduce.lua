-- The bandwidth of the stock reduce on 1 GiB of f32, as a ratio to CuPy's `sum` in the same run.
--
--   gpulua bench/reduce.lua [DEVICE...]
--
-- The default is every GPU. PYTHON names an interpreter that has CuPy. Both sides queue a batch of
-- sums, wait once, and divide the wall time. It fails if a device is below the target.

local core = require "gpulua.core"
local gpu = require "gpulua"
local quote = require("pl.utils").quote_arg

local COUNT, CALLS, TRIALS, ROUNDS = 1 << 28, 50, 3, 2
local TARGET = 0.85

---@param times number[] Gets the seconds of one sum in each trial.
local function time_cupy(times)
  local script = arg[0]:gsub("reduce%.lua$", "reduce_cupy.py")
  local words = { os.getenv("PYTHON") or "python3", script, COUNT .. "", CALLS .. "", TRIALS .. "" }
  local peer = assert(io.popen(quote(words)))
  for line in peer:lines() do
    times[#times + 1] = tonumber(line)
  end
  peer:close()
end

---@param device string
---@param values gpulua.Array
---@param times number[]
---@return number sum
local function time_gpulua(device, values, times)
  local ctx <close> = gpu.context(device)
  local input <close> = ctx:buffer("f32", values)
  local plus, options = gpu.op.plus("f32"), { output = ctx:buffer("f32", 1) }
  for trial = 0, TRIALS do
    local start = core.clock()
    for _ = 1, CALLS do
      ctx:reduce(plus, input, options)
    end
    ctx:finish()
    if trial > 0 then
      times[#times + 1] = (core.clock() - start) / CALLS
    end
  end
  return options.output:read()[1]
end

---@param times number[]
---@return number median, string text
local function bandwidth(times)
  table.sort(times)
  local function rate(index)
    return 4 * COUNT / times[index] / 1e9
  end
  local median = rate((#times + 1) // 2)
  return median, ("%7.1f GB/s (%.1f to %.1f)"):format(median, rate(#times), rate(1))
end

local devices = { table.unpack(arg) }
for _, device in ipairs(#devices == 0 and gpu.devices() or {}) do
  if device.type == "gpu" then
    devices[#devices + 1] = device.id
  end
end
assert(#devices > 0, "there is no GPU; name a device")

local values = gpu.array("f32", COUNT):random(1, -1, 1)
local peer_times, times, sums = {}, {}, {}
for _ = 1, ROUNDS do
  time_cupy(peer_times)
  for _, device in ipairs(devices) do
    times[device] = times[device] or {}
    sums[device] = time_gpulua(device, values, times[device])
  end
end

local peer, met = nil, #peer_times > 0
if met then
  local text
  peer, text = bandwidth(peer_times)
  print(("%-10s %s"):format("CuPy", text))
else
  print("CuPy did not run, so there are no ratios")
end
for _, device in ipairs(devices) do
  local median, text = bandwidth(times[device])
  local ratio = peer and ("  %.2f of CuPy"):format(median / peer) or ""
  print(("%-10s %s%s  sum %a"):format(device, text, ratio, sums[device]))
  met = met and median / peer >= TARGET
end
os.exit(met, true)
