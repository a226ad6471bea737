local gpu = require "gpulua"
require "gpulua.busted"

describe("the compensated sum", function()
  local context, build
  setup(function()
    context = gpu.context "opencl"
    build = context:program { file = "kernels/sum.cl" }:build()
  end)

  local function sum(terms)
    local total = context:buffer("f32", 1)
    build
      :kernel("compensated_sum")
      :launch({ global = 1 }, context:buffer("f32", terms), #terms, total)
    return total
  end

  it("builds with every rule enforced", function()
    assert.conformant(build)
  end)

  it("keeps terms that a plain sum loses", function()
    assert.bit_equal({ 2 ^ 24 + 4 }, sum { 2 ^ 24, 1, 1, 1, 1 })
  end)

  it("stays accurate over many terms", function()
    local tenths = gpu.array("f32", 100000):fill(0.1)
    assert.within_ulp(gpu.array("f64", { #tenths * tenths[1] }), sum(tenths), 1)
  end)
end)
