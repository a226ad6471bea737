-- What the strict policy costs: each kernel's time on the device, against the same source with
-- every rule waived and no option given, which is the vendor's default.

local KERNELS = require "bench.kernels.policy"
local figures = require "bench.harness.figures"
local gpu = require "gpulua"

local DEFAULT = { waive = "all", reason = "to time the vendor's default" }
local LAUNCHES = 5

---@param bench bench.Harness
---@param device? gpulua.Device
---@param backend string
local function compare(bench, device, backend)
  local cases, rows = {}, {}
  for index, kernel in ipairs(KERNELS) do
    local name = kernel.name
    rows[index] = { name, ours = "strict." .. name, theirs = "default." .. name }
  end

  local function prepare()
    local ctx, seed = gpu.context { device = device, cache = false }, 0
    local program = ctx:program { file = "bench/kernels/policy.cl" }
    local builds = { strict = program:build(), default = program:build { policy = DEFAULT } }
    local function random(count)
      seed = seed + 1
      return ctx:buffer("f32", gpu.array("f32", count):random(seed))
    end
    local scale = bench:size(ctx.device.type == "gpu" and 16 or 3, 1)
    for _, kernel in ipairs(KERNELS) do
      local range, args = kernel.setup(random, kernel.size(scale))
      cases[kernel.name] = { range = range, args = args }
      for side, build in pairs(builds) do
        cases[kernel.name][side] = build:kernel(kernel.name)
      end
    end
  end

  local function side(build)
    return function()
      local medians = {}
      for name, case in pairs(cases) do
        local times = {}
        for launch = 1, LAUNCHES do
          times[launch] = case[build]:launch(case.range, table.unpack(case.args)):seconds()
        end
        medians[name] = figures.median(times)
      end
      return medians
    end
  end

  bench:compare {
    name = "The strict policy against the vendor's default, on " .. backend,
    missing = bench.lacks(device),
    rounds = 7,
    prepare = prepare,
    sides = { strict = side "strict", default = side "default" },
    rows = rows,
  }
end

---@param bench bench.Harness
return function(bench)
  for _, backend in ipairs { "opencl", "cuda", "hip" } do
    compare(bench, bench[backend], backend)
  end
end
