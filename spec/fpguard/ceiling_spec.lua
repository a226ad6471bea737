local support = require "spec.support"

local PRELUDE = ([[
  local core = require "gpulua.core"
  local function program()
    return gpu.context(%q):program "__kernel void k(__global float *x) { x[0] *= x[1]; }"
  end
  local function try(action, ...)
    local ok, err = pcall(action, ...)
    return ok and "ok" or err.kind .. ":" .. (err.rule or "")
  end
]]):format(support.opencl)

-- What a script prints under a project's policy.
local function under(policy, code)
  local directory = support.directory { ["my policé.lua"] = policy }
  return (
    support.script(PRELUDE .. code, { cwd = directory, env = { GPULUA_POLICY = "my policé.lua" } })
  )
end

local WAIVING = 'return gpu.policy { waive = { "denormals" }, reason = "ours", trust = { "-x" } }'

describe("a project's policy", function()
  it("is the default, while gpu.policy() stays strict", function()
    local code = "print(program():build().fp.denormals, #gpu.policy().waive)"
    assert.are.equal("waived\t0", under(WAIVING, code))
  end)

  it("lets a script waive and trust as much, and no more", function()
    local code = [[
      print(try(gpu.policy, { waive = { "denormals" }, reason = "mine", trust = { "-x" } }),
        try(gpu.policy, { waive = { "denormals", "precision" }, reason = "mine" }),
        try(gpu.policy, { trust = { "-y" } }))]]
    assert.are.equal("ok\tfp_policy:precision\tfp_policy:known_options", under(WAIVING, code))
  end)

  it("holds wherever a policy is given", function()
    local code = [[
      local policy, p = { waive = "all", reason = "mine" }, program()
      print(try(gpu.context, { policy = policy }), try(p.build, p, { policy = policy }))]]
    assert.are.equal("fp_policy:known_options\tfp_policy:known_options", under("return {}", code))
  end)

  it("passes its strictness on to a script's policy", function()
    local code = [[
      print(gpu.policy().intrinsics, gpu.policy({}).warnings)
      local lax = { intrinsics = "allow", warnings = "warn", binaries = true, experiments = true }
      for key, value in pairs(lax) do
        assert(try(gpu.policy, { [key] = value }) == "fp_policy:", key)
      end]]
    assert.are.equal(
      "refuse\terror",
      under('return { intrinsics = "refuse", warnings = "error" }', code)
    )
  end)

  it("applies its own rules once, under any policy", function()
    local policy = [[return { rules = { ours = { stage = "source", check = function()
      io.write("ours ") return _G.allow == true end } } }]]
    local code = [[
      local p = program()
      print(try(p.build, p, { policy = { rules = { ours = { stage = "source", check = type } } } }))
      allow = true
      print(try(p.build, p))]]
    assert.are.equal("ours fp_policy:ours\nours ok", under(policy, code))
  end)

  it("stays in force whatever the script does to its directory, variable or objects", function()
    local policy = "_G.ours = gpu.policy { warnings = 'error' } return ours"
    local code = [[
      require("lfs").chdir("/")
      core.setenv("GPULUA_POLICY", nil)
      core.default_policy():close()
      ours:close()
      core.setenv("GPULUA_POLICY", "/dev/null")
      collectgarbage()
      print(gpu.policy().warnings)]]
    assert.are.equal("error", under(policy, code))
  end)

  it("forbids programs from binaries, unless it says otherwise", function()
    local code = [[
      local context = gpu.context(]] .. ("%q"):format(support.opencl) .. [[)
      print(try(context.program_from_binary, context, program():build():binary()))]]
    assert.are.equal("fp_policy:", under("return {}", code))
    assert.are.equal("ok", under("return { binaries = true }", code))
  end)

  it("forbids relaxed experiments, unless it says otherwise", function()
    local code = [[
      print(try(function()
        local policy = core.experiment_policy(nil, { "denormals" }, "an experiment")
        assert(program():build { policy = policy }.fp.denormals == "waived")
      end), try(gpu.policy, { waive = { "denormals" }, reason = "mine" }))]]
    assert.are.equal("fp_policy:denormals\tfp_policy:denormals", under("return {}", code))
    assert.are.equal("ok\tfp_policy:denormals", under("return { experiments = true }", code))
    assert.are.equal("ok\tok", under(WAIVING, code))
  end)

  it("may be saved with a byte-order mark and CRLF", function()
    local policy = '\xEF\xBB\xBFreturn {\r\n  warnings = "error",\r\n}\r\n'
    assert.are.equal("error", under(policy, "print(gpu.policy().warnings)"))
  end)

  for policy, cause in pairs {
    ["return {"] = "my policé.lua:1:",
    ["local forgotten = {}"] = "must return a policy",
    ["return 3"] = "a policy or a table",
    ["return { wave = {} }"] = "waive",
    ['error("broken")'] = "broken",
  } do
    it("that cannot be loaded stops every build: " .. cause, function()
      local output =
        under(policy, "assert(try(program) == 'usage:') print(select(2, pcall(gpu.policy)))")
      assert.matches("cannot load the project's policy my policé.lua", output, 1, true)
      assert.matches(cause, output, 1, true)
    end)
  end

  it("that is missing is an error", function()
    local result = support.gpulua(
      { "-e", "require('gpulua').policy()" },
      { env = { GPULUA_POLICY = "absent.lua" } }
    )
    assert.are_not.equal(0, result.status)
    assert.matches("absent.lua", result.stderr, 1, true)
  end)

  it("binds the command line's waivers", function()
    local directory = support.directory { ["policy.lua"] = "return {}", ["k.cl"] = "" }
    local result = support.gpulua(
      { "build", "--policy", "policy.lua", "k.cl", "--waive", "denormals", "--reason", "mine" },
      { cwd = directory }
    )
    assert.are.equal(3, result.status, result.stderr)
    assert.matches("lets no script waive the rule denormals", result.stderr, 1, true)
  end)
end)

describe("the example project", function()
  local options = { cwd = support.root .. "/examples/policy_project" }

  it("passes its specs", function()
    local result = support.gpulua({ "test", "--policy", "policy.lua" }, options)
    assert.are.equal(0, result.status, result.stdout .. result.stderr)
    assert.matches("8 successes / 0 failures", result.stdout, 1, true)
  end)

  it("has a workflow whose commands mark a violation and write JUnit", function()
    local copy = support.directory()
    assert.are.equal(0, support.execute({ "cp", "-r", ".", copy }, options).status)
    support.write(copy .. "/kernels/fused.cl", "\n#pragma OPENCL FP_CONTRACT ON")
    local workflow, results = support.read(copy .. "/.github/workflows/gpulua.yml"), {}
    local job = { cwd = copy, env = { GPULUA_POLICY = workflow:match("GPULUA_POLICY: (%S+)") } }
    for words in workflow:gmatch("run: gpulua ([^\n]*)") do
      results[#results + 1] =
        support.execute({ "sh", "-c", '"$0" ' .. words, support.executable }, job)
    end
    assert.are.same({ 3, 0 }, { results[1].status, results[2].status })
    assert.matches("^::error file=kernels/fused.cl,line=2,[^\n]*\n$", results[1].stdout)
    local report = require("pl.xml").parse(support.read(copy .. "/specs.xml"))
    assert.are.same({ "8", "0" }, { report.attr.tests, report.attr.failures })
  end)

  it("fails them without its policy", function()
    local result = support.gpulua({ "test", "--filter", "waive" }, options)
    assert.are.equal(1, result.status)
    assert.matches("nothing was refused", result.stdout, 1, true)
  end)
end)
