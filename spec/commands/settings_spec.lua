local gpu = require "gpulua"
local json = require "gpulua.json"
local support = require "spec.support"

local directory = support.directory {
  ["k.cl"] = "__kernel void k(__global float *x) { *x += 1; }",
  ["policy.lua"] = [[return { waive = "Contraction, DENORMALS", reason = "x", warnings = "Warn" }]],
}

local function waived_by(words, env)
  local result = support.gpulua(
    { "build", "k.cl", table.unpack(words) },
    { cwd = directory, env = env }
  )
  assert.are.equal(0, result.status, result.stderr)
  local waived = {}
  for rule, state in pairs(json.decode(result.stdout)[1].fp) do
    waived[rule] = state == "waived" or nil
  end
  return waived
end

describe("settings take any letter case, and spaces after commas,", function()
  local both = { contraction = true, denormals = true }
  local device = support.opencl:upper()

  it("on the command line, with or without quotes", function()
    for _, list in ipairs { { "CONTRACTION, Denormals" }, { "contraction,", "denormals" } } do
      local words = { "--device", device, "--format=JSON", "--reason", "x", "--waive" }
      assert.are.same(both, waived_by(table.move(list, 1, #list, #words + 1, words)))
    end
  end)

  it("in variables and in a policy file", function()
    local env = { GPULUA_DEVICE = device, GPULUA_CACHE = "Off", GPULUA_CACHE_SIZE = "1GIB" }
    assert.are.same(both, waived_by({ "--json", "--policy", "policy.lua" }, env))
  end)

  it("in a script, which is still told of a misspelt rule", function()
    local policy = gpu.policy { waive = { "ALL" }, reason = "x", on_conflict = "Override" }
    assert.are.same(gpu.policy({ waive = "all", reason = "x" }).waive, policy.waive)
    assert.are.equal("override", policy.on_conflict)
    support.raises("usage", function()
      gpu.policy { waive = "denormals, Contracton", reason = "x" }
    end, "not 'Contracton'")
  end)

  it("for `gpulua run`, which leaves the application's words alone", function()
    local script = 'echo "$GPULUA_RUN_WAIVE" "$@"'
    local words = { "run", "--waive", "Contraction,", "denormals", "--reason", "x", "--" }
    table.move({ "sh", "-c", script, "sh", "--format", "JSON" }, 1, 6, #words + 1, words)
    assert.are.equal("contraction,denormals --format JSON\n", support.gpulua(words).stdout)
  end)
end)

describe("gpulua test --help", function()
  it("prints busted's options and succeeds", function()
    local result = support.gpulua { "test", "--help" }
    assert.are.same({ 0, "" }, { result.status, result.stderr })
    assert.matches("^Usage: gpulua test .*%-%-tags", result.stdout)
  end)
end)
