local alarm = require "gpulua.check.ptx.alarm"
local gpu = require "gpulua"
local module = require "gpulua.check.ptx.module"
local places = require "gpulua.check.places"
local planted = require "spec.support.planted"
local sanitizer = require "gpulua.check.sanitizer"
local sites = require "gpulua.check.ptx.sites"
local support = require "spec.support"
require "gpulua.busted"

local function sites_of(program, policy)
  local build = program:build { options = "-G -Dalways_inline=unused", policy = policy }
  local list, names = {}, {}
  local text = sites.add(build:disassemble(), function(name)
    return places.file(build, name) ~= nil
  end, list)
  for index, site in ipairs(list) do
    places.resolve(site, build)
    names[index] = ("%s:%d %s/%d"):format(site.file, site.line, site.operation, site.arity)
  end
  return names, text
end

local MIXED = {
  name = "k.cu",
  headers = { ["h.h"] = "__device__ __forceinline__ double g(double x) {\n return log(x); }" },
  source = [[
    #include "h.h"
    __device__ float exp(float a, int n) { return n ? a : 0; }
    __global__ void k(float *x, int n) {
      float v = powf(x[0], x[1]) / exp(x[2], n);
      x[0] = g(v) + __shfl_sync(~0u, v, 0);
      asm("{ .reg .pred p; setp.gt.s32 p, %1, 0;\n @!p mul.rn.f32 %0, %0, %0; }" : "+f"(v) : "r"(n));
      x[1] = __expf(v);
    }]],
}

describe("the checks in PTX", function()
  it(
    "have a site for each operation and call of the user's, and none in a library #cuda",
    function()
      local program = gpu.context("cuda:sm_80"):program(MIXED)
      local expected = {
        "h.h:2 log/1",
        "k.cu:4 divide/2",
        "k.cu:4 powf/2",
        "k.cu:5 add/2",
        "k.cu:5 convert/1",
        "k.cu:6 multiply/2",
        "k.cu:7 __expf/1",
      }
      -- NVRTC 12.4 fails on a debug build of the reproducible functions.
      local is_old = program.context.device.toolchain:find("^NVRTC 1[12]")
      for _, policy in ipairs { {}, not is_old and { reproducible = true } or nil } do
        local names = sites_of(program, policy)
        table.sort(names)
        assert.are.same(expected, names)
      end
    end
  )

  it("test a chain of sums and products once, and each divisor #cuda", function()
    local function tests_in(expression)
      local source = "__global__ void k(float *x) { float a = x[0], b = x[1]; x[2] = %s; }"
      local listing =
        gpu.context("cuda:sm_80"):program(source:format(expression)):build():disassemble()
      return select(2, alarm.add(listing):gsub("setp%.lt%.and", ""))
    end
    assert.are.same({ 0, 1, 2, 1 }, {
      tests_in "a",
      tests_in "(a * b + a) * b - 3",
      tests_in "a / (a * b)",
      tests_in "fminf(a * b, 1)",
    })
  end)

  it("are code that NVIDIA's assembler accepts #nvcc #slow", function()
    local program =
      gpu.context("cuda:sm_90"):program(require("gpulua.maps").merge(MIXED, { compiler = "nvcc" }))
    for _, text in ipairs { alarm.add(program:build():disassemble()), (select(2, sites_of(program))) } do
      local directory = support.directory { ["k.ptx"] = text:gsub(module.RECORD, "0x7f0000000000") }
      local result = support.execute(
        { "nvcc", "-arch=sm_90", "-cubin", "k.ptx" },
        { cwd = directory }
      )
      assert.are.same({ 0, "" }, { result.status, result.stderr })
    end
  end)
end)

