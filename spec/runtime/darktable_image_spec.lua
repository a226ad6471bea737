local darktable = require "spec.support.darktable"
local gpu = require "gpulua"
local runners = require "spec.support.runners"
local support = require "spec.support"

local WIDTH, HEIGHT, RADIUS, GROUP = 64, 48, 4, 16

describe("a darktable kernel that takes images #tools", function()
  it("runs unedited under override, and matches PyOpenCL's strict build", function()
    local ctx <close> = gpu.context(support.opencl)
    local program = ctx:program { file = darktable.directory() .. "/sharpen.cl" }
    local pixels =
      gpu.array("f32", WIDTH * HEIGHT * 4):random(1, 0, 100):reshape { HEIGHT, WIDTH, 4 }
    local weights = gpu.array("f32", 2 * RADIUS + 1):random(2)

    local function blur(policy)
      local input = ctx:image { data = pixels }
      local output = ctx:image { width = WIDTH, height = HEIGHT, channels = 4 }
      local row = gpu.shared(4 * (GROUP + 2 * RADIUS))
      local pipeline <close> = ctx:pipeline {
        policy = policy,
        buffers = { weights = weights },
        stages = {
          {
            name = "blur",
            program = program,
            kernel = "sharpen_hblur",
            launch = { global = { WIDTH, HEIGHT }, group = { GROUP, 1 } },
            args = { input, output, "weights", RADIUS, WIDTH, HEIGHT, GROUP, row },
          },
        },
      }
      pipeline:run()
      return output:read(), pipeline:build("blur")
    end

    support.raises("fp_policy", blur, "common.h")
    local strict, build = blur { on_conflict = "override" }

    local directory = support.directory()
    pixels:save(directory .. "/pixels.npy")
    weights:save(directory .. "/weights.npy")
    local peer = support.execute {
      "/usr/bin/python3",
      support.root .. "/spec/support/darktable_blur.py",
      darktable.directory(),
      build.device.name,
      directory,
      table.unpack(build.options),
    }
    assert.are.equal(0, peer.status, peer.stderr)
    runners.assert_same_bits(gpu.load(directory .. "/peer.npy"), strict)

    local as_shipped = blur(support.waive("contraction"))
    assert.is_true(gpu.compare(as_shipped, strict).mismatches > 0)
  end)
end)
