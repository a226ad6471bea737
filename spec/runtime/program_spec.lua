local gpu = require "gpulua"
local support = require "spec.support"

local SAXPY = [[
  typedef float real;
  kernel void saxpy(float a, global const float *x, global float *y) {
    size_t i = get_global_id(0);
    y[i] += a * x[i];
  }
  kernel void kinds(uint n, float4 v, local int *scratch, constant uchar *table, real r) {}
]]

local function run_saxpy(ctx, build)
  local x, y = ctx:buffer("f32", { 1, 2, 3 }), ctx:buffer("f32", 3)
  build:kernel("saxpy"):launch({ global = 3 }, gpu.f32(2), x, y)
  return y:read():totable()
end

local function by_name(symbols)
  local found = {}
  for _, symbol in ipairs(symbols) do
    found[symbol.name] = symbol.args
  end
  return found
end

describe("a program #opencl", function()
  local ctx, source, first

  setup(function()
    ctx = gpu.context(support.opencl)
    source = SAXPY .. support.unique()
    first = ctx:program(source):build()
  end)

  it("misses once, and then hits with the same answers", function()
    local again = ctx:program(source):build()
    assert.are.same({ "miss", "memory" }, { first.cache, again.cache })
    assert.matches("^%x+$", first.key)
    for _, field in ipairs { "key", "options", "log", "warnings", "compile_seconds", "fp" } do
      assert.are.same(first[field], again[field])
    end
    assert.are.equal(first:binary(), again:binary())
    assert.are.same({ 2, 4, 6 }, run_saxpy(ctx, again))
  end)

  it("lists its kernels with their parameters", function()
    local symbols = by_name(ctx:program(source):build():symbols())
    assert.are.same({
      name = "a",
      type = "float",
      kind = "value",
      scalar = "f32",
      lanes = 1,
      size = 4,
      read_only = false,
    }, symbols.saxpy[1])
    local seen = {}
    for i, arg in ipairs(symbols.kinds) do
      seen[i] = ("%s %s %s %s"):format(arg.name, arg.kind, arg.scalar, arg.lanes)
    end
    assert.are.same(
      { "n value u32 1", "v value f32 4", "scratch shared i32 1", "table buffer u8 1" },
      { table.unpack(seen, 1, 4) }
    )
    assert.are.same({ true, false }, { symbols.saxpy[2].read_only, symbols.saxpy[3].read_only })
  end)

  it("keeps the outcome of its latest build, and earlier kernels still run", function()
    local program = ctx:program(source)
    assert.are.same({ "none", "", nil }, { program:status(), program:log(), program:binary() })
    local build = program:build()
    assert.are.equal("success", program:status())
    assert.are.same(build.options, program:options())
    assert.are.equal(build:binary(), program:binary())
    assert.are.same(build:symbols(), program:symbols())

    local err = support.raises("compile", function()
      program:build { defines = { get_global_id = "no_such_thing +" } }
    end, "no_such_thing")
    assert.are.equal("error", program:status())
    assert.are.equal(err.log, program:log())
    assert.is_nil(program:binary())
    assert.are.same({ 2, 4, 6 }, run_saxpy(ctx, build))
  end)

  it("counts its live kernels", function()
    local program = ctx:program(source)
    local one, two = program:build():kernel "saxpy", program:build():kernel "kinds"
    assert.are.equal(2, program:live_kernels())
    one:close()
    one:close()
    assert.are.equal(1, program:live_kernels())
    two:close()
    assert.are.equal(0, program:live_kernels())
  end)

  it("is made again from a binary, with its rules unverified", function()
    local program = assert(ctx:program_from_binary(first:binary()))
    assert.is_false(program.has_source)
    assert.is_nil(program.source)
    local build = program:build()
    assert.are.same(
      { "unverified", false, "off" },
      { build.fp.contraction, build.conformant, build.cache }
    )
    assert.matches(
      "unverified, since the program was made from a binary",
      table.concat(build.warnings, "\n")
    )
    assert.are.same({ 2, 4, 6 }, run_saxpy(ctx, build))
    support.raises("usage", function()
      program:build { defines = { A = 1 } }
    end, "binary")
  end)

  -- Not for the sanitizers, which would report PoCL's reading past the end in the worker.
  it("is not made from a damaged binary #slow", function()
    local binary = first:binary()
    for _, bytes in ipairs { "", "not a binary", binary:sub(1, #binary // 3) } do
      local program, reason = ctx:program_from_binary(bytes)
      -- Text cut between two of its kernels is still a program.
      if not program or not binary:find "^//" then
        assert.is_nil(program)
        assert.matches("cannot use the binary", reason)
      end
    end
  end)

  it("gives defines to the compiler bit for bit", function()
    local singles = { 0x3dcccccd, 0x80000000, 0x00000001, 0x7f7fffff, 0xff800000, 0x7fc12345 }
    local defines = { D = 0.1, TINY = -5e-324, LEAST = math.mininteger, NEGATIVE = -3, YES = true }
    defines["TWICE(x)"] = "((x) +\n (x))"
    for i, bits in ipairs(singles) do
      defines["F" .. i] = gpu.f32(gpu.from_bits("f32", { bits })[1])
    end
    local kernel = ctx
      :program {
        defines = defines,
        source = [[
        kernel void k(global float *f, global double *d, global long *n) {
          f[0] = F1, f[1] = F2, f[2] = F3, f[3] = F4, f[4] = F5, f[5] = F6;
          d[0] = D, d[1] = TINY;
          n[0] = LEAST, n[1] = 1-NEGATIVE, n[2] = TWICE(YES), n[3] = sizeof(F1) * 10 + sizeof(D);
        }]],
      }
      :build()
      :kernel "k"
    local f, d, n = ctx:buffer("f32", 6), ctx:buffer("f64", 2), ctx:buffer("i64", 4)
    kernel:launch({ global = 1 }, f, d, n)
    local got = f:read()
    for i, bits in ipairs(singles) do
      assert.are.equal(bits, got:bits(i))
    end
    assert.are.same({ 0.1, -5e-324 }, d:read():totable())
    assert.are.same({ math.mininteger, 4, 2, 48 }, n:read():totable())
  end)
end)

describe("a program", function()
  local ctx

  setup(function()
    ctx = gpu.context(support.opencl)
  end)

  it("joins its files in order, and reads them again for each build", function()
    local directory = support.directory {
      ["a.cl"] = "#define NAME one",
      ["b.cl"] = "kernel void NAME(void) {}\n" .. support.unique(),
    }
    local program = ctx:program { files = { directory .. "/a.cl", directory .. "/b.cl" } }
    assert.matches("^#define NAME one\nkernel", program.source)
    assert.are.equal("one", program:build():symbols()[1].name)
    support.write(directory .. "/a.cl", "#define NAME two")
    assert.are.equal("two", program:build():symbols()[1].name)
    assert.are.equal(program:build().key, ctx:program(program:definition()):build().key)
    os.remove(directory .. "/a.cl")
    support.raises("usage", function()
      program:build()
    end, "a.cl", "No such file")
  end)

  it("builds among others, each with its own result", function()
    local good = ctx:program("kernel void k(void) {}" .. support.unique())
    local builds, errors = gpu.build_all({
      good,
      ctx:program "kernel void k(void) { oops }",
      { good, options = "-cl-fast-relaxed-math" },
      good,
    }, { jobs = 2 })
    assert.are.same({ "miss", "memory" }, { builds[1].cache, builds[4].cache })
    assert.are.same({ "compile", "fp_policy" }, { errors[2].kind, errors[3].kind })
    assert.are.same({}, { builds[2], builds[3], errors[1], errors[4] })
    assert.are.same({ {}, {} }, { gpu.build_all {} })
  end)

  it("is not cached in a context that says so", function()
    local program =
      gpu.context { device = support.opencl, cache = false }:program "kernel void k(void) {}"
    local build = program:build()
    assert.are.same({ "off", "the cache is off" }, { build.cache, build:explain()[1] })
  end)

  it("outlives its context, and its build outlives it", function()
    local own = gpu.context(support.opencl)
    local program = own:program(SAXPY)
    own.policy:close()
    own:close()
    local build = program:build()
    program:close()
    assert.are.equal("kernel", tostring(build:kernel "saxpy"):match "^%a+")
    support.raises("closed", function()
      program:build()
    end, "program")
    assert.are.equal("program (closed)", tostring(program))
  end)

  for what, case in pairs {
    ["a misspelt key"] = { { source = "", define = {} }, "usage", "did you mean 'defines'" },
    ["no source"] = { {}, "usage", "just one of" },
    ["two sources"] = { { source = "", files = {} }, "usage", "just one of" },
    ["a missing file"] = { { file = "no such.cl" }, "usage", "no such.cl" },
    ["a device file"] = { { file = "/dev/zero" }, "usage", "not a regular file" },
    ["UTF-16"] = { "\255\254k\0", "usage", "UTF-16" },
    ["a huge source"] = { (" "):rep((64 << 20) + 1), "limit", "64 MiB" },
    ["a bad define name"] = { { source = "", defines = { ["A B"] = 1 } }, "usage", "'A B'" },
    ["a define that runs on"] = { { source = "", defines = { A = "1 \\" } }, "usage", "backslash" },
    ["an open comment"] = { { source = "", defines = { A = "1 /*" } }, "usage", "comment" },
    ["a table as a define"] = { { source = "", defines = { A = {} } }, "usage", "define A" },
    ["a header outside"] = { { source = "", headers = { ["../a.h"] = "" } }, "usage", "../a.h" },
  } do
    it("refuses " .. what, function()
      support.raises(case[2], function()
        ctx:program(case[1])
      end, case[3])
    end)
  end

  it("keeps a define's later lines inside the define", function()
    local program = ctx:program {
      source = "kernel void k(void) {}",
      defines = { A = "1\n#error escaped", S = '"// /*"' },
    }
    assert.are.equal("k", program:build():symbols()[1].name)
  end)

  it("finds a kernel that is named like a built-in function #pocl", function()
    local build = ctx:program("kernel void step(global int *x) { x[0] = 3; }"):build()
    local x = ctx:buffer("i32", 1)
    build:kernel("step"):launch({ global = 1 }, x)
    assert.are.same({ "step", 3 }, { build:symbols()[1].name, x:read()[1] })
  end)

  it("names the kernels that it has when asked for another", function()
    support.raises("usage", function()
      ctx:program(SAXPY):build():kernel "saxby"
    end, "saxby", "saxpy")
  end)
end)

describe("a finalizer in the middle of a call #cuda", function()
  it("may close the build, or replace the program's, that is being read", function()
    local code = [[
      local source = ""
      for i = 1, 40 do
        source = source .. ('extern "C" __global__ void k%d(float *a, int b, int c) {}'):format(i)
      end
      local context = gpu.context { device = "cuda:sm_90", cache = false }
      local function interrupt(object, finalize)
        local done
        collectgarbage()
        setmetatable({}, { __gc = function() done = true; finalize() end })
        repeat
          -- The finalizer may also run just before the call, which then finds nothing.
          local ok, symbols = pcall(object.symbols, object)
          local too_late = done and (ok and #symbols == 0 or symbols.kind == "closed")
          assert(too_late or #symbols == 40 and #symbols[40].args == 3)
        until done
      end
      local program = context:program(source)
      local build = program:build()
      -- A build that fails drops the program's share of the result.
      local function fail() pcall(program.build, program, { options = "--use_fast_math" }) end
      fail()
      interrupt(build, function() build:close() end)
      program:build():close()
      interrupt(program, fail)
      print(build, program:status())]]
    local output = support.script(code, { env = { MALLOC_PERTURB_ = "85" } })
    assert.are.equal("build (closed)\terror", output)
  end)
end)
