local core = require "gpulua.core"
local gpu = require "gpulua"
local launch = require "spec.support.launch"
local support = require "spec.support"

describe("a sequence", function()
  local spec = launch.specs(it, function(reason)
    pending(reason)
  end)

  -- x = 1; y += 2 * x; out = y
  local function accumulate(ctx, kernels)
    local x <close> = ctx:buffer("f32", 2)
    local y <close> = ctx:buffer("f32", 2)
    local out = ctx:buffer("f32", 2)
    local sequence = core.sequence(ctx)
    sequence:fill(x, 1)
    sequence:launch(kernels.axpy, { global = 2 }, 2, x, y, gpu.i32(2))
    assert.are.equal(3, sequence:copy(out, y))
    return sequence, out
  end

  spec("runs again and again, as a graph where there are graphs", function(ctx, kernels)
    local sequence, out = accumulate(ctx, kernels)
    assert.are.same({ 0, 0 }, out:read():totable())
    local graphs = ctx.devices[1].backend ~= "opencl"
    assert.are.same({ false, graphs, graphs }, { sequence:run(), sequence:run(), sequence:run() })
    assert.are.same({ 6, 6 }, out:read():totable())

    sequence:set(2, 4, gpu.i32(2))
    assert.are.equal(graphs, sequence:run())
    sequence:set(1, 1, 10)
    sequence:set(2, 4, gpu.i32(1))
    assert.are.same({ false, graphs }, { sequence:run(), sequence:run() })
    sequence:close()
    assert.are.same({ 48, 8 }, out:read():totable())
  end)

  spec("is left as it was by a step or an argument that is refused", function(ctx, kernels)
    local sequence, out = accumulate(ctx, kernels)
    support.raises("usage", function()
      sequence:launch(kernels.axpy, { global = 2 }, 2)
    end, "argument 2", "missing")
    support.raises("usage", function()
      sequence:copy(out, ctx:buffer("f32", 3))
    end, "2 elements, not 3")
    support.raises("usage", function()
      sequence:set(2, 1, out)
    end, "argument 1")
    sequence:run()
    assert.are.same({ 3, 2 }, { #sequence, out:read()[1] })
  end)

  spec("times each step on one clock #opencl", function(ctx, kernels)
    local sequence, out = accumulate(ctx, kernels)
    local times = sequence:run_timed()
    table.move(sequence:run_timed(), 1, 3, 4, times)
    assert.are.same({ 6, 4 }, { #times, out:read()[1] })
    assert.is_true(times[2].seconds > 0 and times[6].start > times[1].start)
    for i = 2, #times do
      assert.is_true(times[i].start >= times[i - 1].start)
    end
  end)
end)
