local darktable = require "spec.support.darktable"
local gpu = require "gpulua"
local runners = require "spec.support.runners"
local support = require "spec.support"

local SIZE = 48

local function f(x)
  return (("f"):unpack(("f"):pack(x)))
end

local DMIN, HIGH, OFFSET, EXPOSURE, BLACK, GAMMA, CLIP =
  1.125, 0.5, -0.0625, 1.25, -1.25, 2.25, 0.375

-- What negadoctor makes of one colour, from the host's f64 functions.
local function develop(value)
  local density = f(f(HIGH * -f(math.log(f(DMIN / value), 10))) + OFFSET)
  local light = f(math.max(-f(f(EXPOSURE * f(10 ^ density)) + BLACK), 0) ^ GAMMA)
  if light <= CLIP then
    return light
  end
  return CLIP + f(f(1 - f(math.exp(f(-f(light - CLIP) / (1 - CLIP))))) * (1 - CLIP))
end

local function negadoctor(id)
  local ctx <close> = gpu.context(id)
  local program = ctx:program { file = darktable.directory() .. "/negadoctor.cl" }
  local pixels = gpu.array("f32", SIZE * SIZE * 4):random(1, 0.01, 1)
  local expected = gpu.array("f32", #pixels)
  for index = 1, #pixels do
    expected[index] = index % 4 == 0 and pixels[index] or develop(pixels[index])
  end
  local function four(value)
    return gpu.vec("f32", { value, value, value, value })
  end
  local function run(reproducible)
    local build =
      program:build { policy = { on_conflict = "override", reproducible = reproducible } }
    assert.are.equal(reproducible, build.reproducible)
    local input = ctx:image { data = pixels:reshape { SIZE, SIZE, 4 } }
    local output = ctx:image { width = SIZE, height = SIZE, channels = 4 }
    -- stylua: ignore
    build:kernel("negadoctor"):launch(
      { global = { SIZE, SIZE } }, input, output, SIZE, SIZE, four(DMIN), four(HIGH), four(OFFSET),
      EXPOSURE, BLACK, GAMMA, CLIP, 1 - CLIP
    )
    return output:read():reshape { #pixels }
  end
  runners.assert_same_bits(expected, run(true))
  assert.is_true(gpu.compare(run(false), expected).mismatches > 0)
end

describe("darktable's negadoctor, which calls log10, exp10, powr and exp, #tools", function()
  it("gives the host's image under the switch, and another without it #opencl", function()
    negadoctor(support.opencl)
  end)

  it("does so on a GPU too #gpu", function()
    negadoctor(support.gpu("opencl") or pending("needs a GPU with OpenCL"))
  end)
end)

describe("the example of Black-Scholes", function()
  local function check(least)
    local result = support.gpulua { support.root .. "/examples/black_scholes.lua" }
    assert.are.equal(0, result.status, result.stderr)
    local count = 0
    for vendors, ours in result.stdout:gmatch("\n +%l+:%d+ +(%S+) +(%S+)") do
      -- PoCL 3.1, PoCL 7.1 and Intel's runtime agree on this one.
      assert.are.equal("3056d4515191d3b3", ours)
      assert.are_not.equal(ours, vendors)
      count = count + 1
    end
    assert.is_true(count >= least)
  end

  it("prints one hash #opencl", function()
    check(1)
  end)

  it("prints it on CUDA too #gpu", function()
    check(support.gpu("cuda") and 2 or pending("needs an NVIDIA GPU"))
  end)
end)
