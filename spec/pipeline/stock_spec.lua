local gpu = require "gpulua"
local runners = require "spec.support.runners"
local support = require "spec.support"

local plus = gpu.op.plus("f32")

-- The documented order of reduce. Storing in an f32 array rounds each sum as the device does.
local function host_sum(values)
  local sums = gpu.array("f32", (#values + 8191) // 8192)
  for tile = 1, #sums do
    local part = gpu.array("f32", values:slice(tile * 8192 - 8191, math.min(tile * 8192, #values)))
    for power = 12, 0, -1 do
      local step = 1 << power
      for index = 1, math.min(step, #part - step) do
        part[index] = part[index] + part[index + step]
      end
    end
    sums[tile] = part[1]
  end
  return #sums == 1 and sums[1] or host_sum(sums)
end

-- The documented order of scan.
local function host_scan(values)
  local trees, results = gpu.array("f32", values), gpu.array("f32", #values)
  for n = 1, #values do
    local width, half = n & -n, 1
    while half < width do
      trees[n], half = trees[n - half] + trees[n], half * 2
    end
    results[n] = width == n and trees[n] or results[n - width] + trees[n]
  end
  return results
end

local function sum_in_turn(values)
  local sum = gpu.array("f32", 1)
  for _, value in ipairs(values) do
    sum[1] = sum[1] + value
  end
  return sum[1]
end

local function random(count, seed)
  return gpu.array("f32", count):random(seed or count, -1, 1)
end

local function bits(value)
  return gpu.array("f32", { value }):bits(1)
end

local TEN_MILLION_SUM = 0xc4eccfd6

describe("the stock kernels", function()
  it("have a pinned sum that the documented order gives on the host #slow", function()
    assert.are.equal(TEN_MILLION_SUM, bits(host_sum(random(10000000))))
  end)

  it("are tested on values whose sum depends on the order", function()
    local values = random(20000)
    assert.are_not.equal(sum_in_turn(values), host_sum(values))
    assert.are_not.equal(sum_in_turn(values), host_scan(values)[#values])
  end)

  for _, device in ipairs(runners.devices) do
    describe(device.title, function()
      it("sum ten million floats to the pinned bits, in every run", function()
        local ctx <close> = gpu.context(device.id(pending))
        local values = ctx:buffer("f32", random(10000000))
        for _ = 1, 3 do
          assert.are.equal(TEN_MILLION_SUM, bits(ctx:reduce(plus, values)))
        end
      end)

      it("reduce in the documented order at every edge of a tile", function()
        local ctx <close> = gpu.context(device.id(pending))
        for _, count in ipairs { 1, 2, 255, 256, 257, 4097, 8191, 8192, 8193, 16384, 20000 } do
          local values = random(count)
          assert.are.equal(host_sum(values), ctx:reduce(plus, ctx:buffer("f32", values)), count)
        end
        assert.are.equal(0x80000000, bits(ctx:reduce(plus, ctx:buffer("f32", 9000):fill(-0.0))))
      end)

      it("round each product of a dot product before it is added", function()
        local ctx <close> = gpu.context(device.id(pending))
        local x, y, products = random(20000, 1), random(20000, 2), gpu.array("f32", 20000)
        for index = 1, #products do
          products[index] = x[index] * y[index]
        end
        local inputs = { ctx:buffer("f32", x), ctx:buffer("f32", y) }
        local output = ctx:buffer("f32", 1)
        local options = { map = gpu.op.times("f32"), output = output }
        assert.are.equal(output, ctx:reduce(plus, inputs, options))
        assert.are.equal(host_sum(products), output:read()[1])
        runners.assert_same_bits(products, ctx:map(options.map, inputs):read())
      end)

      it("scan in the documented order, also exclusively and in place", function()
        local ctx <close> = gpu.context(device.id(pending))
        local values = random(20000)
        local expected = host_scan(values)
        for _, count in ipairs { 1, 3, 2047, 2048, 2049, 4096, 8192, 20000 } do
          local buffer = ctx:buffer("f32", values:slice(1, count))
          runners.assert_same_bits(expected:slice(1, count), ctx:scan(plus, buffer):read())
          local shifted = { 7, table.unpack(expected:totable(), 1, count - 1) }
          ctx:scan(plus, buffer, { exclusive = 7, output = buffer })
          runners.assert_same_bits(gpu.array("f32", shifted), buffer:read())
        end
      end)

      it("map whole chunks and the rest, in place", function()
        local ctx <close> = gpu.context(device.id(pending))
        local is_tuned = stub(require "gpulua.stock.work", "has_tuned_kernels", true)
        finally(function()
          is_tuned:revert()
        end)
        local values = random(2048 + 259)
        local whole = ctx:buffer("f32", values)
        local x = whole:slice(1, #values - 1)
        ctx:map(plus, { x, x }, { output = x })
        local expected = gpu.array("f32", values)
        for index = 1, #x do
          expected[index] = 2 * values[index]
        end
        runners.assert_same_bits(expected, whole:read())
      end)

      it("take slices that start anywhere, and write nothing outside them #long", function()
        local ctx <close> = gpu.context(device.id(pending))
        local counting = gpu.array("f32", 30)
        for index = 1, #counting do
          counting[index] = index - 1
        end
        assert.are.equal(145, ctx:reduce(plus, ctx:buffer("f32", counting):slice(11, 20)))

        local values, count = random(20003), 20000
        local x, y = ctx:buffer("f32", values), ctx:buffer("f32", #values):fill(9)
        local input, output = x:slice(2, count + 1), y:slice(3, count + 2)
        local copy = ctx:buffer("f32", input:read())
        local function holds(expected)
          runners.assert_same_bits(expected:read(), output:read())
          assert.are.same({ 9, 9 }, { y:read()[2], y:read()[count + 3] })
        end
        ctx:scan(plus, input, { output = output })
        holds(ctx:scan(plus, copy))
        ctx:map(plus, { input, output }, { output = output })
        holds(ctx:map(plus, { copy, ctx:scan(plus, copy) }))
        assert.are.equal(ctx:dot(copy, copy), ctx:dot(input, input))

        local one = x:slice(count + 3, count + 3)
        local pipeline <close> = ctx:pipeline {
          buffers = { input = input, output = output, one = one },
          stages = {
            { name = "scan", scan = plus, input = "input", output = "output" },
            { name = "sum", sum = "input", output = "one" },
          },
        }
        assert.are.equal(ctx:sum(copy), pipeline:run():read("one")[1])
        holds(ctx:scan(plus, copy))
        assert.are.equal(0, ctx:accumulators("f32", 1):round(one):read()[1])
      end)
    end)
  end

  describe("on any device", function()
    local ctx

    setup(function()
      ctx = gpu.context(support.opencl)
    end)

    it("scan through three levels with an operator that does not commute", function()
      -- Each element is the map x -> m * x + c modulo 2^16, and the operator composes two.
      local compose = "((a >> 16) * (b >> 16)) << 16 | (((a & 65535) * (b >> 16) + b) & 65535)"
      local count = 2048 * 2049 + 5
      local maps = ctx:buffer("u32", count):fill(3 << 16 | 1)
      maps:slice(1, 1):fill(5 << 16 | 2)
      local results = ctx:scan(gpu.op.binary("u32", compose), maps):read()
      local m, c = 5, 2
      for index = 1, count do
        if index % 1021 == 0 or index > count - 3000 then
          assert(results[index] == m << 16 | c, index)
        end
        m, c = m * 3 & 65535, (c * 3 + 1) & 65535
      end
    end)

    it("reduce through three levels, counting what a select operator accepts #slow", function()
      local flags = ctx:buffer("u8", 8192 * 8192 + 3):fill(2)
      flags:slice(1, 5):fill(0)
      local count = ctx:reduce(gpu.op.plus("u32"), flags, { map = gpu.op.non_zero("u8") })
      assert.are.equal(#flags - 5, count)
    end)

    it("map between types, in place, and over nothing", function()
      local x = ctx:buffer("f32", { -1.5, 0, 2.5 })
      local positive = ctx:map(gpu.op.select("f32", "a > 0"), x)
      assert.are.same({ "u8", { 0, 0, 1 } }, { positive.type, positive:read():totable() })
      local times, empty = gpu.op.times("f32"), ctx:buffer("f32", 0)
      ctx:map(times, { x, x }, { output = x })
      assert.are.same({ 2.25, 0, 6.25 }, x:read():totable())
      assert.are.equal(0, #ctx:map(times, { empty, empty }))
      assert.are.equal(0, #ctx:scan(plus, empty))
    end)

    it("make no program and no buffer in a repeated call", function()
      local values = ctx:buffer("f32", 20000):fill(1)
      ctx:reduce(plus, values)
      local methods = require("gpulua.core").classes.context.methods
      local buffers, programs = spy.on(methods, "buffer"), spy.on(methods, "program")
      finally(function()
        buffers:revert()
        programs:revert()
      end)
      assert.are.equal(20000, ctx:reduce(gpu.op.plus("f32"), values))
      assert.spy(buffers).was.called(0)
      assert.spy(programs).was.called(0)
      ctx:scan(plus, values)
      assert.is_true(#buffers.calls > 0)
    end)

    it("refuse bad input, naming the cause", function()
      local x, short, ints = ctx:buffer("f32", 4), ctx:buffer("f32", 3), ctx:buffer("i32", 4)
      for _, case in ipairs {
        { "holds i32, where the operator needs f32", "reduce", plus, ints },
        { "at least one element", "reduce", plus, ctx:buffer("f32", 0) },
        { "binary operator of one type", "reduce", gpu.op.negate("f32"), x },
        { "binary operator of one type", "scan", gpu.op.plus { a = "f32", result = "f64" }, x },
        { "the map gives i32", "reduce", plus, ints, { map = gpu.op.abs("i32") } },
        { "the output has 4 elements", "reduce", plus, x, { output = x } },
        { "two inputs", "map", plus, x },
        { "the second input has 3 elements", "map", plus, { x, short } },
        { "not array", "scan", plus, gpu.array("f32", 4) },
        { "exclusive", "scan", plus, x, { exclusive = true } },
        { "ouput", "scan", plus, x, { ouput = x } },
        { "must be an operator", "map", "a + b", x },
      } do
        support.raises("usage", function()
          ctx[case[2]](ctx, table.unpack(case, 3))
        end, case[1])
      end
    end)

    it("refuse a closed context", function()
      local other = gpu.context(support.opencl)
      local x = other:buffer("f32", 4)
      other:reduce(plus, x)
      other:close()
      support.raises("closed", function()
        other:reduce(plus, x)
      end)
    end)
  end)

  for _, target in ipairs(runners.targets) do
    it("build with no fused instruction " .. target.title, function()
      local ctx <close> = gpu.context(target.id)
      local times = gpu.op.times("f32")
      local function dot(name, policy)
        return {
          name = name,
          reduce = plus,
          map = times,
          input = { "x", "x" },
          output = "sum",
          policy = policy,
        }
      end
      local pipeline <close> = ctx:pipeline {
        buffers = { x = { "f32", 100 }, sum = { "f32", 1 } },
        stages = {
          { name = "map", map = times, input = { "x", "x" }, output = "x" },
          { name = "scan", scan = plus, input = "x", output = "x" },
          dot("dot"),
          dot("control", support.waive("contraction")),
        },
      }
      local function fuses(stage)
        local code = pipeline:build(stage):disassemble()
        return (code:find("fma%.rn%.f32") or code:find("v_[%a_]*fmac?_f32")) ~= nil
      end
      assert.are.same({ false, false, false }, { fuses("map"), fuses("scan"), fuses("dot") })
      assert.is_true(fuses("control"))
    end)
  end
end)
