local compilers = require "spec.support.compilers"
local core = require "gpulua.core"
local gpu = require "gpulua"
local oracle = require "spec.support.exact_sums"
local runners = require "spec.support.runners"
local support = require "spec.support"

local SOURCE = [[
#include <gpulua.h>
#define SCATTER(T)                                                                     \
  GPU_KERNEL void scatter_##T(GPU_GLOBAL gpu_accumulators_##T *sums,                   \
                              GPU_GLOBAL const int *to, GPU_GLOBAL const gpu_##T *x) { \
    gpu_accumulate(sums, to[gpu_global_id(0)], x[gpu_global_id(0)]);                   \
  }
SCATTER(f32)
SCATTER(f64)
]]
local REPRODUCIBLE = { policy = { reproducible = true, warnings = "error" } }

local TERMS = 1 << 26
-- Of the 1,000 sums of that many terms in bench/kernels/scatter.h.
local SCATTER_DIGEST = "26ed4527b3b89d957f54a4d04b76cf48c1a477afe8913026c9bbfd1801d09fb6"

-- Checks `runs` scatter-adds against one of integers. Gives its digest and those of the float twin.
local function scatter(device, terms, runs)
  local ctx <close> = gpu.context(device)
  local build = ctx
    :program({
      file = support.root .. "/bench/kernels/scatter.h",
      defines = { REAL = "float", BITS = "unsigned", SUMS = "gpu_accumulators_f32" },
    })
    :build()
  local function run(kernel, sums)
    build:kernel(kernel):launch({ global = terms, group = 256 }, sums, 1000)
    return sums
  end
  local expected = gpu.array("f32", run("scatter_integers", ctx:buffer("i64", 1000)):read())
  local sums, twins = ctx:accumulators("f32", 1000), {}
  for index = 1, runs do
    run("scatter_exact", sums:clear().buffer)
    runners.assert_same_bits(expected, sums:read())
    twins[index] = core.digest(run("scatter_floats", ctx:buffer("f32", 1000)):read():bytes())
  end
  return core.digest(expected:bytes()), twins
end

