-- What the strict policy costs: each kernel's time on the device, against the same source with
-- every rule waived and no option given, which is the vendor's default.

local figures = require "bench.harness.figures"
local gpu = require "gpulua"

local DEFAULT = { waive = "all", reason = "to time the vendor's default" }
local LAUNCHES = 5

---Each gives a launch's range and arguments, the last of which is the output. `scale` is 1 on a CPU.
---@type { name: string, setup: fun(random: function, scale: integer): table, any[] }[]
local KERNELS = {
  {
    name = "matmul",
    setup = function(random, scale)
      local n = 256 * scale
      return { global = { n // 4, n // 4 }, group = { 16, 16 } }, {
        n,
        random(n * n),
        random(n * n),
        random(n * n),
      }
    end,
  },
  {
    name = "nbody",
    setup = function(random, scale)
      local n = 256 * scale * scale * 2
      return { global = n, group = 256 }, { n, random(4 * n), random(3 * n) }
    end,
  },
  {
    name = "heat",
    setup = function(random, scale)
      local n = 512 * scale
      return { global = { n, n }, group = { 64, 4 } }, { n, 0.2, random(n * n), random(n * n) }
    end,
  },
}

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
    for _, kernel in ipairs(KERNELS) do
      local range, args = kernel.setup(random, bench:size(ctx.device.type == "gpu" and 16 or 3, 1))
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
