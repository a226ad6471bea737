-- How far the resident size rises over the last nine tenths of a long run.

-- One leaked block in each step would add 27 MiB over the launches, and 2.7 MiB over the others.
local FLAT_MIB = 2

---@param bench bench.Harness
return function(bench)
  local launches, builds = bench:size(1000000, 100), bench:size(100000, 100)
  for _, backend in ipairs { "opencl", "cuda" } do
    local device, rows = bench[backend], {}
    for index, case in ipairs {
      { launches .. " launches", "launches" },
      { builds .. " launches whose events are left to the collector", "events" },
      { builds .. " programs and builds left to the collector", "builds" },
    } do
      rows[index] = { case[1], ours = "gpulua." .. case[2], unit = "MiB", at_most = FLAT_MIB }
    end
    bench:compare {
      name = "Growth of memory on " .. backend,
      missing = bench.lacks(device),
      rounds = 1,
      cold = true,
      sides = {
        gpulua = bench:gpulua { "memory", launches, builds, home = "gpulua", device = device },
      },
      rows = rows,
    }
  end
end
