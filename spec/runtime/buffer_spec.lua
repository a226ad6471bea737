local gpu = require "gpulua"
local launch = require "spec.support.launch"
local support = require "spec.support"

describe("a buffer", function()
  local spec = launch.specs(it, function(reason)
    pending(reason)
  end)

  spec("starts as zeros, and keeps every bit of every type #opencl", function(ctx)
    for _, type in ipairs(launch.types) do
      local data = gpu.array(type, 1001):random_bits(1)
      assert.are.equal(data:bytes(), ctx:buffer(type, data):read():bytes())
      local buffer <close> = ctx:buffer(type, 1001)
      assert.are.same({ type, 1001 }, { buffer.type, #buffer })
      assert.are.equal(gpu.array(type, 1001):bytes(), buffer:read():bytes())
      buffer:slice(4, 1000):fill(3)
      data:fill(0):slice(4, 1000):fill(3)
      assert.are.equal(data:bytes(), buffer:read():bytes())
    end
  end)

  spec("keeps its shape, and reads into a given array", function(ctx)
    local buffer = ctx:buffer("i32", { { 1, 2 }, { 3, 4 } })
    assert.are.same({ 2, 2 }, buffer:read().shape)
    local into = gpu.array("i32", 4)
    assert.are.equal(into, buffer:write({ 5, 6, 7, 8 }):read(into))
    assert.are.same({ 5, 6, 7, 8 }, into:totable())
    support.raises("usage", function()
      buffer:read(gpu.array("i32", 3))
    end, "4 elements, not 3")
    support.raises("usage", function()
      buffer:write(gpu.array("u32", 4))
    end, "i32, not u32")
  end)

  spec("copies on the device, between slices too", function(ctx)
    local buffer = ctx:buffer("u8", { 1, 2, 3, 4, 5 })
    buffer:slice(4):write(buffer:slice(1, 2))
    assert.are.same({ 1, 2, 3, 1, 2 }, ctx:buffer("u8", 5):write(buffer):read():totable())
    assert.are.same({ 0x0103 }, buffer:slice(3, 4):view("u16"):read():totable())
    support.raises("usage", function()
      buffer:slice(2):write(buffer:slice(1, 4))
    end, "overlap")
    support.raises("usage", function()
      buffer:slice(2):view("u16")
    end, "cannot start")
  end)

  spec("may be empty", function(ctx, kernels)
    local empty = ctx:buffer("f32", 0)
    assert.are.equal(0, #empty:fill(1):write({}):write(ctx:buffer("f32", {})):read())
    assert.are.equal(
      0,
      kernels.axpy:launch({ global = #empty }, 1, empty, empty, gpu.i32(0)):seconds()
    )
    kernels.axpy:launch({ global = 4 }, 1, empty, empty, gpu.i32(0)):wait()
  end)

  spec("passes an aligned slice to a kernel #opencl", function(ctx, kernels)
    local whole = ctx:buffer("f32", 2048):fill(1)
    local part = whole:slice(1025, 1028)
    kernels.axpy:launch({ global = 4 }, 2, whole:slice(1, 4), part, gpu.i32(4))
    assert.are.same({ 1, 3, 3, 3, 3, 1 }, whole:slice(1024, 1029):read():totable())
    whole:close()
    assert.are.same({ 3, 3, 3, 3 }, part:read():totable())
  end)

  spec("transfers through page-locked arrays, which outlive it #opencl", function(_, _, fixture)
    local ctx = gpu.context(fixture.id)
    local from, to = ctx:pinned_array("f32", { 1, 2, 3 }), ctx:pinned_array("f32", 3)
    assert.are.same({ 0, 0, 0 }, to:totable())
    local buffer = ctx:buffer("f32", from)
    from:fill(9)
    ctx:close()
    buffer:read(to)
    buffer:close()
    assert.are.same({ 1, 2, 3 }, to:totable())
  end)

  spec("is refused past the device's limit", function(ctx)
    support.raises("limit", function()
      ctx:buffer("f64", 1 << 45)
    end, "allocates at once")
  end)

  spec("belongs to one context", function(ctx, kernels, fixture)
    local foreign = gpu.context(fixture.id):buffer("f32", 1)
    support.raises("usage", function()
      kernels.axpy:launch({ global = 1 }, 1, foreign, foreign, gpu.i32(1))
    end, "argument 2", "another context")
    support.raises("usage", function()
      ctx:buffer("f32", 1):write(foreign)
    end, "another context")
  end)

  it("names the alignment that a slice lacks in OpenCL", function()
    local fixture = launch.fixture(support.opencl)
    local odd = fixture.ctx:buffer("f32", 4):slice(2)
    support.raises("usage", function()
      fixture.kernels.axpy:launch({ global = 1 }, 1, odd, odd, gpu.i32(1))
    end, "starts at byte 4", "multiple of")
  end)

  local function across(first, second)
    return ([[
      local ctx = gpu.context { devices = { %q, %q } }
      local program = ctx:program(%q)
      local x, y = ctx:buffer("f32", { 1, 2 }), ctx:buffer("f32", 1026)
      for round = 1, 4 do
        local kernel = program:build({ device = 1 + round %% 2 }):kernel("axpy")
        kernel:launch({ global = 2 }, round, x, y:slice(1025), gpu.i32(2))
        x:write(y:slice(1025))
      end
      print(table.unpack(x:read():totable()))
    ]]):format(first, second, launch.source)
  end

  it("follows kernels from one device of its context to another #pocl", function()
    local two = { env = { POCL_DEVICES = "pthread pthread" } }
    assert.are.equal("60.0\t120.0", (support.script(across("opencl:0", "opencl:1"), two)))
  end)

  it("follows kernels between OpenCL and CUDA #gpu", function()
    if not support.gpu("cuda") then
      return pending("needs an NVIDIA GPU")
    end
    assert.are.equal("60.0\t120.0", (support.script(across(support.opencl, support.gpu("cuda")))))
  end)
end)
