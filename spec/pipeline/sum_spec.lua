local gpu = require "gpulua"
local oracle = require "spec.support.exact_sums"
local runners = require "spec.support.runners"
local support = require "spec.support"

local INF, NAN = math.huge, 0 / 0

local function assert_same(expected, actual, message)
  local function spell(value)
    return value ~= value and "nan" or ("%a"):format(value)
  end
  assert.are.equal(spell(expected), spell(actual), message)
end

-- The sum of one array or list, or the dot product of two.
local function exact(ctx, type, inputs, options)
  local x, y = ctx:buffer(type, inputs[1]), inputs[2] and ctx:buffer(type, inputs[2])
  return y and ctx:dot(x, y, options) or ctx:sum(x, options)
end

-- Deals the terms at random into some chunks, at random places among zeros.
local function deal(case, chunk_count, length)
  local chunks, taken = {}, {}
  for index = 1, chunk_count do
    chunks[index] =
      { gpu.array(case.type, length), case.inputs[2] and gpu.array(case.type, length) }
  end
  for term = 1, #case.inputs[1] do
    local place
    repeat
      place = math.random(0, chunk_count * length - 1)
    until not taken[place]
    taken[place] = true
    for which, input in ipairs(case.inputs) do
      chunks[place // length + 1][which][place % length + 1] = input[term]
    end
  end
  return chunks
end

for _, device in ipairs(runners.devices) do
  describe("exact sums #slow " .. device.title, function()
    local shared

    local function context(pending)
      shared = shared or gpu.context(device.id(pending))
      return shared
    end

    it("equal fractions rounded once, however they are shuffled and split #tools", function()
      local ctx = context(pending)
      math.randomseed(oracle.seed)
      for index, case in ipairs(oracle.cases()) do
        local name = ("case %d, %s"):format(index, case.kind)
        assert_same(case.expected, exact(ctx, case.type, case.inputs), name)
        local shuffled = deal(case, 1, math.random(700, 9000))[1]
        assert_same(case.expected, exact(ctx, case.type, shuffled), name)
        local parts = {}
        for place, chunk in ipairs(deal(case, math.random(2, 5), math.random(400, 3000))) do
          local part = exact(ctx, case.type, chunk, { partial = true })
          parts[place] = place % 2 == 0 and part:bytes() or part
        end
        local merged = gpu.merge_sums(parts)
        assert_same(case.expected, merged:round(), name)
        assert.are.equal(
          exact(ctx, case.type, shuffled, { partial = true }):bytes(),
          merged:bytes()
        )
      end
    end)

    it("are tested to a condition of 1e300, where the plain reduce is wrong #tools", function()
      local ctx, worst = context(pending), 0
      for _, case in ipairs(oracle.cases()) do
        if case.kind == "ill-conditioned" and case.type == "f64" and not case.inputs[2] then
          local plain = ctx:reduce(gpu.op.plus("f64"), ctx:buffer("f64", case.inputs[1]))
          assert.are_not.equal(case.expected, plain)
          worst = math.max(worst, case.digits)
        end
      end
      assert.is_true(worst >= 300)
    end)

    it("treat infinities, NaN and zeros as IEEE 754 does", function()
      local ctx = context(pending)
      for type, tiny in pairs { f32 = 0x1p-149, f64 = 0x1p-1074 } do
        for index, case in ipairs {
          { 0.0, {} },
          { -0.0, { -0.0, -0.0 } },
          { 0.0, { -0.0, 0.0 } },
          { 0.0, { -1, 1 } },
          { INF, { -1, INF, INF } },
          { -INF, { -INF, 1 } },
          { NAN, { INF, -INF } },
          { NAN, { 1, NAN } },
          { NAN, { -NAN, INF } },
          { 0.0, {}, {} },
          { -0.0, { 0.0, -3 }, { -2, 0.0 } },
          { 0.0, { 0.0, -3 }, { -2, -0.0 } },
          { -0.0, { -tiny, 0 }, { tiny, 0 } },
          { -INF, { INF, 1 }, { -tiny, 1 } },
          { INF, { -2, -INF }, { -INF, -INF } },
          { NAN, { INF }, { 0 } },
          { NAN, { -0.0 }, { INF } },
          { NAN, { INF, INF }, { 1, -1 } },
          { NAN, { INF }, { NAN } },
        } do
          local name = ("%s case %d"):format(type, index)
          assert_same(case[1], exact(ctx, type, { case[2], case[3] }), name)
          local parts = { exact(ctx, type, { {} }, { partial = true }) }
          for term, x in ipairs(case[2]) do
            local inputs = { { x }, case[3] and { case[3][term] } }
            parts[term + 1] = exact(ctx, type, inputs, { partial = true }):bytes()
          end
          assert_same(case[1], gpu.merge_sums(parts):round(), name)
        end
        local zeros = gpu.array(type, 9000):fill(-0.0)
        assert_same(-0.0, exact(ctx, type, { zeros }))
        zeros[4321] = -INF
        assert_same(-INF, exact(ctx, type, { zeros }))
      end
    end)

    it("overflow no bin when each work-item takes the most terms", function()
      local ctx, count = context(pending), 1 << 17
      for type, largest in pairs { f32 = 1 - 0x1p-24, f64 = 1 - 0x1p-53 } do
        for inputs, shape in ipairs(require("gpulua.stock.sum").shapes[type]) do
          local groups, ones = shape.groups, ctx:buffer(type, count):fill(largest)
          local x = ctx:buffer(type, count)
          for exponent = 1, shape.digit do
            x:fill((-2.0) ^ exponent * largest)
            local one = x:slice(1, 1)
            local expected = count
              * (inputs == 1 and one:read()[1] or ctx:dot(one, ones:slice(1, 1)))
            shape.groups = 1
            local actual = inputs == 1 and ctx:sum(x) or ctx:dot(x, ones)
            shape.groups = groups
            assert_same(expected, actual, type .. " " .. exponent)
          end
        end
      end
    end)

    it("run as stages of a pipeline, and into a buffer", function()
      local ctx = context(pending)
      local pipeline <close> = ctx:pipeline {
        buffers = {
          x = { "f32", 3 },
          y = { "f32", { 2, 3, 2 } },
          s = { "f32", 1 },
          d = { "f32", 1 },
        },
        stages = {
          { name = "sum", sum = "x", output = "s" },
          { name = "dot", dot = { "x", "y" }, output = "d" },
        },
      }
      for middle = 1, 3 do
        pipeline:run { x = { 3e38, middle, -3e38 } }
        assert.are.same({ middle, 3 * middle }, { pipeline:read("s")[1], pipeline:read("d")[1] })
      end
      local output = pipeline:buffer("s")
      assert.are.equal(output, ctx:sum(pipeline:buffer("y"), { output = output }))
      assert.are.equal(7, output:read()[1])
    end)
  end)
end

describe("a partial sum", function()
  -- Of the f32 dot product -1.5 * 2^-149 + 3 * 5.
  local VERSION_1 =
    oracle.from_hex "4750554c5553554d0100200c000000000000000000000000000000000000d0ffffffffffffffffffffffffffffffffffff3b000000000000000000000000000000000000000000000000000000000000000000000000000000000000076f4e37"

  it("reads and writes version 1, with no device", function()
    local part = gpu.merge_sums { VERSION_1 }
    assert.are.same({ "f32", 15, VERSION_1 }, { part.type, part:round(), part:bytes() })
    assert.are.equal(45, gpu.merge_sums({ part, VERSION_1, part }):round())
  end)

  it("is refused if it is damaged, newer, or something else", function()
    local function refuses(parts, message)
      support.raises("usage", function()
        gpu.merge_sums(parts)
      end, message)
    end
    for at = 1, #VERSION_1 do
      local changed = string.char(VERSION_1:byte(at) ~ 16)
      local message = at <= 8 and "not a partial sum" or at <= 10 and "has version" or "damaged"
      refuses({ VERSION_1:sub(1, at - 1) .. changed .. VERSION_1:sub(at + 1) }, message)
      refuses({ VERSION_1:sub(1, at - 1) }, at <= 12 and "not a partial sum" or "damaged")
    end
    refuses({}, "at least one partial sum")
    refuses({ 1.5 }, "item 1 must be a partial sum or its bytes, not number")
    refuses(VERSION_1, "must be of type table")
  end)

  it("raises when it outgrows its room", function()
    support.raises("limit", function()
      local part = VERSION_1
      for _ = 1, 400 do
        part = gpu.merge_sums { part, part }
      end
    end, "2^64 terms")
  end)
end)

describe("ctx:sum and ctx:dot #slow", function()
  it("refuse bad input, naming the cause", function()
    local ctx <close> = gpu.context(support.opencl)
    local x, wide = ctx:buffer("f32", 4), ctx:buffer("f64", 4)
    for _, case in ipairs {
      { "must be f32 or f64, not i32", "sum", ctx:buffer("i32", 4) },
      { "not array", "sum", gpu.array("f32", 4) },
      { "the second input must be of type buffer", "dot", x },
      { "not 4 of f32 and 4 of f64", "dot", x, wide },
      { "not 4 of f32 and 3 of f32", "dot", x, x:slice(1, 3) },
      { "must hold 1 of f32, not 4 of f32", "sum", x, { output = x } },
      { "not both", "sum", x, { output = x:slice(1, 1), partial = true } },
      { "partial must be of type boolean", "sum", x, { partial = 1 } },
      { "parital", "dot", x, x, { parital = true } },
      {
        "two buffers, not 1",
        "pipeline",
        { buffers = { x = x }, stages = { { name = "d", dot = { "x" } } } },
      },
    } do
      support.raises("usage", function()
        ctx[case[2]](ctx, table.unpack(case, 3))
      end, case[1])
    end
    support.raises("usage", function()
      gpu.merge_sums { ctx:sum(x, { partial = true }), ctx:sum(wide, { partial = true }) }
    end, "f32 with those of f64")
  end)

  for _, target in ipairs(runners.targets) do
    it("build reproducibly, with no arithmetic on floats " .. target.title, function()
      local ctx <close> = gpu.context { device = target.id, policy = { reproducible = true } }
      local pipeline <close> = ctx:pipeline {
        buffers = { x = { "f32", 1 }, y = { "f64", 1 } },
        stages = {
          { name = "dot", dot = { "y", "y" }, output = "y" },
          { name = "control", reduce = gpu.op.plus("f32"), input = "x", output = "x" },
        },
      }
      for _, stage in ipairs { "dot", "control" } do
        local build = pipeline:build(stage)
        local adds_floats = build:disassemble():find("add[%a._]*[._]f[36][24]") ~= nil
        assert.are.same({ true, stage == "control" }, { build.reproducible, adds_floats }, stage)
      end
    end)
  end
end)
