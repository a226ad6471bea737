local gpu = require "gpulua"
local run = require "spec.support.run"
local support = require "spec.support"

local APPLICATION = support.build_dir .. "/fixtures/application"
local WAIVE = "--waive contraction --reason control"

local function specs(device, once, everywhere)
  local function app(flags, words, options)
    options = options or {}
    options.env = options.env or {}
    options.env.APPLICATION_DEVICE = gpu.context(device()).device.name
    return run(flags, { APPLICATION, table.unpack(words) }, options)
  end

  describe("an OpenCL application under gpulua run", function()
    it("rounds twice, unless that is waived, and compiles once " .. once, function()
      local words = { "build", "", support.unique() }
      local first, second = app("", words), app("", words)
      assert.are.same({ 0, "separate\n" }, { first.status, first.stdout }, first.stderr)
      assert.matches("1 program: 1 %a+; 1 compiled\n +%a+ +miss +opencl k", first.stderr)
      assert.are.equal("enforced", first.report.programs[1].rules.contraction)
      assert.are.same({ "separate\n", "disk" }, { second.stdout, second.report.programs[1].cache })
      local control = app(WAIVE, words)
      assert.are.equal("fused\n", control.stdout)
      assert.are.equal("waived", control.report.programs[1].rules.contraction)
    end)

    it("gets the logs, callbacks, queries and binaries of OpenCL " .. everywhere, function()
      local result = app("", { "queries" })
      assert.are.same({ 0, "separate\n" }, { result.status, result.stdout }, result.stderr)
      local totals = result.report.totals
      assert.are.same({ 2, 1, 0 }, { totals.programs, totals.failed, totals.unverified })
    end)

    it("has its SPIR-V unverified, where the driver takes that " .. everywhere, function()
      local result = app("", { "spirv" })
      local expected = result.stdout == "" and "unverified.* k: it arrived as SPIR%-V"
        or "no program"
      assert.are.equal(0, result.status, result.stderr)
      assert.matches(expected, result.stderr)
    end)

    it("compiles and links objects and libraries " .. everywhere, function()
      local result = app("", { "link" })
      assert.are.same(
        { 0, "separate\nseparate\n" },
        { result.status, result.stdout },
        result.stderr
      )
      assert.are.same({ 2, 0 }, { result.report.totals.programs, result.report.totals.unverified })
    end)
  end)
  return app
end

specs(function()
  return support.gpu("opencl") or pending("there is no OpenCL GPU")
end, "#gpu", "#gpu")

local app = specs(function()
  return support.opencl
end, "#slow", "#opencl")

