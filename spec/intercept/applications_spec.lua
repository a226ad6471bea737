-- Debian's own programs. scripts/applications runs those that are too slow for this.

local run = require "spec.support.run"
local support = require "spec.support"

local PYTHON = "/usr/bin/python3"

describe("under gpulua run #tools #slow", function()
  it("CLBlast's axpy rounds twice, and a second run compiles nothing", function()
    local words = { PYTHON, support.root .. "/spec/fixtures/applications/clblast_axpy.py" }
    local first, second = run("", words), run("", words)
    assert.are.same({ "0\n", "0\n" }, { first.stdout, second.stdout }, first.stderr)
    assert.are.same({ 1, 0 }, { first.report.totals.compiled, second.report.totals.compiled })
    assert.are.equal(1, second.report.totals.conformant)
    assert.is_true(tonumber(support.execute(words).stdout) > 500)
  end)
end)
