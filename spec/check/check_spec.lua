local gpu = require "gpulua"
local json = require "gpulua.json"
local maps = require "gpulua.maps"
local planted = require "spec.support.planted"
local stand_in = require "spec.support.stand_in"
local support = require "spec.support"
require "gpulua.busted"

local ctx = gpu.context(support.opencl)
local ROOT = 'y[i] = sqrt(x[i] - 3); // <b>"root"</b>'

local function settings(changes, body)
  return maps.merge(planted.settings(ctx, body or ROOT), changes)
end

describe("gpu.check #oclgrind", function()
  it("names the stage and the operator, and follows errors from stage to stage", function()
    local function stage(name, expression, input, output)
      return { name = name, map = gpu.op.unary("f32", expression), input = input, output = output }
    end
    local pipeline = ctx:pipeline {
      buffers = { a = { "f32", { 3, 1, 2.0000002 } }, b = { "f32", 3 }, c = { "f32", 3 } },
      stages = {
        stage("lower", "a - 2", "a", "b"),
        stage("root", "sqrt(a)", "b", "c"),
        stage("triple", "a * 3", "c", "b"),
      },
    }
    local findings = gpu.check({ pipeline = pipeline }).findings
    assert.are.equal(1, #findings)
    assert.are.same(
      { "nan", "root", "map" },
      { findings[1].kind, findings[1].stage, findings[1].operator }
    )

    local lossy = ctx:pipeline {
      buffers = { a = { "f32", 3 }, b = { "f32", 3 }, c = { "f32", 3 } },
      stages = {
        stage("raise", "a + 2", "a", "b"),
        { name = "move", copy = "b", output = "c" },
        { name = "twice", times = 2, stages = { stage("lower", "a - 2", "c", "b") } },
      },
    }
    local given = { pipeline = lossy, inputs = { a = { 1e-6, 1e-5, 1 } }, outputs = { "b" } }
    findings = gpu.check(given).findings
    assert.are.same({ "lower", 2 }, { findings[1].stage, findings[1].count })
    assert.no_findings(maps.merge(given, { outputs = { "c" } }))
  end)

  it("takes a builder, and names its operator", function()
    local builder = ctx:builder():add_op("shape", gpu.op.unary("f32", "1 +\nlog(a)")):set_source [[
      GPU_KERNEL void k(GPU_GLOBAL float *x) { x[gpu_global_id(0)] = shape(x[gpu_global_id(0)]); }]]
    local x = gpu.array("f32", { 1, 0 })
    local result =
      gpu.check { program = builder, kernel = "k", launch = { global = 2 }, args = { x } }
    assert.are.same({ "infinity operator shape:2" }, planted.places(result))
    assert.are.same({ "shape", 1, 0 }, { result.findings[1].operator, result.outputs[1][1], x[2] })
  end)

  it("checks just some groups of a large launch, which see their own places in it", function()
    local program = ctx:program [[kernel void k(global float *y) {
      size_t i = get_global_id(0), j = get_global_id(1), g = get_group_id(0) + get_group_id(1);
      if (i % 4 == 1 && j % 2) y[g % 2] = get_num_groups(0) / (float)(get_global_size(1) - j - 1);
    }]]
    local given = { program = program, kernel = "k", args = { gpu.out("f32", 2) } }
    given.launch, given.groups = { global = { 1 << 20, 1000 }, group = { 4, 2 } }, { 0, { 6, 499 } }
    local result = gpu.check(given)
    assert.are.same({ "infinity <source>:3" }, planted.places(result))
    assert.are.same(
      { { 25, 999, 0 }, { 1 << 18, 0 } },
      { result.findings[1].work_item, result.findings[1].operands }
    )
    assert.are.same({ "Oclgrind ran 2 of the groups" }, result.notes)
    given.launch.offset, given.groups = { 8, 2 }, { { 6, 498 } }
    assert.are.same({ 33, 999, 0 }, gpu.check(given).findings[1].work_item)
    given.launch.cooperative = true
    assert.matches("has no cooperative launches", tostring(gpu.check(given)))
    given.groups = { { 0, 500 } }
    support.raises("usage", function()
      gpu.check(given)
    end, "no group (0, 500, 0)", "262144 by 500 by 1")
  end)

  it("gives a launch with no group a real one, unless the kernel requires its own", function()
    local program = ctx:program [[
      #define BODY { local int t[64]; int l = get_local_id(0); t[l] = l; y[get_global_id(0)] = t[l ^ 1]; }
      kernel void any(global int *y) BODY
      __attribute__((reqd_work_group_size(2, 1, 1))) kernel void pairs(global int *y) BODY]]
    for name, notes in pairs {
      any = { "a launch gives no group, so Oclgrind took groups of 64" },
      pairs = {},
    } do
      local given = {
        program = program,
        kernel = name,
        launch = { global = 64 },
        args = { gpu.out("i32", 64) },
      }
      local result = gpu.check(given)
      assert.are.same({ "race", notes }, { result.findings[1].kind, result.notes })
    end
  end)

  it("finds a pixel outside an image, and notes an infinity that it cannot place", function()
    local program = ctx:program [[kernel void k(read_only image2d_t in, global float *y) {
      y[0] = read_imagef(in, (int2)(2, 0)).x, y[1] = 1e30f * 1e30f; }]]
    local image = ctx:image { type = "f32", width = 2, height = 2, channels = 4 }
    local args = { image, gpu.out("f32", 2) }
    local result =
      gpu.check { program = program, kernel = "k", launch = { grid = 1, block = 1 }, args = args }
    assert.are.equal("the pixel (2, 0) is outside an image of 2 by 2", result.findings[1].message)
    assert.matches("^output 1 holds an infinity that no line", result.notes[1])
  end)

  it("takes accumulators, whose atomics are no race", function()
    local program = ctx:program [[#include <gpulua.h>
      kernel void k(global gpu_accumulators_f32 *sums) {
        gpu_accumulate(sums, 0, log((float)get_global_id(0))); }]]
    local given = {
      program = program,
      kernel = "k",
      launch = { global = 4 },
      args = { ctx:accumulators("f32", 1) },
    }
    assert.are.same({ "infinity <source>:3" }, planted.places(gpu.check(given)))
  end)

  it("blames an operator for what its complex arithmetic does", function()
    local stage = { name = "s", map = gpu.op.divide("c64"), input = { "z", "z" }, output = "z" }
    local pipeline = ctx:pipeline { buffers = { z = { "c64", 1 } }, stages = { stage } }
    local finding = gpu.check({ pipeline = pipeline }).findings[1]
    assert.are.same(
      { "nan", "map", "gpu_c64_div(a, b)" },
      { finding.kind, finding.operator, finding.text }
    )
  end)

  it("gives an operator's expression for bf16 too, and calls a constant table so", function()
    local stage = { name = "s", map = gpu.op.unary("bf16", "log(a)"), input = "z", output = "z" }
    local pipeline = ctx:pipeline { buffers = { z = { "bf16", 1 } }, stages = { stage } }
    assert.are.equal("log(a)", gpu.check({ pipeline = pipeline }).findings[1].text)
    local program = ctx:program [[constant float table[2] = { 1, 2 };
      kernel void k(global float *y) { y[0] = table[get_global_id(0) + 2]; }]]
    local given = { program = program, kernel = "k", launch = { global = 1 } }
    given.args = { gpu.out("f32", 1) }
    assert.matches("in constant memory", gpu.check(given).findings[1].message)
  end)

  it("keeps what it has found when the time is up, and says that it is incomplete", function()
    local result = gpu.check(settings({ timeout = 0.2 }, "for (;;) y[i] = log(x[i] - 1);"))
    assert.are.same({ "infinity planted:5" }, planted.places(result))
    assert.are.same({ false, {} }, { result.complete, result.ran })
    assert.matches("stopped after 0.2 s", result.skipped.race)
    assert.no_findings(settings({}, "y[i] = x[i];"))
  end)

  it("reads files as people save them, and gives their own names and lines", function()
    local directory = support.directory {
      ["mes noyaux/é.cl"] = '\xEF\xBB\xBF#include "a b.h"\r\nkernel void k(global float *y) {\r\n'
        .. "  y[0] = sqrt(f(y[0]) - 2) + LOG(0.0f * sizeof __FILE__);\r\n}\r\n",
      ["mes noyaux/a b.h"] = "float f(float x) {\r\n  return x + 0 * (x < 0);\r\n}",
    }
    local file = directory .. "/mes noyaux/é.cl"
    local given = { program = ctx:program { file = file }, kernel = "k", options = "-w -DLOG=log" }
    given.launch, given.args = { global = 1 }, { gpu.out("f32", 1) }
    local result = gpu.check(given)
    assert.are.same({ "infinity " .. file .. ":3", "nan " .. file .. ":3" }, planted.places(result))
    assert.matches("^y%[0%] = sqrt.*;$", result.findings[1].text)
    support.write(
      directory .. "/mes noyaux/a b.h",
      "float f(float x) {\r\n\r\n  return x / x;\r\n}"
    )
    local edited = gpu.check(maps.merge(given, { kinds = { "nan" } })).findings
    assert.are.same({ directory .. "/mes noyaux/a b.h", 3 }, { edited[1].file, edited[1].line })
    assert.are.same({ 1, "return x / x;" }, { #edited, edited[1].text })
  end)

  it("changes no build, and leaves nothing of its own in the cache", function()
    local given = settings({}, ROOT .. "\n" .. support.unique())
    local before = given.program:build()
    local entries = gpu.cache.stats().entries
    gpu.check(given)
    local after = given.program:build()
    assert.are.same({ before.key, "memory" }, { after.key, after.cache })
    assert.are.equal(entries, gpu.cache.stats().entries)
  end)

  it("prints as a compiler does, and saves JSON and HTML", function()
    local result, directory = gpu.check(settings()), support.directory()
    assert.matches(
      "\nplanted:5: warning: sqrt%(%-2%) gives NaN %[nan%]\n  5 | y%[i%]",
      tostring(result)
    )
    result:save(directory .. "/c.json")
    result:save(directory .. "/c.html")
    local saved = json.decode(support.read(directory .. "/c.json"))
    assert.are.same({ "gpulua check", 1, true }, { saved.format, saved.version, saved.complete })
    assert.are.same(
      { 5, 2, "Oclgrind" },
      { saved.findings[1].line, saved.findings[1].count, saved.ran.race }
    )
    assert.matches("&lt;b&gt;&quot;root", support.read(directory .. "/c.html"), 1, true)
    support.raises("usage", function()
      result:save(directory .. "/c.csv")
    end, ".json or .html")
  end)

  it("is a section of an experiment's reports", function()
    local result =
      gpu.experiment(settings { check = { kinds = { "nan" } }, repeats = 1, store = false })
    local directory = support.directory()
    result:save(directory .. "/e.html")
    result:save(directory .. "/e.json")
    assert.are.same({ "nan planted:5" }, planted.places(result.check))
    assert.matches("<h2>Check.*sqrt%(%-2%) gives NaN", support.read(directory .. "/e.html"))
    assert.are.same(
      { nan = "Oclgrind" },
      json.decode(support.read(directory .. "/e.json")).check.ran
    )
    assert.matches("planted:5: warning", tostring(result))
  end)

  it("is in the error of an experiment whose strict row fails", function()
    support.raises("crash", function()
      gpu.experiment(settings({ check = true, store = false }, "y[i + 1] = 1;"))
    end, "wrote past the end", "planted:5: error")
  end)

  it("takes a space's baseline, and every value of a type", function()
    local given =
      settings({ space = { LOW = { 0, 1 } }, baseline = { LOW = 1 } }, "y[i] = 1 / (x[i] - LOW);")
    given.launch, given.args = nil, { gpu.every("f32", { from = 1, to = 1.0001 }), gpu.out("f32") }
    assert.are.same({ 1, 0 }, gpu.check(given).findings[1].operands)
    assert.no_findings(maps.merge(given, { baseline = { LOW = 0 } }))
  end)

  it("takes a replayed launch", function()
    local launch = gpu.replay(support.root .. "/spec/fixtures/capture-1", { context = ctx })[1]
    local result = gpu.check(launch)
    assert.no_findings(result)
    assert.are.equal(launch.expected[1]:bytes(), result.outputs[1]:bytes())
    launch.launch = { global = 4096 }
    assert.are.equal("out_of_bounds", gpu.check(launch).findings[1].kind)
  end)

  it("fails assert.no_findings with the findings, or if it could not look", function()
    local _, failure = pcall(assert.no_findings, settings())
    assert.matches("to have no findings.*planted:5: warning", tostring(failure))
    local output = support.script(
      [[require "gpulua.busted"
      local program = gpu.context():program "kernel void k() {}"
      local result = gpu.check { program = program, kernel = "k", launch = { global = 1 }, args = {} }
      print(result.complete, result.skipped.nan, (pcall(require("luassert").no_findings, result)))]],
      { env = { PATH = "/nonexistent", GPULUA_DEVICE = support.opencl } }
    )
    assert.matches("^false\tOclgrind is not on the PATH.*\tfalse$", output)
  end)

  it("says when Oclgrind cannot build or run a kernel", function()
    local result = gpu.check(settings({}, "y[i] = __builtin_sqrtf(x[i]) + __builtin_clz(i + 1);"))
    assert.is_false(result.complete)
    assert.matches("llvm.", result.skipped.nan, 1, true)
  end)

  it("names what is wrong with its settings", function()
    for fragment, changes in pairs {
      ["did you mean 'groups'"] = { gruops = { 0 } },
      ["did you mean 'race'"] = { kinds = { "races" } },
      ["threshold must be"] = { threshold = -1 },
      ["groups must list some"] = { groups = {} },
      ["a launch with `group`"] = { groups = { 0 }, launch = { global = 8 } },
      ["no kernel named 'j'"] = { kernel = "j" },
      ["takes 2 arguments"] = { args = { gpu.out("f32", 8) } },
    } do
      support.raises("usage", function()
        gpu.check(settings(changes))
      end, fragment)
    end
    support.raises("compile", function()
      gpu.check(settings({}, "y[i] = z;"))
    end, "planted:5")
    support.raises("fp_policy", function()
      gpu.check(settings { options = "-cl-fast-relaxed-math" })
    end)
  end)
end)

describe("gpulua check #oclgrind", function()
  local SCRIPT = [[
    local gpu = require "gpulua"
    local ctx = gpu.context()
    local build = ctx:program { name = "k.cl", source = "kernel void k(global float *y) { *y /= D; }" }
      :build { defines = { D = tonumber(arg[1]) } }
    local kernel, y = build:kernel("k"), ctx:buffer("f32", { 6 })
    build:close()
    for _ = 1, 3 do kernel:launch({ global = 1 }, y:fill(6)):wait() end
    ctx:map(gpu.op.unary("f32", "sqrt(a - 1)"), y)
    ctx:pipeline { buffers = { y = y }, stages = {
      { name = "sine", map = gpu.op.unary("f32", "sin(a)"), input = "y", output = "y" } } }:run()
    print(arg[0], arg[2])
    os.exit(true)]]

  local function run(files, ...)
    local directory = support.directory(files)
    local env = { GPULUA_DEVICE = support.opencl }
    return support.gpulua({ "check", ... }, { cwd = directory, env = env }), directory
  end

  it("checks each launch of a script, and reports a line once #long", function()
    local result, directory =
      run({ ["s.lua"] = SCRIPT }, "--report", "r.json", "s.lua", "0", "--own")
    assert.are.same({ 1, "s.lua\t--own\n" }, { result.status, result.stdout })
    assert.matches(
      "^k.cl:1: warning: 6 / 0 gives infinity.*stage 'sine'.*2 findings",
      result.stderr
    )
    assert.are.equal(3, json.decode(support.read(directory .. "/r.json")).findings[1].count)
    result = run({ ["s.lua"] = SCRIPT }, "--kinds", "NaN, race", "s.lua", "2")
    assert.are.equal(0, result.status, result.stderr)
    assert.matches("no findings\n  checked for race, nan, by Oclgrind\n.*seen: 5", result.stderr)
  end)

  it("follows a build whose item names its program", function()
    local script = [[
      local gpu = require "gpulua"
      local ctx = gpu.context()
      local program = ctx:program "kernel void k(global float *y) { *y /= *y; }"
      gpu.build_all({ { program = program } })[1]:kernel("k"):launch({ global = 1 }, ctx:buffer("f32", 1))]]
    assert.matches("0 / 0 gives NaN", run({ ["s.lua"] = script }, "s.lua").stderr)
  end)

  it("does not vouch for a kernel whose file has changed since its build", function()
    local script = [[
      local ctx = require("gpulua").context()
      local kernel = ctx:program({ file = "k.cl" }):build():kernel("k")
      io.open("k.cl", "w"):write("kernel void k(global float *y) {}"):close()
      kernel:launch({ global = 1 }, ctx:buffer("f32", 1))]]
    local files = { ["s.lua"] = script, ["k.cl"] = "kernel void k(global float *y) { *y /= *y; }" }
    local result = run(files, "s.lua")
    assert.are.equal(1, result.status)
    assert.matches("its files have changed since it was built", result.stderr)
  end)

  it("does not vouch for a kernel whose variables the script has set #cuda", function()
    local script = [[
      local context = require("gpulua").context("cuda:0")
      local build = context:program("__constant__ int n; __global__ void k() {}"):build()
      local kernel = build:kernel("k")
      build:global("n"):fill(1)
      kernel:launch { global = 1 }]]
    local result = support.gpulua({ "check", "s.lua" }, {
      cwd = support.directory { ["s.lua"] = script },
      env = stand_in.environment(),
    })
    assert.are.equal(1, result.status)
    assert.matches("would lack the values of 'n'", result.stderr)
  end)

  it("fails a script that launches nothing, and leaves a script called check alone", function()
    assert.are.equal(1, run({ ["s.lua"] = "" }, "s.lua").status)
    assert.are.equal(2, run({ ["s.lua"] = "" }, "--report", "r.txt", "s.lua").status)
    assert.are.equal("mine 3\n", run({ check = "print('mine ' .. arg[1])" }, "3").stdout)
  end)
end)
