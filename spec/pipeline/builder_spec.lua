local gpu = require "gpulua"
local runners = require "spec.support.runners"
local support = require "spec.support"

local APPLY = [[
GPU_KERNEL void apply(GPU_GLOBAL T *x) {
  x[0] = OP(x[0], x[1]);
}
]]

-- Each stock operator, its operands, and what it must give.
local nan, inf = 0 / 0, math.huge
local stock_cases = {
  { "plus", "f32", { 1.5, 2 }, 3.5 },
  { "minus", "i32", { 1, 3 }, -2 },
  { "times", "u64", { 1 << 31, 6 }, 6 << 31 },
  { "divide", "f64", { 1, 4 }, 0.25 },
  { "min", "i8", { 3, -4 }, -4 },
  { "min", "f32", { 0.0, -0.0 }, -0.0 },
  { "min", "f32", { -0.0, 0.0 }, -0.0 },
  { "min", "f32", { nan, 1 }, nan },
  { "min", "f64", { 1, nan }, nan },
  { "min", "f32", { inf, 2 }, 2 },
  { "max", "u8", { 200, 100 }, 200 },
  { "max", "f32", { 0.0, -0.0 }, 0.0 },
  { "max", "f32", { -0.0, 0.0 }, 0.0 },
  { "max", "f64", { nan, 1 }, nan },
  { "max", "f32", { 1, nan }, nan },
  { "logical_and", "f32", { 0.5, 2 }, 1 },
  { "logical_and", "i16", { 0, 2 }, 0 },
  { "logical_or", "u16", { 0, 2 }, 1 },
  { "logical_or", "u32", { 0, 0 }, 0 },
  { "identity", "i64", { -7 }, -7 },
  { "negate", "f32", { 0.0 }, -0.0 },
  { "abs", "f32", { -0.0 }, 0.0 },
  { "abs", "f64", { -1e-300 }, 1e-300 },
  { "abs", "i32", { -5 }, 5 },
  { "non_zero", "f32", { 0.25 }, 1 },
  { "non_zero", "i32", { 0 }, 0 },
}

-- One kernel that puts case i's result in element i. Operands come from the buffer too.
local function stock_builder(ctx)
  local builder, lines = ctx:builder(), {}
  for index, case in ipairs(stock_cases) do
    builder:add_op("OP" .. index, gpu.op[case[1]](case[2]))
    local operands = #case[3] == 2 and "a[@], b[@]" or "a[@]"
    lines[index] = ("a[@] = OP%d(%s);"):format(index, operands):gsub("@", index - 1)
  end
  local source = "GPU_KERNEL void cases(GPU_GLOBAL double *a, GPU_GLOBAL double *b) {\n%s\n}"
  return builder:set_source(source:format(table.concat(lines, "\n")))
end

local PORTABLE = [[
#include <gpulua.h>

GPU_FUNCTION int mirror(GPU_LOCAL const int *row, int place) {
  return row[3 - place];
}

GPU_KERNEL void indices(GPU_GLOBAL gpu_i32 *GPU_RESTRICT out, gpu_i64 wide, gpu_u8 narrow) {
  GPU_SHARED int ids[8];
  const int id = gpu_global_id(1) * gpu_global_size(0) + gpu_global_id(0);
  ids[gpu_local_id(1) * gpu_local_size(0) + gpu_local_id(0)] = id;
  gpu_barrier();
  out[3 * id] = mirror(ids + 4 * gpu_local_id(1), gpu_local_id(0));
  out[3 * id + 1] = gpu_group_id(1) * gpu_group_count(0) + gpu_group_id(0);
  out[3 * id + 2] = (int)(wide >> 40) + narrow + gpu_global_size(2) + gpu_global_id(2);
}
]]

