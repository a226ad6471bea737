-- The peak memory and the time of loading a 1 GiB .npy file, beside NumPy's for the same row-major,
-- native-endian result. Run it as: gpulua bench/npy_memory.lua

local utils = require "pl.utils"

local TARGET_GIB = 1.2

---@param words string[]
---@return string
local function run(words)
  local pipe = assert(io.popen(utils.quote_arg(words)))
  local output = pipe:read "a"
  assert(pipe:close(), words[1] .. " failed")
  return output
end

-- Gives the seconds that a command takes and its peak resident size.
local measure = [[
import os, subprocess, sys, time
begun = time.monotonic()
_, status, usage = os.wait4(subprocess.Popen(sys.argv[1:]).pid, 0)
print(time.monotonic() - begun, usage.ru_maxrss / 2**20)
sys.exit(status != 0)]]

local make = [[
import numpy as np, sys
np.save(sys.argv[1], np.ones((16384, 16384), sys.argv[2], order=sys.argv[3]))]]

local peer = "import numpy as np, sys; np.ascontiguousarray(np.load(sys.argv[1]), '<f4')"

---@param ... string
---@return number seconds
---@return number gibibytes
local function cost(...)
  local seconds, peak = run({ "/usr/bin/python3", "-c", measure, ... }):match "(%S+) (%S+)"
  return assert(tonumber(seconds)), assert(tonumber(peak))
end

local stem = os.tmpname()
local file = stem .. ".npy"
local _ <close> = setmetatable({}, {
  __close = function()
    os.remove(file)
    os.remove(stem)
  end,
})

print "file    gpulua GiB  NumPy GiB  time against NumPy"
for _, case in ipairs { { "<f4", "C" }, { ">f4", "C" }, { "<f4", "F" } } do
  run { "/usr/bin/python3", "-c", make, file, case[1], case[2] }
  local seconds, peak = cost(arg[-1], "-e", ('require("gpulua").load(%q)'):format(file))
  local peer_seconds, peer_peak = cost("/usr/bin/python3", "-c", peer, file)
  print(
    ("%s %s   %10.3f %10.3f  %.2f"):format(
      case[1],
      case[2],
      peak,
      peer_peak,
      seconds / peer_seconds
    )
  )
  assert(peak < TARGET_GIB, "the peak is above the target")
end
