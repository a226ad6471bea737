local support = require "spec.support"

describe("a script that misuses gpulua at random", function()
  it("gets gpulua's errors, and no crash or leak", function()
    local directory = support.directory()
    local result = support.gpulua({
      support.root .. "/spec/support/misuse.lua",
      os.getenv("GPULUA_SEED") or "1",
      support.opencl,
    }, {
      cwd = directory,
      env = { GPULUA_CACHE_DIR = directory .. "/cache", GPULUA_REMOTE = false },
    })
    assert.are.equal(0, result.status, result.stderr)
    assert.is_nil(result.stdout:match "FAULT.*")
    assert.is_true(tonumber(result.stdout:match "misused (%d+) functions") > 80)
  end)
end)
