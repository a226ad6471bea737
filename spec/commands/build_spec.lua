local json = require "gpulua.json"
local support = require "spec.support"

local directory = support.directory {
  ["a.cl"] = support.unique() .. "__kernel void a(__global float *x) { *x = *x * *x + 1; }",
  ["uses.cl"] = [[
    #include "n.h"
    __kernel void uses(__global int *x) { char check[sizeof(S) == N ? 1 : -1]; *x = ON; }]],
  ["my inc/n.h"] = "#define N 4",
  ["broken.cl"] = "\n__kernel void broken(void) { undeclared = 1; }",
  ["relaxed.cl"] = "#pragma OPENCL FP_CONTRACT ON\n__kernel void relaxed(void) {}",
  ["k.hip"] = 'extern "C" __global__ void k(float *x) { *x = 1; }',
  ["policy.lua"] = "return {}",
}

local function build(...)
  local options = { cwd = directory, env = { GPULUA_DEVICE = support.opencl } }
  return support.gpulua({ "build", ... }, options)
end

local function records(...)
  local result = build("--json", ...)
  return assert(json.decode(result.stdout)), result.status
end

describe("gpulua build", function()
  it("writes to /dev/stdout without replacing the file that the shell has open", function()
    local script = '("$0" build --device "$1" empty.cl -o /dev/stdout; echo TAIL) >>log'
    support.write(directory .. "/empty.cl", "kernel void k() {}")
    support.execute({ "sh", "-c", script, support.executable, support.opencl }, { cwd = directory })
    assert.matches("TAIL\n$", support.read(directory .. "/log"))
  end)

  it("reports a miss, and then a hit whose binary it writes", function()
    assert.matches("^a.cl: 1 kernel for opencl:%d+, cache miss", build("a.cl").stdout)
    local listed, status = records("a.cl", "-o", "a.bin")
    assert.are.same({ 0, "disk", { "a" } }, { status, listed[1].cache, listed[1].kernels })
    assert.are.equal("enforced", listed[1].fp.contraction)
    local context <close> = require("gpulua").context(support.opencl)
    local program = assert(context:program_from_binary(support.read(directory .. "/a.bin")))
    assert.are.equal("a", program:build():symbols()[1].name)
  end)

  it("passes defines and include directories as they are", function()
    local result = build("uses.cl", "-D", 'S="H H"', "-DON", "-I", "my inc")
    assert.are.equal(0, result.status, result.stderr)
  end)

  it("builds the other files when some fail, and ends with the gravest status", function()
    local result = build("broken.cl", "absent.cl", "a.cl", "-j", "2")
    assert.are.equal(1, result.status)
    assert.matches("^a.cl: 1 kernel", result.stdout)
    assert.matches("broken.cl:2", result.stderr, 1, true)
    assert.matches("absent.cl", result.stderr, 1, true)
    local listed, status = records("absent.cl", "relaxed.cl", "a.cl")
    assert.are.same({ 3, "error", "success" }, { status, listed[2].status, listed[3].status })
    assert.are.same({ "fp_policy", 1 }, { listed[2].error.kind, listed[2].error.line })
  end)

  it("refuses a relaxing option unless it is waived or overridden", function()
    local option = "--option=-cl-no-signed-zeros"
    local refused = build("a.cl", "broken.cl", option)
    assert.are.equal(3, refused.status)
    assert.matches("signed_zeros.*broken.cl: the same error as a.cl\n$", refused.stderr)
    local waived = build("a.cl", option, "--waive", "signed_zeros", "--reason", "a spec")
    assert.matches("waived: signed_zeros", waived.stdout)
    local overridden = build("a.cl", option, "--override")
    assert.are.equal(0, overridden.status)
    assert.matches("-cl-no-signed-zeros", overridden.stderr, 1, true)
  end)

  it("keeps a waiver under the project's policy", function()
    local result = build("a.cl", "--waive", "all", "--reason", "a spec", "--policy", "policy.lua")
    assert.are.equal(3, result.status)
  end)

  it("ends with 2 for wrong usage", function()
    for _, arguments in ipairs {
      {},
      { "a.cl", "-j", "0" },
      { "a.cl", "--waive", "contraction" },
      { "a.cl", "--waive", "speed", "--reason", "a spec" },
      { "a.cl", "--device", "metal" },
      { "a.cl", "uses.cl", "-o", "both.bin" },
    } do
      assert.are.equal(2, build(table.unpack(arguments)).status, table.concat(arguments, " "))
    end
  end)

  it("says why it cannot write the binary", function()
    local result = build("a.cl", "-o", "absent/a.bin")
    assert.are.equal(1, result.status)
    assert.matches("cannot write absent/a.bin", result.stderr, 1, true)
  end)

  it("prefers --device to the variable #hip", function()
    assert.are.equal("hip:gfx90a", records("k.hip", "--device", "hip:gfx90a")[1].device)
  end)

  it("takes the back end from the extension when nothing else names one", function()
    local code = [[local choose = require("gpulua.backends").device_for
      print(choose "a.cl", choose "b.d/K.CU", choose "c.hip", choose "d")]]
    local printed = support.script(code, { env = { GPULUA_DEVICE = false } })
    assert.are.equal("opencl\tcuda\thip\tnil", printed)
  end)

  it("knows CUDA's headers, and a back end's extension before C++'s", function()
    local of_file = require("gpulua.backends").of_file
    local expected = { ["k.cuh"] = "cuda", ["k.hip.cpp"] = "hip", ["k.cu.cc"] = "cuda" }
    for file, backend in pairs(expected) do
      assert.are.equal(backend, of_file(file), file)
    end
    assert.is_nil(of_file "k.cu.txt" or of_file "a.hip/k.cpp")
  end)
end)
