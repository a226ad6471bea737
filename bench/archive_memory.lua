-- The memory that taking one 64 MiB array from a 2 GiB archive needs, as a ratio to that array.
-- Run it as: gpulua bench/archive_memory.lua

local gpu = require "gpulua"
local utils = require "pl.utils"

local BYTES, ARRAYS, TARGET = 64 << 20, 32, 1.2

-- Prints the peak resident size of its whole process, in KiB.
local take = [[
assert(require("gpulua").load(%q).layer20[5] == 4)
print(io.open("/proc/self/status"):read("a"):match("VmHWM:%%s*(%%d+)"))]]

local layer, layers = gpu.array("u32", BYTES // 4), {}
layer:slice(1, 1 << 20):range()
for number = 1, ARRAYS do
  layers["layer" .. number] = layer
end

local file = os.tmpname()
print "format          peak against the array"
for _, options in ipairs {
  { format = "safetensors" },
  { format = "npz" },
  { format = "npz", compress = true },
} do
  gpu.save(file, layers, options)
  local child <close> = assert(io.popen(utils.quote_arg { arg[-1], "-e", take:format(file) }))
  local kibibytes = child:read "n"
  os.remove(file)
  local ratio = assert(kibibytes, "the load failed") * 1024 / BYTES
  print(("%-15s %.2f"):format((options.compress and "compressed " or "") .. options.format, ratio))
  assert(ratio < TARGET, "the peak is above the target")
end