for _, device in ipairs(runners.devices) do
  -- Only the long run has the time for every OpenCL runtime.
  local title = oracle.is_long and device.title or device.title:gsub(" #opencl", "")
  describe("accumulators #slow " .. title, function()
    local ctx, build

    local function prepare(pending)
      ctx = ctx or gpu.context(device.id(pending))
      build = build or ctx:program(SOURCE):build(REPRODUCIBLE)
    end

    local function add(sums, to, values, type)
      local x = ctx:buffer(type or sums.type, values)
      local kernel = build:kernel("scatter_" .. x.type)
      kernel:launch({ global = #x, group = 1 }, sums, ctx:buffer("i32", to), x)
      return sums
    end

    it("give each sum of fractions, rounded once #tools", function()
      prepare(pending)
      for _, type in ipairs { "f32", "f64" } do
        local to, values, expected = {}, {}, {}
        for _, case in ipairs(oracle.cases()) do
          if case.type == type and not case.inputs[2] then
            for _, value in ipairs(case.inputs[1]) do
              to[#to + 1], values[#values + 1] = #expected, value
            end
            expected[#expected + 1] = case.expected
          end
        end
        local sums <close> = add(ctx:accumulators(type, #expected), to, values)
        runners.assert_same_bits(gpu.array(type, expected), sums:read())
        local rounded = gpu.array(type, #expected)
        for index, part in ipairs(sums:partials()) do
          rounded[index] = part:round()
        end
        runners.assert_same_bits(gpu.array(type, expected), rounded)
      end
    end)

    it("start at +0, keep infinities and NaN apart, and go on until cleared", function()
      prepare(pending)
      local inf = math.huge
      for _, type in ipairs { "f32", "f64" } do
        local sums <close> = ctx:accumulators(type, 6)
        add(sums, { 0, 1, 2, 3, 3, 4, 5 }, { -0.0, inf, -inf, inf, -inf, 0 / 0, 1 })
        add(sums, { 1, 5 }, { -1, 2 })
        runners.assert_same_bits(gpu.array(type, { 0, inf, -inf, 0 / 0, 0 / 0, 3 }), sums:read())
        assert.are.equal(inf, 1 / sums:partials()[1]:round())
        sums.buffer:fill(7)
        add(sums:clear(), { 3 }, { 4 })
        runners.assert_same_bits(gpu.array(type, { 0, 0, 0, 4, 0, 0 }), sums:round():read())
      end
    end)

    it("round a word that is as full as 2^32 terms can make it", function()
      prepare(pending)
      for _, sign in ipairs { 1, -1 } do
        local value, sums = sign * (0x1p18 - 0x1p-6), ctx:accumulators("f32", 1)
        local words = add(sums, { 0 }, { value }).buffer:read()
        for index = 17, #words do
          assert(words[index] == 0 or words[index] == sign * (0x80000000 - 128))
          words[index] = words[index] << 32
        end
        sums.buffer:write(words)
        assert.are.same(
          { value * 2 ^ 32, value * 2 ^ 32 },
          { sums:read()[1], sums:partials()[1]:round() }
        )
      end
    end)

    it("tell of a bad index or type, and write nothing for it", function()
      prepare(pending)
      local sums <close> = ctx:accumulators("f32", 2)
      for _, case in ipairs {
        { 2, "f32", "not from 0 to 1" },
        { -1, "f32", "not from 0 to 1" },
        { 0, "f64", "did not take them as gpu_accumulators_f32" },
      } do
        add(sums:clear(), { case[1] }, { 1 }, case[2])
        for _, method in ipairs { sums.read, sums.partials } do
          support.raises("usage", function()
            method(sums)
          end, case[3])
        end
        runners.assert_same_bits(gpu.array("f32", 2):fill(0 / 0), sums:round():read())
        runners.assert_same_bits(gpu.array("u64", 66), sums.buffer:slice(17):read())
      end
    end)

    it(
      "stand for their buffer in a launch until they are closed, as no other table does",
      function()
        prepare(pending)
        local sums, kernel = ctx:accumulators("f32", 1), build:kernel "scatter_f32"
        local function launch(first)
          kernel:launch({ global = 1 }, first, ctx:buffer("i32", 1), ctx:buffer("f32", { 2 }))
        end
        launch(sums)
        launch(sums.buffer)
        assert.are.equal(4, sums:read()[1])
        support.raises("usage", function()
          launch { buffer = sums.buffer }
        end, "not table")
        support.raises("usage", function()
          launch(ctx:buffer("f32", 64))
        end, "not a buffer of f32; it takes what ctx:accumulators")
        sums:close()
        support.raises("closed", function()
          launch(sums)
        end)
      end
    )

    it("are cleared and rounded in a pipeline", function()
      prepare(pending)
      local launch = { name = "add", program = ctx:program(SOURCE), kernel = "scatter_f32" }
      launch.launch, launch.args = { global = 4, group = 1 }, { "sums", "to", "x" }
      launch.policy = REPRODUCIBLE.policy
      local pipeline <close> = ctx:pipeline {
        buffers = {
          sums = ctx:accumulators("f32", 2),
          to = { "i32", { 0, 0, 1, 0 } },
          x = { "f32", { 1e30, 3, 5, -1e30 } },
          totals = { "f32", 2 },
        },
        stages = {
          { name = "clear", clear = "sums" },
          launch,
          { name = "round", round = "sums", output = "totals" },
        },
      }
      assert.are.same({ 3, 5 }, pipeline:run():run():run():read("totals"):totable())
    end)
  end)
end

describe("a scatter-add with mixed exponents #slow", function()
  local terms, tag = 1 << 16, ""
  if oracle.is_long then
    terms, tag = TERMS, " #opencl"
  end

  it("is exact, where its twin of float atomics is not" .. tag, function()
    local digest, twins = scatter(support.opencl, terms, 1)
    assert.are_not.equal(digest, twins[1])
    assert.are.equal(terms == TERMS, digest == SCATTER_DIGEST, digest)
  end)

  for _, backend in ipairs { "cuda", "opencl" } do
    it(
      ("has PoCL's result in 100 runs through %s, where its twin varies #gpu"):format(backend),
      function()
        local digest, twins = scatter(support.gpu(backend) or pending("needs a GPU"), TERMS, 100)
        assert.are.equal(SCATTER_DIGEST, digest)
        assert.is_true(require("pl.Set").len(require "pl.Set"(twins)) > 1)
      end
    )
  end
end)

describe("gpu_accumulate", function()
  for _, target in ipairs {
    { "#hip", "hip:gfx90a", "atomic_add_x2" },
    { "#cuda", "cuda:sm_90", "%.add%.u64" },
    { "#nvcc", "cuda:sm_90", "%.add%.u64", compiler = "nvcc" },
    oracle.is_long and { "#hipcc", "hip:gfx90a", "atomic_add_x2", compiler = "hipcc" } or nil,
  } do
    it("is one integer atomic for f32 and two for f64, and reproducible " .. target[1], function()
      local ctx <close> = gpu.context(target[2])
      local build = ctx:program({ source = SOURCE, compiler = target.compiler }):build(REPRODUCIBLE)
      assert.is_true(build.reproducible)
      assert.are.equal(3, select(2, build:disassemble():gsub(target[3], "")))
    end)
  end

  for _, compiler in ipairs { compilers.opencl, compilers.cuda } do
    it(
      "is named by the warning about float atomics "
        .. (compiler == compilers.cuda and "#cuda" or "on OpenCL"),
      function()
        local call = compiler == compilers.opencl and "atomic_xchg(x, 1.0f)" or "atomicAdd(x, 1.0f)"
        local program = compiler.context():program(("%s { %s; }"):format(compiler.kernel, call))
        support.raises("fp_policy", function()
          program:build(REPRODUCIBLE)
        end, "not reproducible; gpu_accumulate in <gpulua.h>")
      end
    )
  end

  it("is compiled again by a gpulua that has another text for it #slow", function()
    local directory = support.directory()
    local other = directory .. "/gpulua"
    for _, ending in ipairs { "", "-worker", "-audit.so" } do
      local original = support.executable .. ending
      assert.are.equal(0, support.execute({ "cp", original, directory }).status)
      support.write(other .. ending, (support.read(original):gsub("an exact atomic", string.upper)))
    end
    local code = ([[
      local ctx = require("gpulua").context(%q)
      local build = ctx:program({ name = "sums", source = %q }):build()
      print(ctx:program("#include <gpulua.h>\nGPU_KERNEL void k() {}"):build().cache)
      print(build.cache, build:explain())]]):format(support.opencl, SOURCE)
    local options = { env = { GPULUA_CACHE_DIR = directory .. "/cache" } }
    assert.matches("^miss\nmiss", support.gpulua({ "-e", code }, options).stdout)
    local second = support.execute({ other, "-e", code }, options).stdout
    assert.matches("^disk\nmiss.*accumulators or standard headers changed", second)
  end)

  for _, compiler in ipairs { compilers.opencl, compilers.hip } do
    local tag = compiler == compilers.hip and compiler.tag or "on OpenCL"
    it("is absent from a program that names neither type " .. tag, function()
      local function build(own, statement)
        local source = ("#include <gpulua.h>\n%s\n%s { %s; }"):format(
          own,
          compiler.kernel,
          statement
        )
        return compiler.context():program(source):build()
      end
      assert.are.equal(
        "k",
        build("enum { a, gpu_accumulate };", "*x = gpu_accumulate"):symbols()[1].name
      )
      -- OpenCL C would only warn of the pointer.
      assert.has_error(function()
        build("", "gpu_accumulate(x, 0, 1.0f)")
      end)
    end)
  end
end)

describe("ctx:accumulators", function()
  it("takes the memory that the manual says, and refuses bad input", function()
    local ctx <close> = gpu.context(support.opencl)
    local sums, x = ctx:accumulators("f64", 3), ctx:buffer("f32", 3)
    assert.are.equal(128 + 3 * 2088, 8 * #sums.buffer)
    assert.are.equal(128 + 3 * 264, 8 * #ctx:accumulators("f32", 3).buffer)
    local plain = { buffers = { x = x }, stages = { { name = "clear", clear = "x" } } }
    local filled = { buffers = { s = sums }, stages = { { name = "zero", fill = "s", value = 0 } } }
    for _, case in ipairs {
      { "usage", "take clear and not fill", ctx.pipeline, ctx, filled },
      { "usage", "must be f32 or f64, not f16", ctx.accumulators, ctx, "f16", 1 },
      { "usage", "at least 1, not 0", ctx.accumulators, ctx, "f32", 0 },
      { "limit", "no device has the memory", ctx.accumulators, ctx, "f32", 1 << 61 },
      { "usage", "must hold 3 of f64, not 3 of f32", sums.round, sums, x },
      { "usage", "'x' is a plain buffer", ctx.pipeline, ctx, plain },
    } do
      support.raises(case[1], function()
        case[3](table.unpack(case, 4))
      end, case[2])
    end
    sums:close()
    support.raises("closed", function()
      sums:read()
    end)
  end)
end)
