-- gpulua run, on applications of NVRTC and hiprtc. The compilers are real, and the driver is not.

local gpu = require "gpulua"
local json = require "gpulua.json"
local maps = require "gpulua.maps"
local run = require "spec.support.run"
local support = require "spec.support"

local script = support.root .. "/spec/fixtures/applications/rtc.py"
local driver = support.build_dir .. "/fixtures/cuda/libcuda.so.1"
local nvrtc = { api = "nvrtc", library = os.getenv("GPULUA_NVRTC") or "libnvrtc.so" }
nvrtc.options, nvrtc.driver = { "-arch=sm_80" }, driver
local hiprtc = { api = "hiprtc", library = os.getenv("GPULUA_HIPRTC") or "libhiprtc.so" }
hiprtc.options = { "--gpu-architecture=gfx90a" }

local function template()
  local text = "template <class T> __global__ void k(T *x) { x[0] = x[1] * x[2] + x[3]; }"
  return ('#include "real.h"\n%s // %s'):format(text, support.unique())
end

-- Without flags, it runs bare. gpulua's own choice of a compiler must not count.
local function application(flags, base, job, env)
  job = maps.merge(base, job)
  job.options = maps.flatten { base.options, job.more or {} }
  local words = { "/usr/bin/python3", script, json.encode(job) }
  local options =
    { env = maps.merge({ GPULUA_NVRTC = "/none", GPULUA_HIPRTC = "/none" }, env or {}) }
  local result = flags and run(flags, words, options) or support.execute(words, options)
  local line = result.stdout:match("[^\n]*\n$")
  assert(line and line:find("^{"), result.stderr)
  return json.decode(line), result, result.report and result.report.programs
end

