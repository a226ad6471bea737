-- Starting and ending with nothing to do.

local core = require "gpulua.core"

local COUNT_DRIVERS = [[
local found = 0
for line in io.lines "/proc/self/maps" do
  for _, name in ipairs { "pocl", "LLVM", "intelocl", "nvidia", "libcuda", "nvrtc", "hip", "comgr" } do
    found = found + (line:match "[^/]*$":find(name) and 1 or 0)
  end
end
print("drivers " .. found)]]

---@param bench bench.Harness
return function(bench)
  local runs = bench:size(50, 2)
  bench:compare {
    name = 'Start-up: gpulua -e ""',
    rounds = 9,
    sides = {
      gpulua = bench:side { core.executable, "-e", "", home = "gpulua", runs = runs },
      lua = bench:side { "lua5.4", "-e", "", home = "bare", runs = runs },
      maps = bench:side { core.executable, "-e", COUNT_DRIVERS, home = "gpulua" },
    },
    rows = {
      { "against lua5.4", ours = "gpulua.process", theirs = "lua.process", at_most = 4 },
      { "drivers in memory", ours = "maps.drivers", unit = "mappings", at_most = 0 },
    },
  }
end
