local gpu = require "gpulua"
local launch = require "spec.support.launch"
local support = require "spec.support"

local function refused(kind, kernel, call, ...)
  return support.raises(kind, function()
    kernel:launch(table.unpack(call))
  end, ...)
end

describe("a launch", function()
  local spec = launch.specs(it, function(reason)
    pending(reason)
  end)
  local one = { global = 1 }

  spec("gives 20.0 to a float, and names a missing argument #opencl", function(ctx, kernels)
    local x, y = ctx:buffer("f32", { 1, 2 }), ctx:buffer("f32", 2)
    kernels.axpy:launch({ global = 2 }, 20.0, x, y, gpu.i32(2))
    assert.are.same({ 20, 40 }, y:read():totable())
    refused("usage", kernels.axpy, { one, 20.0, x, y }, "argument 4", "missing")
    refused("usage", kernels.axpy, { one, 20.0, x, y, gpu.i32(2), 5 }, "takes 4 arguments", "not 5")
  end)

  spec("covers 1 to 3 dimensions, in work-items or blocks #opencl", function(ctx, kernels)
    local out, group = ctx:buffer("i32", 8), ctx:buffer("i32", 3)
    for range, expected in pairs {
      [{ global = 8, group = 4 }] = { { 0, 1, 2, 3, 4, 5, 6, 7 }, { 4, 1, 1 } },
      [{ global = { 4, 2 }, group = 4 }] = { { 0, 1, 2, 3, 10, 11, 12, 13 }, { 4, 1, 1 } },
      [{ grid = { 1, 2 }, block = { 2, 1, 2 } }] = {
        { 0, 1, 10, 11, 100, 101, 110, 111 },
        { 2, 1, 2 },
      },
    } do
      kernels.place:launch(range, out, group)
      assert.are.same(expected, { out:read():totable(), group:read():totable() })
    end
    kernels.place:launch({ global = 7 }, out:fill(-1), gpu.null)
    assert.are.same({ 0, 1, 2, 3, 4, 5, 6, -1 }, out:read():totable())
  end)

  spec("checks again whatever has changed since the last launch", function(ctx, kernels, fixture)
    local range, x, y =
      { global = 2, group = 2 }, ctx:buffer("f32", 4):fill(1), ctx:buffer("f32", 4)
    local other <close> = gpu.context(fixture.id)
    local function passes()
      kernels.axpy:launch(range, 1, x, y, 4)
    end
    for cause, change in pairs {
      ["does not divide"] = { "group", 3 },
      ["global must be"] = { "global", "2" },
      ["did you mean 'shared'"] = { "shard", 0 },
      ["needs `global`"] = { "global", nil },
    } do
      passes()
      local old = range[change[1]]
      range[change[1]] = change[2]
      refused("usage", kernels.axpy, { range, 1, x, y, 4 }, cause)
      refused("usage", kernels.axpy, { range, 1, x, y, 4 }, cause)
      range[change[1]] = old
    end
    passes()
    refused("usage", kernels.axpy, { range, 1, x:view "i32", y, 4 }, "not a buffer of i32")
    refused("usage", kernels.axpy, { range, 1, other:buffer("f32", 4), y, 4 }, "another context")
    refused("usage", kernels.axpy, { range, 1, x, y, 1 << 40 }, "argument 4")
    refused("usage", kernels.axpy, { range, true, x, y, 4 }, "not a boolean")
    range.global = 4
    passes()
    assert.are.same({ 6, 6, 1, 1 }, y:read():totable())
  end)

  spec("refuses a range that is unclear, uneven or too large", function(ctx, kernels)
    local function refuses(kind, range, ...)
      refused(kind, kernels.place, { range, ctx:buffer("i32", 1), gpu.null }, ...)
    end
    refuses("usage", 8, "{ global = n }")
    refuses("usage", {}, "needs `global`")
    refuses("usage", { grid = 1 }, "both `grid` and `block`")
    refuses("usage", { global = 1, block = 1 }, "or else")
    refuses("usage", { globl = 1 }, "did you mean 'global'")
    refuses("usage", { ["global\0x"] = 1 }, "no key")
    refuses("usage", { global = 1.5 }, "global must be an integer")
    refuses("usage", { global = { 1, 1, 1, 1 } }, "1 to 3 dimensions")
    refuses("usage", { global = 4, group = 0 }, "group")
    refuses("usage", { global = 10, group = 4 }, "does not divide", "12")
    refuses("limit", { grid = 1, block = 1 << 20 }, "allows")
    refuses("limit", { grid = 1, block = { kernels.place.max_group, 2 } }, "kernel place can have")
    refuses("limit", { global = 1 << 32, group = 1 }, "groups")
    refuses("limit", { global = 1 << 50 }, "groups")
    refuses("limit", { grid = 1 << 62, block = 4 }, "2^63")
  end)

  spec("passes typed scalars of every width #opencl", function(ctx, kernels)
    local out = ctx:buffer("i64", 9)
    local values = { 127, 255, -32768, 65535, -1 << 31, 0xffffffff, math.mininteger, -1, 1 << 40 }
    local typed = {}
    for i, type in ipairs { "i8", "u8", "i16", "u16", "i32", "u32", "i64", "u64", "f64" } do
      typed[i] = gpu[type](values[i])
    end
    kernels.scalars:launch(one, out, table.unpack(typed))
    assert.are.same(values, out:read():totable())
    typed[5] = gpu.i64(1)
    refused("usage", kernels.scalars, { one, out, table.unpack(typed) }, "argument 6", "not i64")
  end)

  spec("passes vectors and structs #opencl", function(ctx, kernels)
    local out = ctx:buffer("f32", 7)
    local record =
      gpu.struct { gpu.i8(8), gpu.f64(9), gpu.array("i16", { 0, 0, 10 }), gpu.vec("f32", 0, 11) }
    local four, three = gpu.vec("f32", { 1, 2, 3, 4 }), gpu.vec("f32", 5, 6, 7)
    kernels.compound:launch(one, out, four, three, record)
    assert.are.same({ 1, 4, 7, 8, 9, 10, 11 }, out:read():totable())
    refused("usage", kernels.compound, { one, out, four, three, 1 }, "argument 4", "typed scalar")
    refused("usage", kernels.compound, { one, out, gpu.vec("f32", 1, 2), three, record }, "ment 2")
  end)

  spec("gives a group shared memory, up to the device's limit #opencl", function(ctx, kernels)
    local data, range = ctx:buffer("i32", { 1, 2, 3, 4, 5, 6 }), { global = 6, group = 3 }
    kernels.reverse:launch(range, data, gpu.shared(12))
    assert.are.same({ 3, 2, 1, 6, 5, 4 }, data:read():totable())
    refused("limit", kernels.reverse, { range, data, gpu.shared(1 << 32) }, "shared memory")
    range.shared = 12
    if ctx.devices[1].backend == "opencl" then
      refused("usage", kernels.reverse, { range, data, gpu.shared(12) }, "HIP and CUDA")
    else
      kernels.reverse:launch(range, data)
      assert.are.same({ 1, 2, 3, 4, 5, 6 }, data:read():totable())
    end
  end)

  spec("sees a new buffer at the address of a closed one #opencl", function(ctx, kernels)
    local y = ctx:buffer("f32", 2)
    for value = 1, 20 do
      local x <close> = ctx:buffer("f32", { value, 0 })
      kernels.axpy:launch({ global = 2 }, 1, x, y, gpu.i32(2))
      ctx:finish()
    end
    assert.are.equal(210, y:read()[1])
  end)

  spec("gives an event that outlives everything else #opencl", function(_, _, fixture)
    local ctx = gpu.context(fixture.id)
    local program = ctx:program(launch.source)
    local build = program:build()
    local kernel, y = build:kernel("axpy"), ctx:buffer("f32", { 1, 1 })
    assert.are.same({ "axpy", 1 }, { kernel.name, program:live_kernels() })
    local _, event = pcall(kernel.launch, kernel, { global = 2 }, 1, y, y, gpu.i32(2))
    kernel:close()
    assert.are.equal(0, program:live_kernels())
    for _, object in ipairs { ctx, program, build, y } do
      object:close()
    end
    assert.are.equal(event, event:wait())
    assert.is_true(event:seconds() > 0 and event:seconds() < 10)
    refused("closed", kernel, { one })
  end)

  spec("has the same fields before and after a launch, and none once closed", function(ctx)
    local build, y = ctx:program(launch.source):build(), ctx:buffer("f32", 2)
    local unused, used = build:kernel "axpy", build:kernel "axpy"
    used:launch({ global = 2 }, 1, y, y, gpu.i32(2))
    assert.are.same({ "axpy", unused.max_group }, { used.name, used.max_group })
    for _, kernel in ipairs { unused, used } do
      kernel:close()
      assert.is_function(kernel.launch)
      local _, err = pcall(function()
        return kernel.name
      end)
      assert.are.equal("closed", err.kind)
    end
  end)

  spec("allocates nothing in Lua when its event is dropped", function(ctx, kernels)
    local kernel, y, range, n = kernels.axpy, ctx:buffer("f32", 2), { global = 2 }, gpu.i32(2)
    local function growth(action)
      action()
      collectgarbage("stop")
      local before = collectgarbage("count")
      action()
      local after = collectgarbage("count")
      collectgarbage("restart")
      return after - before
    end
    assert.are.equal(
      0,
      growth(function()
        kernel:launch(range, 1, y, y, n)
      end)
    )
    assert.is_true(growth(function()
      return kernel:launch(range, 1, y, y, n)
    end) > 0)
  end)

  it("keeps the heap flat when a loop makes a new typed scalar for each", function()
    local growth = support.script [[
      local before = collectgarbage "count"
      for i = 1, 300000 do gpu.f32(i) end
      print(collectgarbage "count" - before)]]
    assert.is_true(tonumber(growth) < 1024, growth)
  end)

  spec("is not lost among thousands #opencl", function(ctx, kernels)
    local x, y, n = ctx:buffer("f32", { 1, 1 }), ctx:buffer("f32", 2), gpu.i32(2)
    for _ = 1, 10000 do
      kernels.axpy:launch({ global = 2 }, 1, x, y, n)
    end
    assert.are.same({ 10000, 10000 }, y:read():totable())
  end)

  local function forever(id, ending)
    return ([[
      local gpu = require "gpulua"
      local ctx = gpu.context(%q)
      local kernel = ctx:program(%q):build():kernel("forever")
      local stop = ctx:buffer("i32", { 1 })
      kernel:launch({ global = 1 }, stop):wait()
      local event = kernel:launch({ global = 1 }, stop:fill(0))
      %s
    ]]):format(id, launch.source, ending)
  end

  local function run(code)
    return support.execute { "timeout", "-s", "KILL", "40", support.executable, "-e", code }
  end

  spec("that never ends leaves each wait open to Ctrl-C #opencl", function(_, _, fixture)
    local result = run(
      forever(
        fixture.id,
        [[for _, wait in ipairs { { event.wait, event }, { ctx.finish, ctx }, { stop.read, stop } } do
        require("gpulua.host").catch_interrupt()
        os.execute("(sleep 0.2; kill -INT $PPID) &")
        print(select(2, pcall(table.unpack(wait))).kind)
      end]]
      )
    )
    assert.are.equal(("interrupted\n"):rep(3), result.stdout, result.stderr)
    assert.are.equal(0, result.status)
  end)

  it("that never ends in OpenCL does not keep the process from ending #slow", function()
    local result = run(forever(support.opencl, "print 'done'"))
    assert.are.same({ 0, "done\n" }, { result.status, result.stdout })
  end)
end)

