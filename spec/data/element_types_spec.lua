local compilers = require "spec.support.compilers"
local gpu = require "gpulua"
local launch = require "spec.support.launch"
local support = require "spec.support"

local function usage(action, ...)
  support.raises("usage", action, ...)
end

local function bits_of(type, values)
  return gpu.array(type, values):view("u16"):totable()
end

describe("bf16", function()
  it("holds the upper half of an f32", function()
    assert.are.equal(0x3fc0, gpu.array("bf16", { 1.5 }):bits(1))
    local every = gpu.array("u16", 65536):range():view("bf16")
    local shifted = gpu.array("u32", 65536):range(0, 65536):view("f32")
    assert.are.equal(0, gpu.compare(gpu.array("f32", every), shifted).mismatches)
  end)

  it("takes the nearer neighbour, and the even one of a tie", function()
    local singles = gpu.array("f32", 20000):random_bits(1)
    local words = singles:view("u32")
    for i = 1, 5000 do
      words[i] = words[i] & ~0xffff | 0x7fff + i % 3
    end
    local rounded = gpu.array("bf16", singles)
    for i, x in ipairs(singles) do
      local down = words[i] >> 16
      local pair = gpu.from_bits("f32", { down << 16, (down + 1) << 16 & 0xffffffff })
      local lower, upper =
        math.abs(x - pair[1]), math.abs(math.min(math.abs(pair[2]), 2.0 ^ 128) - math.abs(x))
      local nearest = (lower < upper or lower == upper and down % 2 == 0) and down or down + 1
      assert(rounded:bits(i) == (x ~= x and 0x7fff or nearest), ("%a"):format(x))
    end
  end)

  it("is rounded once from a wider number", function()
    local wide = { 1 + 2 ^ -8 + 2 ^ -40, (1 << 40) + (1 << 32) + 1 }
    assert.are.same({ 0x3f81, 0x5381 }, bits_of("bf16", wide))
    assert.are.same({ 0x3f80, 0x5380 }, bits_of("bf16", gpu.array("f32", wide)))
  end)

  it("is compared in its own units", function()
    local actual = gpu.array("bf16", { 1, 1 })
    assert.are.equal(2, gpu.compare(actual, gpu.array("bf16", { 1, 1 + 2 ^ -6 })).max_ulp)
    assert.are.equal(0.25, gpu.compare(actual, gpu.array("f64", { 1, 1 + 2 ^ -9 })).max_ulp)
  end)
end)

describe("bool", function()
  it("takes a boolean in a fill stage, and as a scan's first result", function()
    local any = gpu.op.logical_or("bool")
    local pipeline = gpu.context(support.opencl):pipeline {
      buffers = { x = { "bool", 2 } },
      stages = {
        { name = "set", fill = "x", value = true },
        { name = "any", scan = any, input = "x", output = "x", exclusive = false },
      },
    }
    assert.are.same({ false, true }, pipeline:run():read("x"):totable())
  end)

  it("takes booleans, 0 and 1, and gives booleans", function()
    local flags = gpu.array("bool", { true, false, 1, 0, gpu.bool(true) })
    assert.are.same({ true, false, true, false, true }, flags:totable())
    assert.are.equal("\1\0\1\0\1", flags:bytes())
    assert.are.equal("array bool[2] { true, false }", tostring(flags:slice(1, 2)))
    assert.are.same({ 1, 0 }, gpu.array("f32", gpu.from_bytes("bool", "\7\0")):totable())
    assert.are.equal(3, gpu.compare(flags, gpu.array("bool", 5)).mismatches)
    assert.is_nil(gpu.array("bool", 99):random_bits(1):bytes():find("[^\0\1]"))
    usage(function()
      gpu.array("bool", { 2 })
    end, "from 0 to 1 to fit bool")
    usage(function()
      gpu.array("u8", { true })
    end, "not boolean")
  end)
end)

