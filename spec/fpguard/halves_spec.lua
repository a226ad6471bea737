-- Arithmetic on 16-bit floats, run on OpenCL devices.

local gpu = require "gpulua"
local support = require "spec.support"

local SUMS = [[
#ifdef cl_khr_fp16
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#endif
typedef TYPE Pair __attribute__((ext_vector_type(2)));
kernel void k(global float *x) {
  TYPE a = x[0], c = x[1], sum = a * a + c, total = c;
  Pair pair = (Pair)a * a + c;
  total += a * a;
  x[0] = sum, x[1] = total, x[2] = pair.y, x[3] = a * a + c;
}
]]

local function context()
  local ctx = gpu.context(support.opencl)
  return ctx, ctx.device.toolchain
end

local function run(program, policy, values)
  local build, x = program:build { policy = policy }, program.context:buffer("f32", values)
  build:kernel("k"):launch({ global = 1 }, x)
  return x:read():totable(), build
end

-- What the device's compiler lacks is tested on the other runtimes.
local function has(ctx, type)
  local source = ("kernel void k(global float *x) { %s a = *x; *x = a * a; }"):format(type)
  local program = ctx:program(SUMS:match("^.-#endif\n") .. source)
  return (pcall(program.build, program))
end

describe("a 16-bit float #opencl", function()
  it("is rounded by every operation, unless precision is waived", function()
    local ctx, toolchain = context()
    local tested = 0
    for type, step in pairs { _Float16 = 0x1p-6, half = 0x1p-6, __bf16 = 0x1p-4 } do
      if has(ctx, type) then
        tested = tested + 1
        local program = ctx:program { source = SUMS, defines = { TYPE = type } }
        local values = { 1 + step, -1 - 2 * step, 9, 9 }
        local results, build = run(program, nil, values)
        assert.are.same({ 0, 0, 0, 0 }, results, type)
        assert.are.equal("enforced", build.fp.precision)
        -- Elsewhere it takes contraction to lose a rounding.
        if toolchain:find("^PoCL") and has(ctx, "__bf16") and type ~= "half" then
          local once = step * step
          assert.are.same(
            { once, once, once, once },
            (run(program, support.waive "precision", values))
          )
        end
      end
    end
    assert.is_true(tested > 0 or ctx.device.type ~= "cpu")
  end)

  it("is rounded once by an fma, or says that it may not be", function()
    local ctx, toolchain = context()
    if not has(ctx, "_Float16") then
      return assert.are_not.equal("cpu", ctx.device.type)
    end
    local source = SUMS:match("^.-#endif\n")
      .. [[
      kernel void k(global float *x) {
        for (int i = 0; i < 6; i++)
          x[i] = FMA((TYPE)x[3 * i], (TYPE)x[3 * i + 1], (TYPE)x[3 * i + 2]);
      }
    ]]
    local values, exact = {}, {}
    -- In the first three, the product is a tie, and an f32 is too short to hold what breaks it.
    for index, row in ipairs {
      { 1536, 1 + 0x1p-10, -0x1p-24, 1537 },
      { -1536, 1 + 0x3p-10, -0x1p-24, -1541 },
      { 1365, 48, -0x1p-24, 65504 },
      { 1536, 1 + 0x1p-10, 0, 1538 },
      { 0x1p-24, 0.5, 0x1p-24, 0x1p-23 },
      { math.huge, -1, 1, -math.huge },
    } do
      table.move(row, 1, 3, #values + 1, values)
      exact[index] = row[4]
    end
    local function fma(name, type, policy)
      local program = ctx:program { source = source, defines = { FMA = name, TYPE = type } }
      local results, build = run(program, policy, values)
      return table.move(results, 1, #exact, 1, {}), build.fp.precision, build
    end
    local function assert_exact(results, state)
      assert.are.same({ exact, "enforced" }, { results, state })
    end
    assert_exact(fma("__builtin_fmaf16", "_Float16"))
    if has(ctx, "half") then
      assert_exact(fma("fma", "half"))
    end
    if toolchain:find("^PoCL") then
      assert.are.equal(1538, fma("__builtin_fmaf16", "_Float16", support.waive "precision")[1])
    end
    if toolchain:find("^PoCL 7") then
      local results, state, build = fma("__builtin_elementwise_fma", "_Float16")
      assert.are.same({ 1538, "unverified" }, { results[1], state })
      assert.matches("call __builtin_fmaf16", build.warnings[#build.warnings])
    end
  end)

  it("keeps subnormals as a bf16, or says that it may not", function()
    local ctx, toolchain = context()
    if not has(ctx, "__bf16") then
      return assert.does_not.match("^Intel.* 202[6-9]", toolchain)
    end
    local program = ctx:program [[
      kernel void k(global float *x) { for (int i = 0; i < 7; i++) x[i] = (__bf16)x[i]; }
    ]]
    local values = { 0x1p-127, -0x1.8p-133, 0x1p-134, 0x1.ffp-127, 0x1.01p0, 0x1.ffp127, 0 / 0 }
    local results, build = run(program, nil, values)
    assert.is_true(results[7] ~= table.remove(results))
    if build.fp.denormals == "enforced" then
      assert.are.same({ 0x1p-127, -0x1p-132, 0, 0x1p-126, 1, math.huge }, results)
    else
      assert.matches("vcvtneps2bf16", build.warnings[#build.warnings])
    end
    if toolchain:find("^Intel") then
      assert.are_not.equal(0x1p-127, run(program, support.waive "denormals", values)[1])
      ctx:program("int no_kernel(int n) { return n; }"):build()
      local unoptimized = ([[
        local ctx = gpu.context(%q)
        for _, type in ipairs { "__bf16", "float" } do
          local source = "kernel void k(global float *x) { *x = (" .. type .. ")*x; }"
          local plain, marked = ctx:program(source), ctx:program("__attribute__((optnone)) " .. source)
          print(plain:build({ options = { "-cl-opt-disable" } }).fp.denormals, marked:build().fp.denormals)
        end
      ]]):format(support.opencl)
      assert.are.equal(
        "unverified\tunverified\nenforced\tenforced",
        (support.script(unoptimized, { env = { CL_CONFIG_CPU_TARGET_ARCH = "skx" } }))
      )
      local code = [[
        local ctx = gpu.context(%q)
        for _, type in ipairs { "__bf16", "_Float16" } do
          local source = "kernel void k(global float *x) { *x = (" .. type .. ")*x; }"
          print(ctx:program(source):build().fp.denormals)
        end
      ]]
      for arch, states in pairs {
        sapphirerapids = "unverified\nenforced",
        skx = "enforced\nenforced",
      } do
        local env = { CL_CONFIG_CPU_TARGET_ARCH = arch }
        assert.are.equal(states, (support.script(code:format(support.opencl), { env = env })))
      end
    end
  end)

  it("leaves precision unverified where an integer becomes a bf16, which rounds twice", function()
    local ctx, toolchain = context()
    if not has(ctx, "__bf16") then
      return assert.does_not.match("^PoCL 7", toolchain)
    end
    local function convert(expression)
      -- The integer is just over halfway between two bf16 values, and its f32 is halfway.
      local source = "kernel void k(global float *x) { int n = (int)*x + 1; *x = %s; }"
      local results, build = run(ctx:program(source:format(expression)), nil, { 0x1.01p30 })
      return results[1], build.fp.precision
    end
    assert.are.same({ 0x1p30, "unverified" }, { convert "(__bf16)n" })
    assert.are.same({ 0x1p30, "unverified" }, { convert "(__bf16)(ulong)n" })
    assert.are.same({ 0x1p30, "enforced" }, { convert "(__bf16)(float)n" })
  end)

  it("leaves precision unverified where the two types meet, since LLVM confuses them", function()
    local ctx, toolchain = context()
    if not has(ctx, "__bf16") then
      return assert.does_not.match("^PoCL 7", toolchain)
    end
    local function compute(type, expression, values)
      local source = "kernel void k(global float *x) { %s a = x[0], b = x[1]; *x = %s; }"
      local program = ctx:program(SUMS:match("^.-#endif\n") .. source:format(type, expression))
      local results, build = run(program, nil, values)
      return results[1] == 1, build.fp.precision
    end
    local far = { 0x1p100, 0x1p-100 }
    assert.are.same({ false, "unverified" }, { compute("__bf16", "(_Float16)((float)a * b)", far) })
    assert.are.same({ true, "enforced" }, { compute("__bf16", "(float)a * b", far) })
    assert.are.same(
      { false, "unverified" },
      { compute("_Float16", "(__bf16)__builtin_fmodf(a, b)", { 4, 3 }) }
    )
  end)

  it("is refused by a PoCL that loses the options for it #pocl", function()
    local code = ([[
      local ctx = gpu.context { device = %q, cache = false }
      ctx:program("kernel void k(global float *x) { *x *= 2; }"):build()
      local program = ctx:program("kernel void k(global _Float16 *x) { *x *= 2; }")
      local ok, result = pcall(program.build, program)
      print(ok and result.fp.precision or result.message)
    ]]):format(support.opencl)
    local env = { OPENCL_LAYERS = support.build_dir .. "/fixtures/layer.so", FAULTS = "no-tabs" }
    local widens = has(context(), "__bf16")
    assert.matches(
      widens and "waive the rule precision" or "^enforced$",
      (support.script(code, { env = env }))
    )
  end)
end)

describe("a bf16 on AMD #hip", function()
  it("leaves precision unverified if the code also narrows to f16", function()
    local compilers = require "spec.support.compilers"
    local source = "__global__ void k(%s *x, %s *y) { x += threadIdx.x; *y = (float)x[0] - x[1]; }"
    for _, arch in ipairs { "gfx90a", "gfx1030" } do
      local function precision(from, to)
        return gpu.context("hip:" .. arch):program(source:format(from, to)):build().fp.precision
      end
      assert.are.equal("enforced", precision("float", "_Float16"))
      if compilers.is_at_least("hip", 6, 2) then
        assert.are.equal("unverified", precision("__bf16", "_Float16"))
        assert.are.equal("enforced", precision("__bf16", "float"))
      end
    end
  end)
end)
