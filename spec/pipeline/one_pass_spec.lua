-- The scan that NVIDIA's GPUs take, against the one that stock_spec.lua holds to the documented order.

local gpu = require "gpulua"
local runners = require "spec.support.runners"
local scan = require "gpulua.stock.scan"
local support = require "spec.support"
local work = require "gpulua.stock.work"

local shape, has_tuned_kernels = scan.shape, work.has_tuned_kernels

local function scan_in(passes, ctx, buffer, options)
  work.has_tuned_kernels = function()
    return passes == 1
  end
  return ctx:scan(gpu.op.plus(buffer.type), buffer, options):read()
end

describe("the scan in one pass", function()
  after_each(function()
    scan.shape, work.has_tuned_kernels = shape, has_tuned_kernels
  end)

  for _, device in ipairs { { "on OpenCL", support.opencl }, { "on CUDA #gpu", support.gpu("cuda") } } do
    for type, patience in pairs { f32 = 1, f64 = 1 << 10 } do
      it(
        ("has the same bits if groups give up after %d reads, %s #long"):format(patience, device[1]),
        function()
          local ctx <close> = gpu.context(device[2] or pending("needs an NVIDIA GPU"))
          -- With these small tiles and digits, the last count reaches four levels of the board.
          scan.shape =
            { GPULUA_GROUP = 64, GPULUA_CHUNKS = 2, GPULUA_DIGIT = 2, GPULUA_PATIENCE = patience }
          for _, count in ipairs { 0, 1, 3, 511, 512, 513, 2048, 32768, 512 * 83 + 9 } do
            local buffer = ctx:buffer(type, gpu.array(type, count):random(count, -1, 1))
            runners.assert_same_bits(scan_in(2, ctx, buffer), scan_in(1, ctx, buffer))
            local expected = scan_in(2, ctx, buffer, { exclusive = 7 })
            local actual = scan_in(1, ctx, buffer, { exclusive = 7, output = buffer })
            runners.assert_same_bits(expected, actual)
          end
        end
      )
    end
  end

  for _, id in ipairs { "cuda", support.opencl } do
    it("has the same bits for every width of element, on " .. id .. " #gpu", function()
      local ctx <close> = gpu.context(support.gpu("cuda") and id or pending("needs an NVIDIA GPU"))
      for _, type in ipairs {
        "u8",
        "bf16",
        "f32",
        "i64",
        "f64",
        "c64",
        "c128",
        id == "cuda" and "f16" or nil,
      } do
        local parts = ({ c64 = "f32", c128 = "f64" })[type]
        local values = gpu.array(parts or type, 2 * (8192 * 273 + 77))
        values = type:find("^[ui]") and values:random_bits(1) or values:random(1, -1, 1)
        local buffer = ctx:buffer(type, values:view(type))
        runners.assert_same_bits(scan_in(2, ctx, buffer), scan_in(1, ctx, buffer))
      end
    end)
  end

  it("is taken only under NVIDIA's own compilers", function()
    for toolchain, expected in pairs { ["NVIDIA OpenCL 580.95"] = true, ["PoCL 7.1"] = false } do
      local device = { backend = "opencl", vendor = "NVIDIA Corporation", toolchain = toolchain }
      assert.are.equal(expected, has_tuned_kernels(device))
    end
  end)

  it(
    "takes an operator that does not commute, and defines with its variables' names #long",
    function()
      scan.shape = { GPULUA_GROUP = 64, GPULUA_CHUNKS = 2, GPULUA_DIGIT = 2, GPULUA_PATIENCE = 9 }
      local ctx <close> = gpu.context(support.opencl)
      local x = gpu.array("u32", 512 * 21 + 7):random_bits(1)
      local op = gpu.op.binary("u32", "a * k + b * size")
      local expected = ctx:scan(gpu.op.binary("u32", "a * 3 + b * 5"), ctx:buffer("u32", x)):read()
      work.has_tuned_kernels = function()
        return true
      end
      local pipeline <close> = ctx:pipeline {
        defines = { k = 3 },
        options = "-D size=5",
        buffers = { x = x },
        stages = { { name = "scan", scan = op, input = "x", output = "x" } },
      }
      runners.assert_same_bits(expected, pipeline:run():read("x"))
    end
  )

  it("gives way to the first release's kernels if only those are stored", function()
    local code = [[
      local gpu = require "gpulua"
      require("gpulua.stock.work").has_tuned_kernels = function() return %s end
      local ctx, plus = gpu.context(%q), gpu.op.plus("f32")
      local x = ctx:buffer("f32", { 1, 2, 3 })
      local stages = {
        { name = "map", map = plus, input = { "x", "x" }, output = "x" },
        { name = "scan", scan = plus, input = "x", output = "x" },
      }
      ctx:pipeline({ buffers = { x = x }, stages = stages }):run()
      print(ctx:scan(plus, ctx:map(plus, { x, x })):read()[3])]]
    local cache = support.directory()
    local function run(is_tuned, mode)
      local env = { GPULUA_CACHE_DIR = cache, GPULUA_CACHE = mode }
      return support.gpulua({ "-e", code:format(is_tuned, support.opencl) }, { env = env })
    end
    assert.matches("stock map_chunks", run(true, "require").stderr)
    assert.are.equal("40.0\n", run(false, "on").stdout)
    assert.are.equal("40.0\n", run(true, "require").stdout)
  end)

  it("gives way to two passes on other targets and in a check #cuda #oclgrind", function()
    local count = 16384 + 5
    local function pipeline(x)
      local stage = { name = "s", scan = gpu.op.plus(x.type), input = "x", output = "x" }
      return gpu.context("cuda:sm_90"):pipeline { buffers = { x = x }, stages = { stage } }
    end
    local sums, terms = gpu.array("u8", count), gpu.array("f32", count)
    for index = 1, count do
      sums[index] = index % 256
    end
    local report = gpu.experiment {
      pipeline = pipeline(gpu.array("u8", count):fill(1)),
      outputs = { "x" },
      targets = { support.opencl },
      reference = { sums },
    }
    assert.are.equal(0, report.rows[1].mismatches)
    -- A shadow would not survive the board.
    terms[1], terms[2], terms[16385] = 1, 1e-6, -1
    assert.are.equal("cancellation", gpu.check({ pipeline = pipeline(terms) }).findings[1].kind)
  end)

  it("builds for elements that are classes and structs #cuda", function()
    local stages, buffers = {}, {}
    for index, type in ipairs { "f16", "c128" } do
      buffers[type] = { type, 5 }
      stages[index] = { name = type, scan = gpu.op.plus(type), input = type, output = type }
    end
    local pipeline <close> =
      gpu
        .context("cuda:sm_90")
        :pipeline { buffers = buffers, stages = stages, policy = { reproducible = true } }
    for type in pairs(buffers) do
      local build = pipeline:build(type)
      assert.are.same({ true, true, "" }, { build.conformant, build.reproducible, build.log })
      assert.matches("finish_tiles", build:disassemble())
    end
  end)
end)
