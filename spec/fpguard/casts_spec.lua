-- A float that is cast to an integer and back, which Intel's CPU runtime takes for trunc.

local gpu = require "gpulua"
local support = require "spec.support"

local repairs =
  assert(package.loadlib(support.build_dir .. "/fixtures/repairs.so", "luaopen_repairs"))()

-- So many values are alive in the loop that they fill all 32 registers.
local COUNT = 30

-- Each odd element of `x` is 1. Half of the casts leave their operand alive, in another register.
local function source(type)
  local loads, casts = {}, {}
  for index = 1, COUNT do
    local cast = index % 2 == 0 and "x[@] = a@ = (int)(a@ * x[1]) * x[1];"
      or "x[@] = (int)a@ * x[1]; a@ *= x[1];"
    loads[index] = (type .. " a@ = x[@];"):gsub("@", 2 * index - 2)
    casts[index] = cast:gsub("@", 2 * index - 2)
  end
  local kernel = "kernel void k(volatile global %s *x, int n) { %s while (n--) { %s } }"
  return kernel:format(type, table.concat(loads), table.concat(casts))
end

local function has_avx512()
  local file <close> = assert(io.open("/proc/cpuinfo"))
  return file:read("a"):find("avx512vl") ~= nil
end

describe("a cast to int and back #opencl", function()
  for type, element in pairs { float = "f32", double = "f64" } do
    it("gives +0 for a small negative " .. type, function()
      local ctx = gpu.context(support.opencl)
      local program = ctx:program(source(type))
      local function run(build, value)
        local values, results = {}, {}
        for index = 1, COUNT do
          values[2 * index - 1], values[2 * index] = value(index), 1
        end
        local x = ctx:buffer(element, values)
        build:kernel("k"):launch({ global = 1 }, x, 1)
        values = x:read():totable()
        for index = 1, COUNT do
          results[index] = ("%g"):format(values[2 * index - 1])
        end
        return table.concat(results, " ")
      end
      local function small(index)
        return -index / 32
      end
      local function large(index)
        return -index - 0.75
      end
      local build, whole = program:build(), {}
      for index = 1, COUNT do
        whole[index] = -index
      end
      assert.are.equal("enforced", build.fp.signed_zeros)
      assert.are.equal(("0"):rep(COUNT, " "), run(build, small))
      assert.are.equal(table.concat(whole, " "), run(build, large))
      if ctx.device.toolchain:find("^Intel") and has_avx512() then
        local waived = program:build { policy = support.waive "signed_zeros" }
        assert.matches("%-0", run(waived, small))
        assert.is_true(repairs.miscasts(waived:binary()))
        assert.is_false(repairs.miscasts(build:binary()))
        assert.is_true(repairs.miscasts(build:binary():sub(1, 100)))
      end
    end)
  end

  it("leaves trunc its -0", function()
    local ctx = gpu.context(support.opencl)
    local build = ctx
      :program([[kernel void k(global float *x) {
        x[0] = trunc(x[0]), x[1] = trunc((double)x[1]), x[2] = (int)x[2];
      }]])
      :build()
    local x = ctx:buffer("f32", { -0.5, -0.5, -0.5 })
    build:kernel("k"):launch({ global = 1 }, x)
    assert.are.equal("-0 -0 0", ("%g %g %g"):format(table.unpack(x:read():totable())))
  end)
end)