describe("a complex number", function()
  it("is a pair of floats, which are compared one by one", function()
    local z = gpu.array("c64", { gpu.c64(1, -2), 3 })
    assert.are.same({ 1, -2, 3, 0 }, z:view("f32"):totable())
    assert.are.same({ 1, -2 }, z[1].value)
    assert.are.equal("array c128[2] { 1-2i, 3+0i }", tostring(gpu.array("c128", z)))
    local result = gpu.compare(z, gpu.array("c128", { gpu.c128(1, -2), gpu.c128(3 + 2 ^ -21, 0) }))
    assert.are.same({ 1, 2, 2 }, { result.mismatches, result.worst, result.max_ulp })
    usage(function()
      gpu.array("f32", z)
    end, "imaginary")
    usage(function()
      gpu.op.min("c64")
    end, "takes no complex numbers")
    usage(function()
      gpu.op.identity { a = "c64", result = "f32" }
    end, "needs a complex result")
  end)
end)

-- One program has every operator, since each build takes a good part of a second.
local operators = {
  times = gpu.op.times("bf16"),
  divide = gpu.op.divide("bf16"),
  from_f64 = gpu.op.identity { a = "f64", result = "bf16" },
  from_i64 = gpu.op.identity { a = "i64", result = "bf16" },
  truth = gpu.op.identity { a = "f32", result = "bool" },
  product = gpu.op.times("c64"),
  quotient = gpu.op.divide("c128"),
  mixed = gpu.op.minus { a = "f32", b = "c64", result = "c128" },
  magnitude = gpu.op.abs("c64"),
}

local function build_operators(ctx)
  local builder = ctx:builder()
  local source = [[
    GPU_KERNEL void values(GPU_GLOBAL float *out, gpu_bf16 x, gpu_c128 z, gpu_bool flag) {
      out[0] = gpu_bf16_to_f32(x), out[1] = z.re, out[2] = z.im, out[3] = flag;
    }]]
  builder:add_type("X", "bf16"):add_type("Z", "c128"):add_type("FLAG", "bool")
  for _, name in ipairs(require("gpulua.maps").sorted_keys(operators)) do
    local op = operators[name]
    local kernel = [[
      GPU_KERNEL void $name(GPU_GLOBAL gpu_$result *y, GPU_GLOBAL gpu_$a *a, GPU_GLOBAL gpu_$b *b) {
        size_t i = gpu_global_id(0);
        y[i] = op_$name($operands);
      }]]
    local operands = op.b and "a[i], b[i]" or "a[i]"
    local words = { name = name, result = op.result, a = op.a, b = op.b or op.a }
    source = source .. kernel:gsub("%$operands", operands):gsub("%$(%a+)", words)
    builder:add_op("op_" .. name, op)
  end
  return builder:set_source(source):acquire():get_build()
end

