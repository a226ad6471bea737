local gpu = require "gpulua"
local lab = require "spec.support.experiment"
local measurement = require "gpulua.experiment.run.measurement"
local support = require "spec.support"
local timing = require "gpulua.experiment.run.child.timing"

local FUSED = { name = "fused", waive = { "contraction" } }

describe("an experiment", function()
  it("measures each variant against the strict build #opencl", function()
    local result <close> = lab.run { variants = { FUSED } }
    local strict, fused = table.unpack(result.rows)
    assert.are.same({ "strict", "fused" }, lab.column(result, "name"))
    assert.are.same({ "ok", "ok" }, lab.column(result, "status"))
    assert.are.same({ 0, 1 }, lab.column(result, "mismatches"))
    assert.are.same({ true, false }, lab.column(result, "within_tolerance"))
    assert.are.same({ "contraction" }, fused.waived)
    assert.is_false(fused.conformant)
    assert.are.equal(0x33800000, fused.max_ulp)
    assert.are.equal(0x33800000 / 4, fused.mean_ulp)
    local a, c = 1 + 2 ^ -12, -1 - 2 ^ -11
    local worst = { output = 1, index = 1, actual = 2 ^ -24, expected = 0, input = a }
    worst.inputs = { a, c }
    assert.are.same(worst, fused.worst)
    assert.are.equal("waiver", fused.cause)
    assert.are.equal(3, fused.runs)
    assert.is_true(fused.seconds > 0 and fused.spread >= 0 and fused.repeatable)
    assert.are.equal(strict.seconds / fused.seconds, fused.speedup)
    assert.are.equal(strict, result.best)
  end)

  it("gives each variant just the waivers that it needs, and tells their effect apart", function()
    local result = lab.run {
      args = {
        gpu.from_bits("f32", { 0x3f800800, 0x1e000000, 0, 0 }),
        gpu.from_bits("f32", { 0xbf801000, 0, 0, 0 }),
        gpu.out("f32", 4),
      },
      variants = {
        { options = "-cl-mad-enable" },
        { options = "-cl-denorms-are-zero" },
        { name = "both", options = "-cl-denorms-are-zero", waive = { "denormals", "contraction" } },
      },
      waive = true,
    }
    local _, mad, flush, both = table.unpack(result.rows)
    assert.are.same(
      { {}, { "contraction" }, { "denormals" } },
      { result.rows[1].waived, mad.waived, flush.waived }
    )
    assert.are.same({ "-", "waiver", "options", "both" }, lab.column(result, "cause"))
    assert.are.same({ 0, 1, 1, 2 }, lab.column(result, "mismatches"))
    assert.are.same({ 0, 0, 1, 1 }, lab.column(result, "subnormal_changes"))
    assert.are.same(
      { 1, 0, 1 },
      { mad.waiver.mismatches, flush.waiver.mismatches, both.waiver.mismatches }
    )
  end)

  it("makes a row of a variant that is refused, does not compile or cannot launch", function()
    local result = lab.run {
      variants = {
        { options = "-cl-fast-relaxed-math" },
        { defines = { BROKEN = 1 } },
        { group = 3 },
        { options = "-I" },
        FUSED,
      },
    }
    local statuses = { "ok", "refused", "compile_error", "launch_error", "refused", "ok" }
    assert.are.same(statuses, lab.column(result, "status"))
    assert.matches("-cl-fast-relaxed-math", result.rows[2].message, 1, true)
    assert.matches("^it needs waive = true", result.rows[2].message)
    assert.matches("breaks 7 rules:.-\n +%.%.%.\n", tostring(result))
    assert.matches("affine.cl:5", result.rows[3].message, 1, true)
    assert.is_nil(result.rows[3].seconds)
    assert.is_nil(result.rows[3].mismatches)
  end)

  it("leaves the script's program as it was", function()
    local program = gpu.context(support.opencl):program { name = "affine.cl", source = lab.SOURCE }
    lab.run { program = program, variants = { FUSED } }
    assert.are.equal("none", program:status())
  end)

  it("measures the same binary once", function()
    local calls = 0
    local result = lab.run {
      variants = { { name = "again" }, FUSED },
      compare = function()
        calls = calls + 1
        return { mismatches = 0 }
      end,
    }
    assert.are.same({ "-", "strict", "-" }, lab.column(result, "same_as"))
    assert.are.equal(result.rows[1].seconds, result.rows[2].seconds)
    assert.are.equal(2, calls)
  end)

  it("crosses the axes of a space, under a constraint", function()
    local result = lab.run {
      space = { group = { 3, 1, 2 }, waive = { {}, { "contraction" } } },
      constraint = function(params)
        return params.group ~= 3
      end,
      tolerance = { mismatches = 1 },
    }
    local names = { "strict", "group=1", "group=1 waive=contraction", "group=2" }
    names[5] = "group=2 waive=contraction"
    assert.are.same(names, lab.column(result, "name"))
    assert.are.same({ group = 1 }, result.rows[1].params)
    assert.are.same({ 0, 0, 1, 0, 1 }, lab.column(result, "mismatches"))
    for _, row in ipairs(result.rows) do
      assert.is_true(result.best.seconds <= row.seconds)
    end
    assert.is_boolean(result.best.within_noise)
  end)

  it("takes an array, a list or a function as the reference", function()
    local function exact(a, c)
      local y = {}
      for index = 1, #a do
        y[index] = a[index] * a[index] + c[index]
      end
      a:fill(0)
      return y
    end
    local list = { 2 ^ -24, 4, 9, 16 }
    for _, reference in ipairs { exact, list, gpu.array("f32", list), { list } } do
      local result = lab.run { variants = { FUSED }, reference = reference }
      assert.are.same({ 1, 0 }, lab.column(result, "mismatches"))
      assert.are.same({ "fused", "waiver" }, { result.best.name, result.best.cause })
    end
    support.raises("usage", function()
      lab.run { reference = { 1, 2 } }
    end, "4")
  end)

  it("lets no NaN through a bound on the mean, unless that is asked for", function()
    local settings = { reference = { 0 / 0, 4, 9, 16 }, tolerance = { mean_ulp = 1 } }
    assert.is_nil(lab.run(settings).best)
    settings.tolerance.ulp = math.huge
    assert.are.equal(0, lab.run(settings).best.mean_ulp)
  end)

  it("judges a variant that is right only at times by its worse run", function()
    local right = { gpu.array("f32", { 1 }) }
    for _, runs in ipairs { { 1, 1 + 2 ^ -22 }, { 1 + 2 ^ -22, 1 } } do
      local reply = timing.measure({ warmup = 1, repeats = 1 }, os.clock, function()
        return { gpu.array("f32", { table.remove(runs, 1) }) }
      end)
      local row = measurement.of_outputs(reply, { inputs = {} }, right, {}).fields
      assert.are.same({ false, 1, 2 }, { row.repeatable, row.mismatches, row.max_ulp })
    end
  end)

  it("lets `compare` replace the measure", function()
    local function distance(actual, expected)
      return math.abs(actual[1] - expected[1]) * 2 ^ 24
    end
    local result = lab.run { variants = { FUSED }, compare = distance }
    assert.are.same({ 0, 1 }, lab.column(result, "max_ulp"))
    assert.are.same({ "-", "-" }, lab.column(result, "mismatches"))
    assert.are.same({ true, false }, lab.column(result, "within_tolerance"))
    result = lab.run { variants = { FUSED }, compare = distance, tolerance = { ulp = 1 } }
    assert.are.same({ true, true }, lab.column(result, "within_tolerance"))
  end)

  it("starts every run from fresh inputs, with every kind of argument", function()
    local ctx <close> = gpu.context(support.opencl)
    local program = ctx:program [[
      typedef struct { char small; float large; } Pair;
      kernel void add(global float *y, global const float *same, global int *count, Pair pair,
                      float2 vector, float number, local float *scratch, global int *none,
                      read_only image2d_t image, sampler_t sampler) {
        scratch[0] = same[0] + pair.small + pair.large + vector.y + number;
        y[0] = scratch[0] + read_imagef(image, sampler, (float2)(0.75f, 0.5f)).x;
        count[0] += none ? 100 : 1;
      }]]
    local y = ctx:buffer("f32", { 1 })
    local result = gpu.experiment {
      program = program,
      kernel = "add",
      launch = { global = 1 },
      args = {
        gpu.out(y),
        y,
        gpu.out("i32", 1),
        gpu.struct { gpu.i8(2), gpu.f32(4) },
        gpu.vec("f32", { 0, 8 }),
        16,
        gpu.shared(4),
        gpu.null,
        ctx:image {
          type = "u8",
          normalized = true,
          channels = 4,
          width = 2,
          height = 1,
          data = { 0, 0, 0, 0, 255, 0, 0, 0 },
        },
        ctx:sampler { normalized = true },
      },
      reference = { { 32 }, { 1 } },
      store = false,
    }
    assert.are.same({ 2, 0 }, { result.rows[1].count, result.rows[1].mismatches })
    assert.is_true(result.rows[1].repeatable)
    assert.is_true(result.rows[1].runs >= 5)
    assert.are.equal(1, y:read()[1])
  end)

  it("runs a pipeline under each variant", function()
    local ctx <close> = gpu.context(support.opencl)
    local a, c = table.unpack(lab.arguments())
    local program = ctx:program { name = "affine.cl", source = lab.SOURCE }
    local launch = { global = 4, group = 1 }
    local pipeline = ctx:pipeline {
      buffers = { a = a, c = { "f32", 4 }, y = { "f32", 4 } },
      stages = {
        {
          name = "affine",
          program = program,
          kernel = "affine",
          launch = launch,
          args = { "a", "c", "y" },
        },
        { name = "keep", copy = "y", output = "c" },
      },
    }
    local result = gpu.experiment {
      pipeline = pipeline,
      inputs = { c = c },
      outputs = { "c" },
      variants = { FUSED },
      store = false,
    }
    assert.are.same({ 0, 1 }, lab.column(result, "mismatches"))
    assert.are.same({ true, true }, lab.column(result, "repeatable"))
    assert.are.equal(2 ^ -24, result.rows[2].worst.actual)
  end)

  it("runs a pipeline with no kernel, but none with a buffer under two names", function()
    local ctx <close> = gpu.context(support.opencl)
    local function run(a, b)
      local stages = { { name = "ones", fill = "a", value = 1 } }
      local pipeline = ctx:pipeline { buffers = { a = a, b = b }, stages = stages }
      local store = support.directory()
      return gpu.experiment {
        pipeline = pipeline,
        outputs = { "a" },
        reference = { 1 },
        store = store,
      }
    end
    local buffer = ctx:buffer("f32", 1)
    assert.are.equal(0, run(buffer).rows[1].mismatches)
    support.raises("usage", function()
      run(buffer, buffer)
    end, "'a' and 'b' are one buffer")
  end)

  it("finds the option that changes a result", function()
    local result = lab.run { bisect = "-w -cl-mad-enable -D UNUSED=1", waive = true }
    assert.are.same({ "-cl-mad-enable" }, result.culprit.options)
    assert.matches(
      "smallest set that changes the result: -cl-mad-enable",
      tostring(result),
      1,
      true
    )
    assert.is_nil(lab.run({ bisect = "-w" }).culprit)
    support.raises("fp_policy", function()
      lab.run { bisect = "-cl-mad-enable" }
    end, "bisect needs", "contraction")
  end)

  it("keeps to a project's ceiling", function()
    local code = [[
      local result = require("spec.support.experiment").run {
        variants = { { waive = { "contraction" } } },
      }
      print(result.rows[2].status)]]
    for policy, status in pairs { ["{}"] = "refused", ["{ experiments = true }"] = "ok" } do
      local file = support.directory { ["policy.lua"] = "return " .. policy } .. "/policy.lua"
      local options = { cwd = support.root, env = { GPULUA_POLICY = file } }
      assert.are.equal(status, (support.script(code, options)))
    end
  end)

  it("raises when there is no strict result to compare with", function()
    support.raises("compile", function()
      lab.run { defines = { BROKEN = 1 } }
    end, "strict build", "affine.cl:5")
    support.raises("usage", function()
      lab.run { kernel = "absent" }
    end, "no kernel named 'absent'")
  end)

  it("names the mistake in its settings", function()
    local cases = {
      { { varaints = {} }, "variants" },
      { { variants = { { option = "-w" } } }, "options" },
      { { variants = { { name = "strict" } } }, "already named" },
      { { variants = {}, space = { A = { 1 } } }, "not both" },
      { { space = { A = {} } }, "space.A" },
      { { space = { A = { 1 } }, constraint = function() end }, "every configuration" },
      { { space = { A = { 1 } }, baseline = { B = 1 } }, "baseline" },
      { { budget = 3 }, "`budget` needs `space`" },
      { { variants = { { options = { opncl = "-w" } } } }, "opencl" },
      { { variants = { { waive = { "contractoin" } } } }, "contraction" },
      { { repeats = 0 }, "repeats" },
      { { timeout = 0 / 0 }, "timeout" },
      { { nan = "some" }, '"bits"' },
      { { tolerance = { ulps = 1 } }, "ulp" },
      { { tolerance = { ulp = -1 } }, "tolerance.ulp" },
      { { targets = {} }, "targets" },
      { { args = { gpu.array("f32", 4) } }, "gpu.out" },
      { { args = { { 1, 2 }, gpu.out("f32", 4) } }, "args[1]" },
      { { args = { gpu.out("f32") } }, "needs a count" },
      { { args = { gpu.every("f16"), gpu.out("f16") } }, "only `group`" },
    }
    for _, case in ipairs(cases) do
      support.raises("usage", function()
        lab.run(case[1])
      end, case[2])
    end
  end)
end)

