local figures = require "bench.harness.figures"
local support = require "spec.support"

describe("the benchmark", function()
  it("judges the median of the rounds' ratios, the right way up", function()
    local ours, theirs = { 1, 2, 4 }, { 5, 6, 8 }
    local text, met = figures.judge({ at_least = 3 }, ours, theirs)
    assert.are.equal("3.00x the speed (2.00 to 5.00), 2 s against 6 s; target 3 or more", text)
    assert.is_true(met)
    assert.is_false(select(2, figures.judge({ at_least = 3.1 }, ours, theirs)))
    assert.is_true(select(2, figures.judge({ at_most = 3 }, theirs, ours)))
    assert.is_false(select(2, figures.judge({ at_most = 2.9 }, theirs, ours)))
    assert.is_nil(select(2, figures.judge({}, ours, theirs)))
  end)

  it("runs every side, and says what it skips #tools #slow", function()
    local groups = { "startup", "hits", "launch", "pipeline", "transfer" }
    local result = support.execute(
      { support.executable, "bench/run.lua", "--quick", table.unpack(groups) },
      { cwd = support.root, env = { GPULUA_NVRTC = "/absent" } }
    )
    assert.are.equal(0, result.status, result.stdout .. result.stderr)
    assert.matches("a repeated acquire: [%d.]+x the speed", result.stdout)
    assert.matches("against bare C: [%d.]+x the time", result.stdout)
    assert.matches("allocations: 0.00 a launch", result.stdout, 1, true)
    assert.matches("drivers in memory: 0.00", result.stdout, 1, true)
    assert.matches("One launch on cuda\n  skipped", result.stdout, 1, true)
  end)
end)