describe("the newer element types", function()
  local spec = launch.specs(it, function(reason)
    pending(reason)
  end)

  local function apply(ctx, build, name, a, b)
    local y, x = ctx:buffer(operators[name].result, #a), ctx:buffer(a.type, a)
    build:kernel(name):launch({ global = #a, group = 1 }, y, x, b and ctx:buffer(b.type, b) or x)
    return y:read()
  end

  local function each(type, count, formula)
    local array = gpu.array(type, count)
    for i = 1, count do
      array[i] = formula(i)
    end
    return array
  end

  local function same(expected, actual)
    assert.are.equal(0, gpu.compare(actual, expected).mismatches)
  end

  spec("are rounded once by operators, for bf16 #opencl", function(ctx)
    local build, n = build_operators(ctx), 4000
    local a, b = gpu.array("bf16", n):random_bits(1), gpu.array("bf16", n):random_bits(2)
    same(
      each("bf16", n, function(i)
        return a[i] * b[i]
      end),
      apply(ctx, build, "times", a, b)
    )
    same(
      each("bf16", n, function(i)
        return a[i] / b[i]
      end),
      apply(ctx, build, "divide", a, b)
    )

    -- On and beside the ties, where going through f32 is wrong.
    local integers = each("i64", n, function(i)
      return (i % 2 * 2 - 1) * ((257 + i % 128 * 2 << 30 + i % 23) + i % 3 - 1)
    end)
    local doubles = each("f64", n, function(i)
      return integers[i] * 2.0 ^ (i % 290 - 200)
    end)
    for name, wide in pairs { from_i64 = integers, from_f64 = doubles } do
      local once = gpu.array("bf16", wide)
      same(once, apply(ctx, build, name, wide))
      assert.is_true(gpu.compare(gpu.array("bf16", gpu.array("f32", wide)), once).mismatches > 0)
    end
  end)

  spec("round each step of complex arithmetic #opencl", function(ctx)
    local build, n = build_operators(ctx), 500
    local a, b = gpu.array("c64", n):random(1, -2, 2), gpu.array("c64", n):random(2, -2, 2)
    local function product(round)
      return each("c64", n, function(i)
        local x, y = a[i].value, b[i].value
        return gpu.c64(
          round(x[1] * y[1]) - round(x[2] * y[2]),
          round(x[1] * y[2]) + round(x[2] * y[1])
        )
      end)
    end
    local actual = apply(ctx, build, "product", a, b)
    same(
      product(function(x)
        return gpu.f32(x).value
      end),
      actual
    )
    assert.is_true(gpu.compare(actual, product(tonumber)).mismatches > 0)

    local huge, z = 2.0 ^ 1000, gpu.c128
    local top = gpu.array("c128", { z(-5, 10), z(-5, 10), z(huge, huge), z(1, -1) })
    local bottom = gpu.array("c128", { z(1, 2), z(4, 2), z(huge, -huge), 0 })
    local quotients = { z(3, 4), z(0, 2.5), z(0, 1), z(math.huge, -math.huge) }
    same(gpu.array("c128", quotients), apply(ctx, build, "quotient", top, bottom))
    local one, w = gpu.array("f32", { 1 }), gpu.array("c64", { gpu.c64(3, 4) })
    assert.are.same({ -2, -4 }, apply(ctx, build, "mixed", one, w)[1].value)
    assert.are.same({ 5 }, apply(ctx, build, "magnitude", w):totable())
  end)

  spec("are arguments, and are told from other types #opencl", function(ctx)
    local build, out = build_operators(ctx), ctx:buffer("f32", 4)
    local values = build:kernel("values")
    values:launch({ global = 1 }, out, 1.5, gpu.c128(2, 3), true)
    assert.are.same({ 1.5, 2, 3, 1 }, out:read():totable())
    values:launch({ global = 1 }, out, gpu.bf16(-1), 7, gpu.bool(false))
    assert.are.same({ -1, 7, 0, 0 }, out:read():totable())
    local flags = apply(ctx, build, "truth", gpu.array("f32", { 0.25, -0.0, 256 }))
    assert.are.equal("\1\0\1", flags:bytes())
    usage(function()
      values:launch({ global = 1 }, out, gpu.f16(1), 0, true)
    end, "gpu.bf16(x), not f16")
    usage(function()
      apply(ctx, build, "from_i64", gpu.array("c64", 1))
    end, "not a buffer of c64")
    local pairs = ctx:buffer("c128", 3)
    pairs:slice(2):fill(gpu.c128(1, 2))
    assert.are.same({ 0, 0, 1, 2, 1, 2 }, pairs:read():view("f64"):totable())
  end)

  spec("take the answers of a select operator", function(ctx)
    local x, above = ctx:buffer("f32", { 1, 3 }), gpu.op.select("f32", "a > 2 // strictly")
    for _, type in ipairs { "bf16", "c64" } do
      local answers = ctx:map(above, x, { output = ctx:buffer(type, 2) })
      assert.are.equal(gpu.array(type, { 0, 1 }):bytes(), answers:read():bytes())
    end
  end)

  spec("work in the stock kernels", function(ctx)
    local z = ctx:buffer("c64", 3):fill(gpu.c64(1, 1))
    assert.are.same({ -2, 2 }, ctx:reduce(gpu.op.times("c64"), z).value)
    local x = ctx:buffer("bf16", { 256, 1, 3 })
    assert.are.same({ 512, 2, 6 }, ctx:map(gpu.op.plus("bf16"), { x, x }):read():totable())
    assert.are.same(
      { 0.5, 256, 256 },
      ctx:scan(gpu.op.plus("bf16"), x, { exclusive = 0.5 }):read():totable()
    )
  end)

  for _, compiler in ipairs { compilers.hip, compilers.cuda } do
    it("compile under the policy, and are known by name " .. compiler.tag, function()
      local build = build_operators(compiler.context())
      assert.is_true(build.conformant)
      local found = {}
      for _, symbol in ipairs(build:symbols()) do
        found[symbol.name] = require("gpulua.maps").pluck(symbol.args, "scalar")
      end
      assert.are.same({ "f32", "bf16", "c128", "u8" }, found.values)
      assert.are.same({ "c128", "f32", "c64" }, found.mixed)
    end)
  end

  it("are known by CUDA's names #cuda", function()
    local build = compilers.cuda
      .context()
      :program([[
      struct __nv_bfloat16 { unsigned short x; };
      struct __nv_bfloat162 { __nv_bfloat16 x, y; };
      __global__ void mangled(__nv_bfloat162 *pairs, __nv_bfloat16 x) {}
      extern "C" __global__ void plain(__nv_bfloat162 *pairs, __nv_bfloat16 x) {}]])
      :build()
    assert.are.equal(2, #build:symbols())
    for _, symbol in ipairs(build:symbols()) do
      local pairs, x = table.unpack(symbol.args)
      assert.are.same({ "bf16", 2, "bf16" }, { pairs.scalar, pairs.lanes, x.scalar })
    end
  end)

  it("round every f32 to the bf16 that CUDA's own conversion gives #gpu", function()
    if not support.gpu("cuda") then
      return pending("needs an NVIDIA GPU")
    end
    local ctx = gpu.context(support.gpu("cuda"))
    local program = ctx
      :builder()
      :add_type("T", "bf16")
      :set_source([[
      #include <cuda_bf16.h>
      #define X x[gpu_global_id(0)]
      #define Y y[gpu_global_id(0)]
      GPU_KERNEL void ours(const float *x, T *y) { Y = gpu_f32_to_bf16(X); }
      GPU_KERNEL void theirs(const float *x, __nv_bfloat16 *y) { Y = __float2bfloat16_rn(X); }
      GPU_KERNEL void cut(const float *x, __nv_bfloat16 *y) { Y = __float2bfloat16_rz(X); }
    ]])
      :get_program()
    local function mismatches(kernel)
      local args = { gpu.every("f32"), gpu.out("bf16") }
      local row = gpu.experiment({
        program = program,
        kernel = kernel,
        args = args,
        nan = "bits",
        reference = "theirs",
        store = false,
      }).rows[1]
      assert.are.equal(1 << 32, row.count)
      return row.mismatches
    end
    assert.are.equal(0, mismatches("ours"))
    assert.is_true(mismatches("cut") > 0)

    local x, y = gpu.array("f32", 1 << 22):random_bits(1), ctx:buffer("bf16", 1 << 22)
    program:build():kernel("theirs"):launch({ global = #x }, ctx:buffer("f32", x), y)
    assert.is_true(y:read():bytes() == gpu.array("bf16", x):bytes())
  end)
end)

describe("an experiment", function()
  local program = gpu.context(support.opencl):program([[
    #define X x[get_global_id(0)]
    #define Y y[get_global_id(0)]
    kernel void twice(global ushort *x, global ushort *y) { Y = as_uint(2 * as_float(X << 16)) >> 16; }
    kernel void bumped(global ushort *x, global ushort *y) { Y = X + 0x80; }
    kernel void turn(global float2 *x, global float2 *y, global uchar *z) { Y = X.yx, *z = 1; }
  ]])

  it("sweeps every bf16", function()
    local args = { gpu.every("bf16", { from = 0, to = 1e38 }), gpu.out("bf16") }
    local row = gpu.experiment({
      program = program,
      kernel = "bumped",
      args = args,
      repeats = 1,
      reference = "twice",
      store = false,
    }).rows[1]
    -- Adding one to the exponent doubles all but zero and the subnormals.
    assert.are.same(
      { 0x7e97, 128, 128, 0 },
      { row.count, row.mismatches, row.max_ulp, row.worst.input }
    )
  end)

  it("compares and reports complex and boolean outputs", function()
    local args = { gpu.array("c64", { gpu.c64(1, 2) }), gpu.out("c64", 1), gpu.out("bool", 1) }
    local result = gpu.experiment {
      program = program,
      kernel = "turn",
      launch = { global = 1 },
      args = args,
      reference = { { gpu.c64(2, -1) }, { true } },
      repeats = 1,
      store = false,
    }
    assert.are.equal(1, result.rows[1].mismatches)
    assert.matches("element 1 is 2+1i, not 2-1i", tostring(result), 1, true)
  end)
end)
