local Tester = require "gpulua.doctor.deep.tester"
local claims = require "gpulua.doctor.deep.claims"
local formats = require "gpulua.doctor.deep.formats"
local generate = require "gpulua.doctor.deep.generate"
local gpu = require "gpulua"
local json = require "dkjson"
local processes = require "gpulua.doctor.deep.processes"
local support = require "spec.support"
local survey = require "gpulua.doctor.deep.survey"
local tree = require "gpulua.doctor.deep.tree"

local f32 = formats.f32

local function deep(device, settings)
  local report = gpu.doctor { devices = { device }, deep = settings }
  assert.is_nil(report.devices[1].error)
  return report.devices[1].deep, report
end

local function assert_control_differs(device, count)
  local check, report = deep(device, { count = count, control = true })
  assert.is_true(report.ok, tostring(report))
  assert.are.same({ 0, count }, { check.claimed, check.excused })
  assert.is_true(check.differences > 0)
end

local function new_tester(device)
  local tester = Tester.new { device = device, plan = {} }
  survey(tester)
  return tester
end

local function input(...)
  local values = {}
  for lane = 1, tree.LANES do
    values[lane] = select((lane - 1) % select("#", ...) + 1, ...)
  end
  return tree.input(f32, values)
end

describe("the deep check", function()
  it("finds differences with the rules waived #opencl #long", function()
    assert_control_differs(support.opencl, 100)
  end)

  it("finds them in machine code #hip #long", function()
    assert_control_differs("hip:gfx90a", 30)
  end)

  it("shrinks a wrong expression to a function, and exits with 3 #pocl #long", function()
    local result = support.gpulua(
      { "doctor", "--device", support.opencl, "--deep", "--count=40", "--shrink=1", "--json" },
      -- This makes PoCL's absolute value a cube root.
      { env = { POCL_EXTRA_BUILD_FLAGS = "-D_cl_fabs=_cl_cbrt" } }
    )
    assert.are.equal(3, result.status, result.stdout .. result.stderr)
    local check = json.decode(result.stdout).devices[1].deep
    local finding = check.findings[1]
    assert.are.same({ 40, 1, true }, { check.claimed, #check.findings, finding.alone })
    assert.matches("^GPU_FUNCTION (%l+) f%(%1 a%) {\n  return fabs%(a%);\n}$", finding.code)
    local argument = tonumber(finding.inputs[1].values[1].value)
    assert.are.equal(math.abs(argument), tonumber(finding.expected.value))
    assert.are_not.equal(finding.expected.bits, finding.actual.bits)
  end)

  it("names the expression that brings down a driver, and checks the others #pocl #slow", function()
    local run = processes.run
    finally(function()
      processes.run = run
    end)
    function processes.run(job, ...)
      if job.dialect then
        job.dialect.types.f32.preamble = "#define fatal(x) (__builtin_trap(), x)"
        job.dialect.types.f32.abs = "fatal"
      end
      return run(job, ...)
    end
    local check, report = deep(support.opencl, { count = 30, shrink = 0 })
    assert.is_false(report.ok)
    assert.are.equal(30, check.claimed + check.unchecked)
    assert.is_true(check.claimed > 20 and check.unchecked > 0)
    assert.matches("ended with signal[^\n]*, in expression %d+:\n.*fatal%(", check.error)
  end)

  it("does not let one expression's lost claim excuse its neighbours #pocl #long", function()
    local tester = new_tester(support.opencl)
    -- Any program with a double now holds what makes `reassociation` unverified.
    local preamble = "#if 0\n_Pragma(x) vectorize(enable)\n#endif"
    tester.dialect.types.f64 = { name = "double", preamble = preamble }
    local cases = {}
    for number = 1, 8 do
      local x = input(1.5)
      x = number == 6 and { op = "convert", type = formats.f64, x } or x
      cases[number] = { root = { op = "+", type = x.type, x, x }, width = 1, group = 1 }
    end
    local outcomes = tester:check(cases)
    for number, case in ipairs(cases) do
      assert.are.same(
        { case = case, excuse = number == 6 and "reassociation unverified" or nil },
        outcomes[case]
      )
    end
  end)

  it("does not let a neighbour's lost claim excuse a wrong result #pocl #long", function()
    local tester = new_tester(support.opencl)
    tester.dialect.types.f32.abs = "cbrt"
    local preamble = "#if 0\n_Pragma(x) vectorize(enable)\n#endif"
    tester.dialect.types.f64 = { name = "double", preamble = preamble, abs = "cbrt" }
    local x = input(8.0)
    local wide = { op = "convert", type = formats.f64, x }
    local plain = { root = { op = "abs", type = f32, x }, width = 1, group = 1 }
    local flagged = { root = { op = "abs", type = formats.f64, wide }, width = 1, group = 1 }
    -- As for the expressions that are expected to cost a claim, the program is not split.
    function tester.build_in_parts(self, cases, _, use)
      Tester.build_in_parts(self, cases, false, use)
    end
    local outcomes = tester:check { plain, flagged }
    assert.is_false(outcomes[plain].fault.excused)
    assert.is_true(outcomes[flagged].fault.excused)
  end)

  it("can build each expression in a program of its own #cuda", function()
    local tester, sizes = new_tester("cuda:sm_90"), {}
    tester.plan = require("gpulua.doctor.deep").plan { alone = true }
    function tester.build(self, cases)
      sizes[#sizes + 1] = #cases
      return Tester.build(self, cases)
    end
    local tally = require("gpulua.doctor.deep.tasks").test(tester, { first = 1, last = 3 })
    assert.are.same({ 3, { 1, 1, 1 } }, { tally.claimed, sizes })
  end)

  it("builds apart, and only once, what is expected to cost a claim #cuda", function()
    local tester, cases, builds = new_tester("cuda:sm_90"), {}, 0
    for number = 1, 8 do
      local x = input(1.5, -1.5)
      local one = { op = "constant", type = f32, value = 1.0 }
      local zero = { op = "constant", type = f32, value = 0.0 }
      local test = { op = ">", type = formats.bool, x, input(0.5) }
      local truth = { op = "select", type = f32, test, one, zero }
      local root = { op = "negate", type = f32, number % 4 == 0 and truth or x }
      cases[number] = { root = root, width = 1, group = 1 }
    end
    function tester.build(...)
      builds = builds + 1
      return Tester.build(...)
    end
    local outcomes = tester:check(cases)
    for number, case in ipairs(cases) do
      assert.are.equal(number % 4 == 0 and "signed_zeros unverified" or nil, outcomes[case].excuse)
    end
    assert.are.equal(2, builds)
  end)

  it("stops at a deadline, and counts only what it checked #pocl #slow", function()
    local run = processes.run
    finally(function()
      processes.run = run
    end)
    function processes.run(job, kind, tasks, receive, deadline)
      if kind == "test" then
        tasks[1].last = 5
      end
      return run(job, kind, tasks, receive, deadline and 0)
    end
    local check = deep(support.opencl, { count = 3000, jobs = 1, seconds = 1, shrink = 0 })
    assert.are.same({ 5, 5 }, { check.count, check.claimed })
  end)

  it("excuses only the results that rely on a rule which is not claimed", function()
    local function excuse(rule, op, lane)
      local fp = setmetatable({ [rule] = "unsupported" }, {
        __index = function()
          return "enforced"
        end,
      })
      local root = { op = op, type = f32, input(3.0, 0x1p-126, 0.0, math.huge), input(0.5) }
      tree.evaluate(root)
      return (claims.excuse(fp, root, lane))
    end
    for index, rule in ipairs { "denormals", "signed_zeros", "finite_math" } do
      for lane = 1, 4 do
        assert.are.equal(
          lane == index + 1 and rule .. " unsupported" or nil,
          excuse(rule, "*", lane)
        )
      end
    end
    assert.are.equal("div_sqrt unsupported", excuse("div_sqrt", "/"))
    assert.is_nil(excuse("div_sqrt", "*"))
  end)

  for tag, device in pairs { ["#cuda"] = "cuda:sm_90", ["#hip"] = "hip:gfx90a" } do
    it("tells a minimum that loses a zero's sign from a right maximum #long " .. tag, function()
      local tester, cases = new_tester(device), {}
      for index, op in ipairs { "<", ">" } do
        local x = input(-0.0, 0.0, 1.0, -1.0, 0 / 0)
        local zero = { op = "constant", type = f32, value = 0.0 }
        local root =
          { op = "select", type = f32, { op = op, type = formats.bool, x, zero }, x, zero }
        cases[index] = { root = root, width = 1, group = 1 }
      end
      tester.settings = { policy = support.waive("signed_zeros", "finite_math") }
      local outcomes = tester:check(cases)
      assert.matches("min", outcomes[cases[1]].fault.instruction)
      assert.is_true(outcomes[cases[1]].fault.excused)
      assert.is_nil(outcomes[cases[2]].fault)
    end)
  end

  it("makes an expression from its seed and number alone #opencl", function()
    local dialect = new_tester(support.opencl).dialect
    local function results(make, number)
      local root = make(number).root
      return formats.pack(root.type, tree.evaluate(root))
    end
    local in_order = generate(5, dialect)
    for number = 990, 1010 do
      assert.are.equal(results(generate(5, dialect), number), results(in_order, number))
    end
    assert.are_not.equal(results(in_order, 1), results(generate(6, dialect), 1))
  end)

  it("refuses wrong settings, and a control that the project's policy forbids", function()
    for _, settings in ipairs { { count = 0 }, { seed = 1.5 }, { jobs = "2" }, { cont = 1 }, 3 } do
      support.raises("usage", function()
        gpu.doctor { deep = settings }
      end)
    end
    assert.matches(
      "--seed needs --deep",
      support.gpulua({ "doctor", "--seed", "2" }).stderr,
      1,
      true
    )
    local policy = support.directory { ["policy.lua"] = "return gpu.policy {}" } .. "/policy.lua"
    assert.are.equal(
      3,
      support.gpulua({ "doctor", "--deep", "--control", "--policy", policy }).status
    )
  end)
end)