describe("compute-sanitizer's log", function()
  local function read(log)
    return sanitizer.read((log:gsub("\n?     ( [^\n]*)", "=========%1\n")))
  end

  it("gives an invalid access its places, thread and block", function()
    local faults, total = read [[
      COMPUTE-SANITIZER
      Invalid __global__ write of size 4 bytes
          at put(const float *, float *)+0xd0 in /a b/0001/.gpulua/0/lib.h:58
          by thread (3,0,0) in block (1,2,0)
          Access to 0x7f0000000240 is out of bounds
          and is 1 bytes after the nearest allocation at 0x7f0000000200 of size 64 bytes
          Device Frame: k(float *)+0x90 in /a b/k.cu:7
          Host Frame: main [0x10] in host.c:3
      Invalid __shared__ read of size 8 bytes
          at k(float *)+0x830 in /a b/k.cu:9
          by thread (7,0,0) in block (0,0,0)
          Access to 0x440 is out of bounds
      ERROR SUMMARY: 2 errors]]
    assert.are.same({ 2, 2 }, { total, #faults })
    assert.are.same({ { 3, 0, 0 }, { 1, 2, 0 } }, { faults[1].thread, faults[1].block })
    assert.are.same(
      { 2, "/a b/k.cu", 7 },
      { #faults[1].frames, faults[1].frames[2].file, faults[1].frames[2].line }
    )
    assert.are.same({ 9, { 7, 0, 0 } }, { faults[2].frames[1].line, faults[2].thread })
  end)

  it("gives a race its parties, also in the layout from before CUDA 12", function()
    local faults, total = read [[
      COMPUTE-SANITIZER
      Warning: Race reported between Write access at k(float *)+0x6c0 in /k.cu:6
          and Read access at k(float *)+0x810 in /k.cu:8 [24 hazards]
          and Write access at k(float *)+0x6c0 in /k.cu:6 [8 hazards]
      Error: Race reported between Write access at 0x230 in /k.cu:6:k(float *)
          and Read access at 0x260 in /k.cu:8:k(float *) [32 hazards]
      RACECHECK SUMMARY: 2 hazards displayed (1 error, 1 warning)]]
    assert.are.same({ 2, 2 }, { total, #faults })
    for _, fault in ipairs(faults) do
      assert.are.same({ "race", 32 }, { fault.kind, fault.count })
      assert.are.same({ file = "/k.cu", line = 8, access = "read" }, fault.frames[2])
    end
  end)
end)

describe("gpu.check on a CUDA GPU #gpu", function()
  local device = support.gpu("cuda")
  local tools = { nan = "checks in the PTX", infinity = "checks in the PTX" }
  tools.out_of_bounds, tools.race = "compute-sanitizer", "compute-sanitizer"

  -- The simulator would take over what CUDA's own tools have not done.
  local function check(settings, kind)
    settings.kinds = { kind }
    local definition = settings.program:definition()
    definition.sources[1].text = definition.sources[1].text .. "#ifdef GPU_OPENCL\n#error\n#endif\n"
    settings.program = settings.program.context:program(definition)
    local result = gpu.check(settings)
    assert.are.equal(tools[kind], result.ran[kind], tostring(result))
    return result
  end

  for _, case in ipairs(planted.cases) do
    if tools[case[2]] and not case.simulator_only then
      it("finds " .. case[1] .. ", and nothing once it is mended", function()
        local context = gpu.context(device or pending("there is no CUDA GPU"))
        local settings, expected = planted.make(context, case, false, "CUDA")
        assert.are.same(expected, planted.places(check(settings, case[2])))
        assert.no_findings(check(planted.make(context, case, true), case[2]))
      end)
    end
  end

  it("finds nothing in sound kernels, and gives a strict build's bits", function()
    local context = gpu.context(device or pending("there is no CUDA GPU"))
    for _, body in pairs(planted.sound) do
      local settings = planted.settings(context, body)
      settings.kinds = { "nan", "infinity" }
      local result = gpu.check(settings)
      assert.no_findings(result)
      settings.kinds, settings.reference = nil, result.outputs[1]
      assert.are.equal(0, gpu.experiment(settings).rows[1].mismatches)
    end
  end)

  it("names the stage, the lowest work-item and its operands, among a million", function()
    local context, count = gpu.context(device or pending("there is no CUDA GPU")), 1 << 20
    local function stage(expression)
      return { name = expression, map = gpu.op.unary("f32", expression), input = "x", output = "x" }
    end
    local x = gpu.array("f32", count):fill(1)
    x[1], x[2] = 3, 0
    local stages = { stage "a - 2", stage "sqrt(a)", stage "a * 3" }
    local pipeline = context:pipeline { buffers = { x = x }, stages = stages }
    local findings = gpu.check({ pipeline = pipeline, kinds = { "nan" } }).findings
    assert.are.same(
      { 1, "sqrt(a)", count - 1 },
      { #findings, findings[1].stage, findings[1].count }
    )
    assert.are.equal("sqrt(-2) gives NaN", findings[1].message)
  end)
end)
