local gpu = require "gpulua"
require "gpulua.busted"

-- Runs an action that must break the policy, and gives the name of the rule.
local function broken_rule(action)
  local ok, err = pcall(action)
  assert.is_false(ok, "nothing was refused; is --policy policy.lua on the command line?")
  assert.are.equal("fp_policy", err.kind, tostring(err))
  return err.rule
end

describe("the project's policy", function()
  it("accepts our release options", function()
    assert.options_accepted("opencl", "-cl-std=CL1.2 -Werror -DUNROLL=4")
    assert.options_accepted("hip", "-O3 -std=c++17")
    assert.options_accepted("cuda", "--std=c++17 -lineinfo")
  end)

  it("refuses fast math on every back end", function()
    assert.options_refused("opencl", "-cl-fast-relaxed-math", "reassociation")
    assert.options_refused("hip", "-ffast-math", "reassociation")
    assert.options_refused("cuda", "--use_fast_math", "approx_functions")
  end)

  it("refuses an option that would otherwise be overridden with a warning", function()
    assert.options_refused("hip", "-ffp-contract=fast", "contraction")
  end)

  it("lets no script waive a rule", function()
    local rule = broken_rule(function()
      gpu.policy { waive = { "denormals" }, reason = "it is faster" }
    end)
    assert.are.equal("denormals", rule)
  end)

  it("forbids double", function()
    local rule = broken_rule(function()
      gpu.context("opencl"):program("__kernel void k(__global double *x) { *x = 1; }"):build()
    end)
    assert.are.equal("no_double", rule)
  end)
end)
