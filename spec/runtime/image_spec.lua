local gpu = require "gpulua"
local support = require "spec.support"

local source = [[
__kernel void shift(read_only image2d_t from, sampler_t sampler, write_only image2d_t to, float by) {
  int2 at = (int2)(get_global_id(0), get_global_id(1));
  write_imagef(to, at, read_imagef(from, sampler, (float2)(at.x + 0.5f + by, at.y + 0.5f)));
}]]

describe("an image", function()
  local ctx, shift
  lazy_setup(function()
    ctx = gpu.context(support.opencl)
    shift = ctx:program(source):build():kernel("shift")
  end)

  local function shifted(from, settings, by)
    local to = ctx:image { width = from.width, height = from.height, channels = from.channels }
    shift:launch({ global = { from.width, from.height } }, from, ctx:sampler(settings), to, by)
    return to:read()
  end

  it("is read through a sampler, and written #opencl", function()
    local from = ctx:image { data = { { 2, 4, 8 }, { 10, 20, 40 } } }
    assert.are.same({ 3, 2, 1, "f32" }, { from.width, from.height, from.channels, from.type })
    assert.are.same({ 4, 8, 8, 20, 40, 40 }, shifted(from, nil, 1):totable())
    assert.are.same({ 4, 8, 0, 20, 40, 0 }, shifted(from, { addressing = "clamp" }, 1):totable())
    assert.are.same({ 3, 6, 8, 15, 30, 40 }, shifted(from, { filter = "linear" }, 0.5):totable())
  end)

  it("shows normalized integers to kernels as floats", function()
    local pixel = gpu.array("u8", { { { 0, 255, 255, 0 } } })
    local result = shifted(ctx:image { data = pixel, normalized = true }, nil, 0)
    assert.are.same({ { 1, 1, 4 }, { 0, 1, 1, 0 } }, { result.shape, result:totable() })
  end)

  it("starts as zeros, and keeps what is written", function()
    local image = ctx:image { type = "u16", width = 5, height = 3, channels = 4 }
    local pixels = gpu.array("u16", 60)
    assert.are.equal(pixels:bytes(), image:read():bytes())
    assert.are.equal(pixels:random_bits(1):bytes(), image:write(pixels):read():bytes())
  end)

  it("may have one or three dimensions #opencl", function()
    local build = ctx
      :program([[
      __constant sampler_t linear = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_LINEAR;
      __kernel void line(read_only image1d_t image, __global float *out) {
        *out = read_imagef(image, linear, 2.0f).x;
      }
      __kernel void solid(read_only image3d_t image, __global float *out) {
        out[0] = read_imagef(image, linear, (float4)(1, 1, 1, 0)).x;
        out[1] = read_imagef(image, linear, (float4)(1.5f, 0.5f, 1.5f, 0)).x;
      }]])
      :build()
    local one, out = { global = 1 }, ctx:buffer("f32", 2)
    local cube = ctx:image { width = 2, height = 2, depth = 2, data = { 0, 1, 2, 3, 4, 5, 6, 7 } }
    build:kernel("solid"):launch(one, cube, out)
    assert.are.same({ 3.5, 5 }, out:read():totable())
    build:kernel("line"):launch(one, ctx:image { data = { 1, 2, 4 } }, out)
    assert.are.equal(3, out:read()[1])
    support.raises("usage", function()
      build:kernel("line"):launch(one, cube, out)
    end, "argument 1", "cannot take a 3-D image")
  end)

  it("goes to a typedef, with a warning on PoCL, which misreads it #opencl", function()
    local script = [[
      local ctx = require("gpulua").context(%q)
      local source = "typedef read_only image2d_t image_in;"
        .. "kernel void first(image_in in, global float *out) { *out = %s; }"
      local out = ctx:buffer("f32", 1)
      local first = ctx:program(source):build():kernel("first")
      first:launch({ global = 1 }, ctx:image { data = { { 5 } } }, out)
      print(out:read()[1])]]
    local is_pocl = ctx.device.toolchain:find("^PoCL") ~= nil
    local value = is_pocl and "5" or "read_imagef(in, (int2)0).x"
    local result = support.gpulua { "-e", script:format(ctx.device.id, value) }
    assert.are.equal("5.0\n", result.stdout, result.stderr)
    assert.are.equal(is_pocl, result.stderr:find("argument 1 .* typedef image_in") ~= nil)
  end)

  it("tells the format that its data does not fit", function()
    support.raises("usage", function()
      ctx:image { width = 2, channels = 4, data = { { 1, 2, 3, 4 }, { 5, 6, 7, 8 } } }
    end, "for a 2-D image (2 x 2, 4 of f32), data must have 16 elements")
  end)

  it("takes its dimensions from its sizes, or from its data", function()
    for settings, expected in pairs {
      [{ shape = { 5 } }] = { 1, 5, [5] = 1 },
      [{ shape = { 5, 4 }, dimensions = 1 }] = { 1, 5, [5] = 4 },
      [{ shape = { 3, 5, 4 } }] = { 2, 5, 3, [5] = 4 },
      [{ shape = { 3, 5, 4 }, depth = 3 }] = { 3, 4, 5, 3, 1 },
      [{ shape = { 2, 3, 5, 4 } }] = { 3, 5, 3, 2, 4 },
    } do
      local count = 1
      for _, length in ipairs(settings.shape) do
        count = count * length
      end
      local data = gpu.array("u32", count):random_bits(1):reshape(settings.shape)
      local made =
        ctx:image { data = data, dimensions = settings.dimensions, depth = settings.depth }
      assert.are.same(
        expected,
        { made.dimensions, made.width, made.height, made.depth, made.channels }
      )
      assert.are.same({ data.shape, data:bytes() }, { made:read().shape, made:read():bytes() })
    end
  end)

  it("is refused with the cause", function()
    for cause, settings in pairs {
      ["1, 2 or 4 channels"] = { width = 1, height = 1, channels = 3 },
      ["a width and a height"] = { height = 2, data = { 1, 2 } },
      ["a width, a height and a depth"] = { width = 2, depth = 2 },
      ["a 2-D image has no depth"] = { width = 2, height = 2, depth = 2, dimensions = 2 },
      ["4 elements, not 2"] = { width = 2, height = 2, data = { 1, 2 } },
      ["cannot hold f64"] = { width = 1, height = 1, type = "f64" },
      ["8- or 16-bit"] = { width = 1, height = 1, normalized = true },
      ["did you mean 'height'"] = { width = 1, heigth = 1 },
    } do
      support.raises("usage", function()
        ctx:image(settings)
      end, cause)
    end
    support.raises("limit", function()
      ctx:image { width = 1 << 24, height = 1 }
    end, "at most")
    support.raises("usage", function()
      ctx:sampler { addressing = "repeat" }
    end, "normalized")
    support.raises("usage", function()
      shift:launch({ global = 1 }, ctx:buffer("f32", 1), ctx:sampler(), gpu.null, 0)
    end, "from)", "must be an image")
  end)

  it("follows kernels from one device of its context to another #pocl", function()
    local script = [[
      local ctx = gpu.context { devices = { "opencl:0", "opencl:1" } }
      local program, sampler = ctx:program(%q), ctx:sampler()
      local a, b = ctx:image { data = { { 1, 2, 3 } } }, ctx:image { width = 3, height = 1 }
      program:build({ device = 2 }):kernel("shift"):launch({ global = 3 }, a, sampler, b, 1)
      program:build({ device = 1 }):kernel("shift"):launch({ global = 3 }, b, sampler, a, -1)
      print(table.unpack(a:read():totable()))]]
    local two = { env = { POCL_DEVICES = "pthread pthread" } }
    assert.are.equal("2.0\t2.0\t3.0", (support.script(script:format(source), two)))
  end)
end)
