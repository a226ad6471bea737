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

  it("is edited in Intel's code for AVX-512, whatever processor compiles it", function()
    if not gpu.context(support.opencl).device.toolchain:find "^Intel" then
      return
    end
    local code = ([[
      local repairs = package.loadlib(%q, "luaopen_repairs")()
      local program = gpu.context(%q):program(%q)
      local strict = program:build()
      local waived = program:build { policy = { waive = { "signed_zeros" }, reason = "a control" } }
      print(strict.fp.signed_zeros, repairs.miscasts(strict:binary()), repairs.miscasts(waived:binary()))
    ]]):format(support.build_dir .. "/fixtures/repairs.so", support.opencl, source "float")
    local env = { CL_CONFIG_CPU_TARGET_ARCH = "skx" }
    assert.are.equal("enforced\tfalse\ttrue", (support.script(code, { env = env })))
  end)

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

  it("leaves alone an offset and a constant that spell the instruction", function()
    local ctx = gpu.context(support.opencl)
    local far = 0x0a79e3c4 // 4
    local program =
      ctx:program(("kernel void k(global int *x, long n) { x[n + %d] = 960; }"):format(far))
    local build, x = program:build(), ctx:buffer("i32", 1)
    build:kernel("k"):launch({ global = 1 }, x, -far)
    assert.are.same({ 960, "enforced" }, { x:read()[1], build.fp.signed_zeros })
  end)
end)

describe("the repair of casts in Intel's binary", function()
  local ROUND = "\xc4\xe3\x79\x0a\xc0\x03" -- vroundss $3, %xmm0, %xmm0, %xmm0

  -- An ELF file with `count` executable sections, which are all the same bytes.
  local function elf(bytes, count)
    local header = ("<c40I8c12I2I2"):pack("\127ELF", 64 + #bytes, "", count or 1, 0)
    return header .. bytes .. ("<I8I8I8I8I8c24"):pack(0, 4, 0, 64, #bytes, ""):rep(count or 1)
  end

  -- Whether the code is edited, and the rules that are left unverified.
  local function repair(code)
    local binary = elf(elf(code))
    local repaired, unverified = repairs.casts(binary)
    return { repaired ~= binary, table.unpack(unverified) }
  end

  for what, before in pairs {
    ["an offset"] = "\xc7\x80" .. ROUND .. "\0\0",
    ["a 64-bit constant"] = "\x48\xb8\0" .. ROUND .. "\0",
    ["a constant and the next instruction"] = "\x48\xb8\0\0\0" .. ROUND .. "\xc1",
    ["a constant that looks like the start of a longer one"] = "\xb8\0\0\x48\xb8",
  } do
    it("tells the instruction from " .. what, function()
      assert.are.same({ false }, repair(before))
      assert.are.same({ true }, repair(before .. ROUND))
    end)
  end

  it("edits nothing after an instruction that it does not know", function()
    assert.are.same({ false }, repair "\x06\x90")
    assert.are.same({ false, "signed_zeros" }, repair("\x06\xb8" .. ROUND))
    assert.are.same({ false, "signed_zeros" }, repair("\x2e" .. ROUND))
  end)

  it("suspects sections that overlap, instead of reading them again and again", function()
    local code = ("\x90"):rep(1000)
    assert.is_false(repairs.miscasts(elf(elf(code))))
    assert.is_true(repairs.miscasts(elf(elf(code, 2))))
    assert.is_true(repairs.miscasts(elf(elf(code), 2)))
  end)
end)