describe("an OpenCL kernel's signature", function()
  local ctx, kernels
  local one = { global = 1 }
  lazy_setup(function()
    local fixture = launch.fixture(support.opencl)
    ctx, kernels = fixture.ctx, fixture.kernels
  end)

  it("names the parameter that an argument does not fit", function()
    local x = ctx:buffer("f32", 1)
    for cause, arguments in pairs {
      ["(int n) of kernel axpy is missing"] = { 1, x, x },
      ["(float a) of kernel axpy must be a number or gpu.f32(x), not f64"] = { gpu.f64(1), x, x, 1 },
      ["(float a) of kernel axpy must be a number or gpu.f32(x), not string"] = { "1", x, x, 1 },
      ["a number or gpu.f32(x), not a buffer of f32"] = { x, x, x, 1 },
      ["x) of kernel axpy must be a buffer of f32, not a bare number"] = { 1, 0, x, 1 },
      ["must be a buffer of f32, not array"] = { 1, gpu.array("f32", 1), x, 1 },
      ["y) of kernel axpy must be a buffer of f32, not a buffer of u32"] = { 1, x, x:view "u32", 1 },
      ["(int n) of kernel axpy must be an integer from -2147483648"] = { 1, x, x, 1 << 31 },
      ["to fit i32, not 1.5"] = { 1, x, x, 1.5 },
      ["not a boolean"] = { 1, x, x, true },
      ["not null"] = { 1, x, x, gpu.null },
    } do
      refused("usage", kernels.axpy, { one, table.unpack(arguments) }, cause)
    end
  end)

  it("converts bare numbers, and takes no negative one for an unsigned type", function()
    local out = ctx:buffer("i64", 9)
    kernels.scalars:launch(one, out, -128, 255, -3, 4.0, 5, 6, 7, 2.0 ^ 63, 9)
    assert.are.same({ -128, 255, -3, 4, 5, 6, 7, math.mininteger, 9 }, out:read():totable())
    refused("usage", kernels.scalars, { one, out, 0, 0, 0, 0, 0, 0, 0, -1, 0 }, "h)", "not -1")
  end)

  it("holds a launch to a required group, declared local memory and a typedef #opencl", function()
    local build = ctx
      :program([[
        typedef int count;
        __kernel __attribute__((reqd_work_group_size(2, 1, 1)))
        void fixed(__global int *out, __local int *more, count n) {
          __local int own[1024];
          own[get_local_id(0)] = more[get_local_id(0)] = n;
          barrier(CLK_LOCAL_MEM_FENCE);
          out[get_global_id(0)] = own[out[0] & 1] + more[1] + get_local_size(0);
        }]])
      :build()
    local kernel, out, n = build:kernel("fixed"), ctx:buffer("i32", 4), gpu.i32(4)
    kernel:launch({ global = 4 }, out, gpu.shared(8), n)
    assert.are.same({ 10, 10, 10, 10 }, out:read():totable())
    refused("usage", kernel, { { global = 4, group = 1 }, out, gpu.shared(8), n }, "{ 2, 1, 1 }")
    refused("usage", kernel, { { global = 4 }, out, gpu.shared(8), 4.5 }, "(count n)", "not 4.5")
    local all = gpu.shared(ctx.devices[1].shared_bytes)
    refused("limit", kernel, { { global = 4 }, out, all, n }, "__local variables")
    support.raises("usage", function()
      require("gpulua.core").sequence(ctx):launch(kernel, { global = 3 }, out, gpu.shared(8), n)
    end, "{ 2, 1, 1 }")
  end)
end)

describe("a typed value", function()
  it("tells its type, its rounded value and its size", function()
    local tenth = gpu.f32(0.1)
    assert.are.same({ "scalar", "f32", 4 }, { tenth.kind, tenth.type, tenth.size })
    assert.are.equal(string.unpack("f", string.pack("f", 0.1)), tenth.value)
    assert.are.equal("value f32(0.100000001)", tostring(tenth))
    local three = gpu.vec("u8", { 1, 2, 3 })
    assert.are.same({ "vec", { 1, 2, 3 }, 4 }, { three.kind, three.value, three.size })
    assert.are.equal(24, gpu.struct(gpu.u8(1), gpu.struct(gpu.f64(1), gpu.u8(1))).size)
  end)

  it("is refused where a type would have to be guessed", function()
    support.raises("usage", function()
      gpu.struct { gpu.f32(1), 2 }
    end, "member 2")
    support.raises("usage", function()
      gpu.vec("f32", 1, 2, 3, 4, 5)
    end, "not 5")
    support.raises("limit", function()
      gpu.struct { gpu.array("u8", 1 << 16) }
    end, "pass a buffer")
  end)
end)