describe("the builder", function()
  local ctx

  setup(function()
    ctx = gpu.context(support.opencl)
  end)

  local function applying(op)
    return ctx:builder():set_name("apply"):add_type("T", op.a):add_op("OP", op):set_source(APPLY)
  end

  local function apply(builder, values)
    local x = ctx:buffer(values.type, values)
    builder:acquire():make_kernel():launch({ global = 1 }, x)
    return x:read()
  end

  it("keys a build by its content, never by its name", function()
    local builder = applying(gpu.op.plus("i32"))
    assert.are.equal(8, apply(builder, gpu.array("i32", { 5, 3 }))[1])
    local first = builder:get_build()
    builder:add_op("OP", gpu.op.binary("i32", "a - b // the difference"))
    support.raises("usage", function()
      builder:make_kernel()
    end, "acquire")
    assert.are.equal(2, apply(builder, gpu.array("i32", { 5, 3 }))[1])
    assert.are_not.equal(first.key, builder:get_build().key)

    local again = applying(gpu.op.plus("i32")):acquire():get_build()
    assert.are.same({ first.key, "memory" }, { again.key, again.cache })
    assert.are.equal("memory", builder:acquire():get_build().cache)
  end)

  it("keeps the policy inside an operator, unless it is waived", function()
    local builder = applying(gpu.op.binary("f32", "a * a + b"))
    local values = gpu.from_bits("f32", { 0x3f800800, 0xbf801000 })
    assert.are.equal(0, apply(builder, values):bits(1))
    assert.are.equal(
      0x33800000,
      apply(builder:set_policy(support.waive("contraction")), values):bits(1)
    )
  end)

  it("screens options and operators", function()
    local builder = applying(gpu.op.plus("i32")):acquire():set_options("-cl-fast-relaxed-math")
    support.raises("fp_policy", function()
      builder:acquire()
    end, "-cl-fast-relaxed-math")
    local relaxing = gpu.op.binary("f32", "({\n#pragma OPENCL FP_CONTRACT ON\na * a + b; })")
    local err = support.raises("fp_policy", function()
      applying(relaxing):acquire()
    end)
    assert.are.same({ "operator OP", 2 }, { err.file, err.line })
  end)

  it("lets a later define, type or operator replace an earlier one of that name", function()
    local builder = applying(gpu.op.times("i32")):add_type("T", "f32"):add_type("T", "i32")
    builder:add_define("OP(x, y)", "x"):add_define("OP(a, b)", "a"):add_op("OP", gpu.op.plus("i32"))
    assert.are.equal(8, apply(builder, gpu.array("i32", { 5, 3 }))[1])
    assert.are.equal(
      applying(gpu.op.plus("i32")):acquire():get_build().key,
      builder:get_build().key
    )
  end)

  it("leaves its kernels usable when it is closed", function()
    local builder = applying(gpu.op.plus("i32"))
    local kernel, x = builder:acquire():make_kernel(), ctx:buffer("i32", { 1, 2 })
    assert.are.equal("builder apply (acquired)", tostring(builder))
    builder:close()
    builder:close()
    kernel:launch({ global = 1 }, x)
    assert.are.equal(3, x:read()[1])
    support.raises("closed", function()
      builder:acquire()
    end, "builder")
  end)

  it("refuses bad input, naming the cause", function()
    local builder = ctx:builder()
    local plus = gpu.op.plus("f32")
    for _, case in ipairs {
      { "set_source", builder.acquire, builder },
      { "':'", builder.set_name, "x", "y" },
      { "C identifier", builder.add_op, builder, "A(); int b", plus },
      { "C identifier", builder.add_define, builder, "A\n#pragma", 1 },
      { "f32", builder.add_type, builder, "T", "float" },
      { "must be an operator", builder.add_op, builder, "OP", "a + b" },
      { 'gpu.op.plus("f32")', builder.add_op, builder, "OP", gpu.op.plus },
      { "not table", builder.add_define, builder, "A", {} },
      { "empty", gpu.op.binary, "f32", " " },
      { "reslt", gpu.op.unary, { a = "f32", reslt = "i32" }, "a" },
      { "not nil", gpu.op.plus },
    } do
      support.raises("usage", function()
        case[2](table.unpack(case, 3))
      end, case[1])
    end
    support.raises("usage", function()
      plus.expression = "a - b"
    end, "expression")
  end)

  for _, device in ipairs(runners.devices) do
    describe(device.title, function()
      it("computes the stock operators", function()
        local context <close> = gpu.context(device.id(pending))
        local a, b, expected = {}, {}, {}
        for index, case in ipairs(stock_cases) do
          a[index], b[index], expected[index] = case[3][1], case[3][2] or 0, case[4]
        end
        local results = context:buffer("f64", a)
        local kernel = stock_builder(context):acquire():make_kernel("cases")
        kernel:launch({ global = 1 }, results, context:buffer("f64", b))
        runners.assert_same_bits(gpu.array("f64", expected), results:read())
      end)

      it("passes float defines bit for bit, and mixes types", function()
        local context <close> = gpu.context(device.id(pending))
        local out = context:buffer("f64", 4)
        context
          :builder()
          :add_define("THIRD", 1 / 3)
          :add_define("TINY", gpu.f32(2 ^ -149))
          :add_type("COUNT", "i32")
          :add_op("SCALE", gpu.op.binary({ a = "f32", b = "i32", result = "f64" }, "a * THIRD * b"))
          :add_op("BIG", gpu.op.select("f64", "SCALE(a, 3) > 1"))
          :set_source([[
            GPU_KERNEL void k(GPU_GLOBAL double *out, COUNT n) {
              out[0] = THIRD, out[1] = TINY, out[2] = SCALE(0.5f, n), out[3] = BIG(n);
            }]])
          :acquire()
          :make_kernel("k")
          :launch({ global = 1 }, out, 7)
        assert.are.same({ 1 / 3, 2 ^ -149, 0.5 * (1 / 3) * 7, 1 }, out:read():totable())
      end)

      it("runs a plain program that includes the portable header", function()
        local context <close> = gpu.context(device.id(pending))
        local out, expected = context:buffer("i32", 3 * 48), {}
        local kernel = context:program(PORTABLE):build():kernel("indices")
        kernel:launch({ global = { 12, 4 }, group = { 4, 2 } }, out, 5 << 40, 200)
        for id = 0, 47 do
          expected[3 * id + 1] = id // 4 * 4 + 3 - id % 4
          expected[3 * id + 2] = id // 24 * 3 + id % 12 // 4
          expected[3 * id + 3] = 206
        end
        assert.are.same(expected, out:read():totable())
      end)
    end)
  end

  for _, target in ipairs(runners.targets) do
    it("builds the header, the stock operators and f16 " .. target.title, function()
      local context <close> = gpu.context(target.id)
      local probe = "#if GPU_%s != 1\n#error wrong back end\n#endif\n"
      local program = context:program(PORTABLE .. probe:format(target.id:match("%a+"):upper()))
      assert.are.equal("indices", program:build():symbols()[1].name)
      local builder = stock_builder(context)
      for _, name in ipairs { "plus", "min", "abs", "logical_or", "non_zero" } do
        builder:add_op("half_" .. name, gpu.op[name]("f16"))
      end
      assert.are.equal("cases", builder:acquire():get_build():symbols()[1].name)
    end)
  end

  local opencl = { title = "for OpenCL #opencl", id = support.opencl }
  for _, target in ipairs { opencl, table.unpack(runners.targets) } do
    it("points at the operator, and at the source's own line, " .. target.title, function()
      local context <close> = gpu.context(target.id)
      local builder = context
        :builder()
        :set_name("mine")
        :add_type("T", "f32")
        :add_op("GOOD", gpu.op.plus("f32"))
        :add_op("OP", gpu.op.binary("f32", "a +\n  missing_in_operator"))
        :set_source("\u{FEFF}// é\r\n" .. APPLY:gsub("x%[1%]", "missing_in_source"))
      local err = support.raises("compile", function()
        builder:acquire()
      end)
      assert.matches("operator OP[:(]2[^\n]*missing_in_operator", err.log)
      assert.matches("mine[:(]3[^\n]*missing_in_source", err.log)
    end)
  end
end)