describe("the OpenCL layer", function()
  it("fails a violation's build, and the command exits with 3 #slow", function()
    local result = app("", { "build", "-cl-mad-enable" })
    assert.are.same({ 3, 0 }, { result.status, result.report.status })
    assert.matches("^status %-11: gpulua: .*%-cl%-mad%-enable.*gpulua run %-%-waive", result.stdout)
    assert.matches("^gpulua: .*%-cl%-mad%-enable.*1 refused", result.stderr)
    assert.are.equal("contraction", result.report.programs[1].error.rule)
  end)

  it("sums up a refusal under several rules with no list to follow #slow", function()
    local result = app("", { "build", "-cl-fast-relaxed-math" })
    assert.matches("\n  refused [^\n]* breaks 7 rules\n", result.stderr)
  end)

  it(
    "overrides when a flag or the project says so, and keeps the project's ceiling #slow",
    function()
      local words = { "build", "-cl-mad-enable" }
      local cwd = support.directory { ["policy.lua"] = "return { on_conflict = 'override' }" }
      assert.are.equal("separate\n", app("--override", words).stdout)
      assert.are.equal("separate\n", app("--policy policy.lua", words, { cwd = cwd }).stdout)
      assert.are.equal(3, app("--policy policy.lua " .. WAIVE, words, { cwd = cwd }).status)
    end
  )

  it("builds with the reproducible functions if asked #slow", function()
    local words = { "build", "", "float f(float x) { return exp(x); }\n" }
    assert.is_true(app("--reproducible", words).report.programs[1].reproducible)
    assert.is_false(app("", words).report.programs[1].reproducible)
  end)

  it("screens a header in the current directory, in a child of the application #slow", function()
    local cwd = support.directory { ["h.h"] = "#pragma OPENCL FP_CONTRACT ON\n" }
    local words = { "sh", "-c", '"$@"; true', "sh", APPLICATION, "build", "", '#include "h.h"\n' }
    local result = run("", words, { cwd = cwd })
    assert.are.equal(3, result.status)
    assert.matches("h.h:1", result.stdout, 1, true)
  end)

  it("reads options and finds headers as the driver does #slow #pocl", function()
    local cwd = support.directory { ["h.h"] = "#define H 1\n", ["in/h.h"] = "#define H 2\n" }
    local lines = '#include "h.h"\n#if H != 1 || C != 49 || N != 10\n#error other\n#endif\n'
    local words = { APPLICATION, "build", "-I in -DC='1' -DN='\\n'", lines }
    assert.are.equal("fused\n", support.execute(words, { cwd = cwd }).stdout)
    assert.are.equal("separate\n", run("", words, { cwd = cwd }).stdout)
  end)

  it("compiles with the drivers of the application's own loader #slow #tools", function()
    local ldd = support.execute({ "ldd", APPLICATION }).stdout
    local loader = support.read(ldd:match("libOpenCL.so.1 => (%S+)"))
    local home = support.directory {
      -- As conda's does, this copy looks elsewhere for its drivers.
      ["libOpenCL.so.1"] = loader:gsub("OCL_ICD_VENDORS", "OWN_ICD_VENDORS"),
      ["a.icd"] = "/usr/lib/oclgrind/liboclgrind-rt-icd.so\n",
    }
    local linker = ldd:match("(/%S*ld%-linux%S*) %(")
    local words = { linker, "--library-path", home, APPLICATION, "build", "" }
    local result = run("", words, { env = { OWN_ICD_VENDORS = home } })
    assert.matches("Oclgrind", result.stderr)
    assert.are.same({ 0, "separate\n" }, { result.status, result.stdout }, result.stderr)
  end)

  it("writes the report and keeps the status if nobody reads the summary", function()
    local report = support.directory() .. "/report"
    local script = [[exec 2> >(true); wait $!; exec "$0" run --report "$1" -- sh -c 'exit 5']]
    local result = support.execute { "bash", "-c", script, support.build_dir .. "/gpulua", report }
    assert.are.equal(5, result.status)
    assert.matches('"status": ?5', support.read(report))
  end)

  it("trusts a binary only if it built that under the same policy #slow", function()
    local file = support.directory() .. "/binary"
    assert.are.equal(0, app("", { "save", file }).status)
    local ours = app("", { "load", file })
    local program = ours.report.programs[1]
    assert.are.same({ "conformant", "application" }, { program.verdict, program.cache })
    assert.are.equal("separate\n", ours.stdout)
    local foreign = app("--override", { "load", file })
    assert.are.same({ 0, "separate\n" }, { foreign.status, foreign.stdout })
    assert.matches("unverified.* k: it arrived as a binary that gpulua did not", foreign.stderr)
  end)

  it("leaves to the driver, as unverified, a link that it cannot build #long", function()
    local result = app("", { "unjoinable" })
    assert.are.same({ 3, 0 }, { result.status, result.report.status }, result.stderr)
    assert.are.equal("fused\nfused\n", result.stdout)
    local totals = result.report.totals
    assert.are.same(
      { 0, 2, 1, 1 },
      { totals.conformant, totals.unverified, totals.failed, totals.refused }
    )
  end)

  it("builds for two devices from four threads", function()
    local env = { POCL_DEVICES = "pthread basic" }
    local result = run("", { APPLICATION, "threads" }, { env = env })
    assert.are.same({ 0, ("separate\n"):rep(8) }, { result.status, result.stdout }, result.stderr)
    assert.are.equal(8, result.report.totals.conformant)
  end)

  it("keeps the user's layers for the application, and all out of workers #slow", function()
    local log = support.directory() .. "/log"
    local env = { OPENCL_LAYERS = support.build_dir .. "/fixtures/layer.so", FAULT_LOG = log }
    assert.are.equal("separate\n", app("", { "build", "", support.unique() }, { env = env }).stdout)
    assert.are.equal("source in script\n", support.read(log))
  end)
end)
