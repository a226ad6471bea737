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

  it("PyOpenCL's test_wrapper.py has the same results under --override as alone #pocl", function()
    local file = "/usr/share/doc/python-pyopencl-doc/examples/test_wrapper.py"
    local words = { PYTHON, "-B", "-m", "pytest", "-v", "--tb=no", "-p", "no:cacheprovider", file }
    local function outcomes(result)
      local found, passed = {}, 0
      for name, outcome in result.stdout:gmatch("::(test_[^\n]-) (%u%u%u%u+) ") do
        found[name], passed = outcome, passed + (outcome == "PASSED" and 1 or 0)
      end
      assert.is_true(passed > 40, result.stdout .. result.stderr)
      return found
    end
    local ours, alone = run("--override", words), support.execute(words)
    assert.are.same(outcomes(alone), outcomes(ours))
    assert.are.equal(alone.status, ours.status)
    assert.is_true(ours.report.totals.conformant > 10)
  end)
end)

describe("a PyOpenCL program under gpulua run #tools #slow #pocl", function()
  local function python(flags, code, env)
    local head = [[
import os, pyopencl as cl
context = cl.Context(cl.get_platforms()[0].get_devices())
program = lambda source: cl._cl._Program(context, source)
def compiled(source, *options):
    made = program(source)
    for device, line in zip(context.devices, options):
        made.compile(line, [device], [])
    return made
def link(*objects, options=b""):
    try:
        cl._cl._Program.link(context, objects, options, None)
        print("linked")
    except cl.Error as error:
        print(error.code)
CALLER = "void f(void); kernel void k() { f(); }"
]]
    return run(flags, { PYTHON, "-c", head .. code }, { env = env })
  end

  it("gets a kernel's attributes, and the policy after it clears its environment", function()
    local result = python(
      "--override",
      [[
os.environ.clear()
made = program("__attribute__((vec_type_hint(int), reqd_work_group_size(2, 1, 1))) kernel void k() {}")
made._build(b"-cl-mad-enable")
print(cl._cl.Kernel(made, "k").get_info(cl.kernel_info.ATTRIBUTES))]]
    )
    assert.matches("reqd_work_group_size(2", result.stdout, 1, true)
    assert.are.same({ 0, 1 }, { result.status, result.report.totals.conformant })
  end)

  it("keeps its defines in a link that falls to the driver, and outlives a failed one", function()
    local result = python(
      "--override",
      [[
caller = compiled(CALLER, b"")
link(caller, compiled("void f(void) { int a[V]; }", b'-cl-mad-enable -DV="1 + 2"'))
link(caller, compiled("void f(void) { int a[sizeof V]; }", rb'-DV=\"a\"'))]]
    )
    assert.are.same({ 0, "linked\n-17\n" }, { result.status, result.stdout }, result.stderr)
    assert.matches("the driver, which does not compile one of its sources", result.stderr)
  end)

  it("is not given one device's object for another", function()
    local code = 'link(compiled(CALLER, b"", b""), compiled("void f(void) {}", b"-DA", b"-DB"))'
    local result = python("", code, { POCL_DEVICES = "pthread basic" })
    assert.are.equal("-17\n", result.stdout)
    assert.matches("an object whose options differ between devices", result.stderr)
  end)

  it("has a binary listed that it never builds, where the driver allows that", function()
    local icd = support.directory { ["a.icd"] = "/usr/lib/oclgrind/liboclgrind-rt-icd.so\n" }
    local code = [[
made = program("kernel void k() {}")
made._build(b"")
binary = made.get_info(cl.program_info.BINARIES)[0] + bytes(4)
cl._cl.Kernel(cl._cl._Program(context, context.devices, [binary]), "k")]]
    local result = python("", code, { OCL_ICD_VENDORS = icd })
    assert.are.same({ 0, 1 }, { result.status, result.report.totals.unverified }, result.stderr)
  end)
end)