for tag, base in pairs { cuda = nvrtc, hip = hiprtc } do
  describe(("an application of %s #slow #%s"):format(base.api, tag), function()
    local job = { headers = { ["real.h"] = "typedef float real;" }, names = { "k<real>" } }

    it("gets its code and lowered names through the cache", function()
      job.source = template()
      for _, cache in ipairs { "miss", "disk" } do
        local out, result, programs = application("", base, job)
        assert.are.same({ 0, { "_Z1kIfEvPT_" } }, { out.status, out.lowered }, result.stderr)
        assert.is_true(out.size > 0)
        assert.are.same({ 1, base.api, cache }, { #programs, programs[1].api, programs[1].cache })
        assert.are.equal("enforced", programs[1].rules.contraction)
      end
    end)

    it("has a violation fail the compile, and the command", function()
      local option = tag == "cuda" and "-ftz=true" or "-ffast-math"
      local out, result = application("", base, { source = "int;", more = { option } })
      assert.are.same({ 5, 3 }, { out.status, result.status })
      assert.matches(option, out.log, 1, true)
      assert.matches(option, result.stderr, 1, true)
    end)

    it("gets the compiler's log for a mistake", function()
      local out, result = application("", base, { source = "\n__global__ void k() { nothing; }" })
      assert.are.same({ 6, 0 }, { out.status, result.status })
      assert.matches("app%.cu[(:]2", out.log)
      assert.are.same({ 1, 1 }, { result.report.totals.programs, result.report.totals.failed })
    end)
  end)
end

describe("an application of NVRTC #slow #cuda", function()
  local source = 'extern "C" __global__ void k(float *x) { x[0] = x[1] * x[2] + x[3]; }'

  it("gets PTX that neither fuses nor flushes, as it does without gpulua", function()
    local base = maps.merge(nvrtc, { options = { "-arch=compute_80", "-ftz=true", "-DA='x y'" } })
    assert.matches("fma.rn.ftz", application(nil, base, { source = source }).ptx)
    local out = application("--override", base, { source = source })
    assert.matches("mul.rn.f32", out.ptx)
    assert.are.same({ 0 }, { out.size, (out.ptx:find("ftz")), (out.ptx:find("fma")) })
  end)

  it("has only its options checked where gpulua cannot compile it", function()
    local variable = { source = "__device__ int v;" .. source, names = { "&v" } }
    for _, job in ipairs { { source = source, more = { "-rdc=true" } }, variable } do
      local out, _, programs = application("", nvrtc, job)
      assert.are.same({ 0, "unverified" }, { out.status, programs[1].verdict })
      assert.matches("mul.rn.f32", out.ptx)
    end
    local _, result = application("", nvrtc, { source = source, more = { "-dlto", "-ftz=true" } })
    assert.are.equal(3, result.status)
  end)

  it("gets the headers that NVRTC would read", function()
    local own = support.directory { ["a.h"] = "#define A 100", ["b.h"] = "#define B 20" }
    local other = support.directory { ["a.h"] = "#define A 700", ["b.h"] = "#define B 80" }
    local job = { path = own .. "/app.cu", more = { "-I" .. other } }
    job.source = '#include <a.h>\n#include "b.h"\n#include "d/c.h"\n'
      .. "__global__ void k(int *x) { *x = 9000 + A + B + C; }"
    job.headers = { ["d/c.h"] = '#include "e.h"', ["e.h"] = "#define C 3" }
    for _, verdict in ipairs { "conformant", "unverified" } do
      assert.matches("9723", application(nil, nvrtc, job).ptx)
      local out, _, programs = application("", nvrtc, job)
      assert.matches("9723", out.ptx)
      assert.are.equal(verdict, programs[1].verdict)
      job.headers["d/e.h"] = "#define C 5"
    end
  end)

  it("gets PTX that calls a function of another module, unverified", function()
    local base = maps.merge(nvrtc, { options = { "-arch=compute_80" } })
    local job = { source = "__device__ float f(); " .. source:gsub("x%[3%]", "f()") }
    assert.matches("fma.rn", application(nil, base, job).ptx)
    local out, result, programs = application("", base, job)
    assert.are.same({ 0, 1 }, { out.status, #programs }, result.stderr)
    assert.are.equal("unverified", programs[1].verdict)
    assert.matches("mul.rn.f32", out.ptx)
  end)

  it("is followed if it takes a function's address, and its precompiled kernels show", function()
    local home = support.directory {
      ["main.c"] = [[
        int cuModuleLoadData(void **, const void *);
        static const unsigned fat[4] = {0xBA55ED50};
        int main(void) {
          int (*volatile load)(void **, const void *) = cuModuleLoadData;
          void *module;
          return load(&module, fat) + load(&module, fat);
        }]],
    }
    local rpath = "-Wl,-rpath," .. driver:match("(.*)/")
    local made = support.execute({ "cc", "-fno-plt", "main.c", driver, rpath }, { cwd = home })
    assert.are.equal(0, made.status, made.stderr)
    local result = run("", { home .. "/a.out" })
    assert.are.same({ 0, 1 }, { result.status, result.report.totals.unverified })
    assert.matches("a.out: it holds precompiled kernels", result.stderr)
  end)

  describe("that loads a cubin", function()
    local shift = [[struct View { long n; float *data; };
      extern "C" __global__ void shift(float *x, View y, float by) { x[0] = y.data[0] + by; }]]
    local cubin = support.directory() .. "/shift.cubin"

    it("has it unverified unless gpulua built it", function()
      for flags, verdict in pairs { [false] = "unverified", [""] = "conformant" } do
        application(flags or nil, nvrtc, { source = shift, save = cubin })
        local _, result, programs = application("", nvrtc, { load = cubin })
        assert.are.same({ 1, verdict }, { #programs, programs[1].verdict })
        assert.matches("launch 2x1x1 of 4x1x1", result.stdout)
      end
    end)

    it("has its launches captured, with pointers into an allocation", function()
      application("", nvrtc, { source = shift, save = cubin })
      local folder = support.directory() .. "/capture"
      local _, result =
        application("--capture-count 2 --capture " .. folder, nvrtc, { load = cubin })
      assert.matches("launch 2x1x1 of 4x1x1", result.stdout)
      local launches = gpu.replay(folder, { device = "cuda:sm_80", types = { [2] = "f32" } })
      assert.are.same({ global = { 8 }, group = { 4 } }, launches[1].launch)
      assert.are.same({ global = { 4, 3 }, group = { 4, 1 }, shared = 8 }, launches[2].launch)
      assert.are.same({ 4, 5, 6, 7 }, launches[1].expected[1]:totable())
      assert.are.same({ 8, 9, 10, 11, 12, 13, 14, 15 }, launches[1].expected[2]:totable())
      assert.are.equal(2.5, launches[1].args[3].value)

      local flags = "--capture " .. support.directory() .. "/capture"
      _, result = application(flags, nvrtc, { load = cubin }, { GPU_FAULT = "recording" })
      assert.matches("recorded into a graph", result.stderr)
    end)
  end)
end)