describe("an experiment on several targets", function()
  local variants = {
    {
      name = "fused",
      options = { hip = "-ffp-contract=fast", cuda = "--fmad=true", opencl = "-cl-mad-enable" },
    },
    { name = "unused", defines = { UNUSED = 1 } },
  }

  local function check_machine_code(target, instruction)
    local result = lab.run({ variants = variants, waive = true }, target)
    local strict, fused, unused = table.unpack(result.rows)
    assert.are.same({ "ok", "ok", "ok" }, lab.column(result, "status"))
    assert.are.same({ 0, 1, 0 }, { strict.code.fused, fused.code.fused, unused.code.fused })
    assert.is_true(fused.code.added > 0 and fused.code.removed > 0)
    assert.are.same({ 0, 0 }, { unused.code.added, unused.code.removed })
    assert.matches("\n%+[^\n]*" .. instruction, result:diff("fused"))
    assert.are.equal("", result:diff(3))
    assert.is_nil(fused.seconds or fused.mismatches or result.best)
    local path = support.directory() .. "/report.html"
    result:save(path)
    assert.matches('class="added">[^<]*' .. instruction, support.read(path))
  end

  it("compares machine code on an AMD target #hip", function()
    check_machine_code("hip:gfx90a", "v_fma")
  end)

  it("compares machine code on an NVIDIA target #cuda", function()
    check_machine_code("cuda:sm_90", "fma.rn")
    local bisected = lab.run({ bisect = "-w --ftz=true", waive = true }, "cuda:sm_90")
    assert.are.same({ "--ftz=true" }, bisected.culprit.options)
  end)

  it("keeps each target's rows and ranking apart #cuda", function()
    local result = lab.run { variants = { FUSED }, targets = { "cuda:sm_90", support.opencl } }
    assert.are.same({ "strict", "fused", "strict", "fused" }, lab.column(result, "name"))
    assert.are.same({ "-", "-", 0, 1 }, lab.column(result, "mismatches"))
    assert.are.equal("cuda:sm_90", result.devices[1].id)
    assert.are.equal(result.rows[3], result.devices[2].best)
    assert.are.equal(result.rows[3], result.best)
  end)

  it("keeps the rows that ran when a later target cannot build #cuda", function()
    local settings = { options = { cuda = "-DBROKEN" }, targets = { support.opencl, "cuda:sm_90" } }
    local result = lab.run(settings)
    assert.are.same({ "ok", "compile_error" }, lab.column(result, "status"))
    settings.targets = { "cuda:sm_90" }
    support.raises("compile", function()
      lab.run(settings)
    end, "failed on cuda:sm_90")
  end)

  it("holds CUDA to OpenCL's strict result #gpu", function()
    local cuda = support.gpu("cuda")
    if not cuda then
      return pending("needs an NVIDIA GPU")
    end
    local result = lab.run { variants = variants, waive = true, targets = { support.opencl, cuda } }
    assert.are.same({ 0, 1, 0, 0, 1, 0 }, lab.column(result, "mismatches"))
    assert.are.equal("strict", result.rows[6].same_as)
    assert.are.equal(result.rows[4].seconds / result.rows[5].seconds, result.rows[5].speedup)
  end)
end)
