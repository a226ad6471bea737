local gpu = require "gpulua"
local json = require "gpulua.json"
local lab = require "spec.support.experiment"
local labels = require "gpulua.experiment.report.labels"
local support = require "spec.support"

local ROOTS = [[
kernel void residual(global const float *x, global float *y) {
  float r = sqrt(x[get_global_id(0)]);
  y[get_global_id(0)] = r * r - x[get_global_id(0)];
}]]
local FUSED = { name = "fused", waive = { "contraction" } }

local function residual(settings, x)
  x = x or gpu.array("f32", 256):random(1)
  settings.program = gpu.context(support.opencl):program(ROOTS)
  settings.kernel, settings.launch = "residual", { global = #x, group = 1 }
  settings.args = settings.args or { x, gpu.out("f32", #x) }
  settings.variants = { FUSED }
  return lab.run(settings)
end

local function saved(result, extension)
  local path = support.directory() .. "/report." .. extension
  result:save(path)
  return support.read(path)
end

describe("an experiment with an absolute tolerance", function()
  it("passes a fused residual that is a billion ULP off, and reports its errors", function()
    local result = residual { tolerance = { absolute = 1e-6 } }
    local row = result.rows[2]
    assert.is_true(row.within_tolerance and row.max_ulp > 8e8)
    assert.is_true(row.max_absolute > 0 and row.max_absolute < 2 ^ -23)
    assert.matches(
      "tolerance 1e%-06 absolute\n.*max absolute +max relative +outliers",
      tostring(result)
    )
    assert.matches("largest absolute error", saved(result, "html"))
    assert.matches(",max_absolute,max_relative,outliers,", saved(result, "csv"))
    assert.are.equal(row.max_absolute, json.decode(saved(result, "json")).rows[2].max_absolute)

    row = residual({ tolerance = { absolute = 1e-9 } }).rows[2]
    assert.is_false(row.within_tolerance)
    assert.is_true(math.abs(row.first_outlier.actual - row.first_outlier.expected) > 1e-9)
  end)

  it("measures again only the saved rows whose outliers it cannot tell", function()
    local store = support.directory()
    local function run(tolerance)
      local row = residual({ tolerance = tolerance, store = store }).rows[2]
      return { row.resumed, row.within_tolerance, row.outliers and row.outliers > 0 }
    end
    assert.are.same({ false, false }, run())
    assert.are.same({ true, true, false }, run { absolute = 1e-6 })
    assert.are.same({ false, false, true }, run { absolute = 1e-9 })
    assert.are.same({ true, false, true }, run { absolute = 1e-9 })
    assert.are.same({ true, true, false }, run { absolute = 1e-6 })
    assert.are.same({ true, false }, run())
  end)

  it("judges a pipeline too", function()
    local ctx = gpu.context(support.opencl)
    local stage = { name = "roots", program = ctx:program(ROOTS), kernel = "residual" }
    stage.launch, stage.args = { global = 256, group = 1 }, { "x", "y" }
    local x = gpu.array("f32", 256):random(1)
    local row = gpu.experiment({
      pipeline = ctx:pipeline {
        buffers = { x = ctx:buffer("f32", x), y = ctx:buffer("f32", 256) },
        stages = { stage },
      },
      outputs = { "y" },
      variants = { FUSED },
      tolerance = { absolute = 1e-6 },
      repeats = 1,
      store = false,
    }).rows[2]
    assert.are.same({ true, true, 0 }, { row.mismatches > 0, row.within_tolerance, row.outliers })
  end)

  it("needs `compare` to count the outliers", function()
    support.raises("usage", function()
      residual {
        tolerance = { relative = 1 },
        compare = function()
          return 0
        end,
      }
    end, "needs `compare` to return outliers")
  end)
end)

describe("a reference with NaNs", function()
  it("is pointed out in every report", function()
    local result = residual({}, gpu.array("f32", { -1, 4, -9, 16 }))
    assert.are.same({ 0, 2 }, { result.rows[1].mismatches, result.rows[1].reference_nans })
    assert.matches("the reference has 2 NaNs in its 4 elements", tostring(result))
    assert.matches("The reference has 2 NaNs", saved(result, "html"))
    assert.is_nil(tostring(residual {}):find("the reference has"))
    result = lab.run { reference = { 0, 0 / 0, math.huge, -math.huge } }
    assert.matches("has 1 NaN and 2 infinities in", tostring(result))
  end)

  it("is not passed over in silence where saved rows have no count", function()
    local rows = { { count = 4, resumed = true } }
    local nonfinite = require("gpulua.experiment.report.headline").nonfinite
    assert.matches("without counting the reference's NaNs", nonfinite { rows = rows })
    rows[2] = { count = 4, reference_nans = 0, reference_infinities = 0 }
    assert.is_nil(nonfinite { rows = rows })
  end)

  it("is counted in the strict row of a sweep", function()
    local inputs = gpu.every("f32", { from = -2 ^ -148, to = 2 ^ -148 })
    local result = gpu.experiment {
      program = gpu.context(support.opencl):program(ROOTS),
      kernel = "residual",
      args = { inputs, gpu.out("f32") },
      repeats = 1,
      store = false,
    }
    assert.matches("the reference has 2 NaNs in its 6 elements", tostring(result))
  end)
end)

describe("a report's headline", function()
  local function headline(variants, seconds_of)
    local result = lab.timed({ variants = variants, tolerance = { absolute = 1e-6 } }, seconds_of)
    return tostring(result):match("fastest conformant: .*"), result
  end

  it("does not credit relaxing with what a configuration gains", function()
    local text, result = headline({ { group = 4, waive = { "contraction" } } }, lab.seconds)
    assert.are.equal(
      "fastest conformant: group=4; 1 s, 4.00× strict; "
        .. "this is the row group=4 waive=contraction, run again without its waivers\n"
        .. "relaxing adds: 1.25×; "
        .. "the best row's configuration takes 1 s without its waivers and 800 ms with them\n"
        .. "best: group=4 waive=contraction; 800 ms, 1.25× the fastest conformant; "
        .. "it waives contraction",
      text
    )
    assert.are.same({ 2, 5 }, { #result.rows, result.best.speedup })
    assert.are.equal(result.best.unrelaxed, result.best_conformant)
    assert.are.equal(1, json.decode(saved(result, "json")).devices[1].best_conformant.seconds)
  end)

  it("does not let an unsteady strict row hide a faster control", function()
    local _, result = headline({ { group = 4, waive = { "contraction" } } }, function(job, reply)
      if job.work.launch.group == 1 then
        return 1, 1, 4, 9, 9
      end
      return lab.seconds(job, reply)
    end)
    assert.is_true(result.rows[1].spread > 3)
    assert.are.equal(result.best.unrelaxed, result.best_conformant)
  end)

  it("prefers a row of the table to its twin among the controls", function()
    local _, result =
      headline({ { group = 4, waive = { "contraction" } }, { group = 4 } }, lab.seconds)
    assert.are.equal(result.rows[3], result.best_conformant)
  end)

  it("says when relaxing adds nothing", function()
    local text = headline({ { group = 4 }, FUSED }, lab.seconds)
    assert.matches("\nrelaxing adds: nothing.*\nbest: group=4; 1 s; it waives nothing$", text)
  end)

  it("says when no row is conformant", function()
    local text = tostring(lab.run { policy = support.waive("contraction") })
    assert.matches("fastest conformant: none;.*the policy itself waives contraction", text)
  end)
end)

describe("a plot's labels", function()
  it("stay in the frame, apart from each other and near their points", function()
    math.randomseed(7)
    local frame, placed = { left = 0, right = 280, top = 0, bottom = 250 }, 0
    for _ = 1, 100 do
      local list = {}
      for index = 1, 8 do
        local x, y = math.random(4) * 70 - 35, math.random(0, 10) * 25
        list[index] = { text = ("x"):rep(math.random(28)), x = x, y = y }
      end
      labels.place(list, frame)
      for index, label in ipairs(list) do
        local a = label.box
        placed = placed + (a and 1 or 0)
        for other = 1, a and index - 1 or 0 do
          local b = list[other].box
          assert(
            not b
              or a.left >= b.right
              or b.left >= a.right
              or a.top >= b.bottom
              or b.top >= a.bottom
          )
        end
        if a then
          assert(a.left >= 0 and a.right <= 280 and a.top >= 0 and a.bottom <= 250)
          local distance =
            math.max(a.left - label.x, label.x - a.right, a.top - label.y, label.y - a.bottom)
          assert(distance < (label.is_apart and 80 or 12))
        end
      end
    end
    assert.is_true(placed > 760)
  end)
end)

describe("a define that nothing mentions", function()
  it("gets a warning, unless a header, a define, `##` or the launch uses it", function()
    local directory = support.directory {
      ["k.cl"] = [[
        #if WIDE
        #include "wide.h"
        #endif
        #define PASTE(a, b) a##b
        #define STEP(n) PASTE(STEP_, n)
        kernel void fill(global int *y) { y[get_global_id(0)] = TILE_SIZE + STEP(BASE); }]],
      ["wide.h"] = "constant int lanes = LANES;\n",
    }
    local code = [[
      local function group_of(params) return params.GROUP end
      local result = gpu.experiment {
        program = gpu.context():program { file = "k.cl" },
        kernel = "fill",
        args = { gpu.out("i32", 4) },
        launch = function(params) return { global = 4, group = group_of(params) } end,
        defines = { TILE_SIZE = "BASE * 2", BASE = 1, LANES = 4, GROUP = 2, TILE = 8, STEP_1 = 3 },
        space = { WIDE = { 0, 1 } },
        repeats = 1,
        store = false,
      }
      print(table.concat(result.unused_defines, " "), tostring(result):match("no source[^\n]*"))]]
    local output, warnings =
      support.script(code, { cwd = directory, env = { GPULUA_DEVICE = support.opencl } })
    assert.are.equal(
      "TILE\tno source or header mentions the define TILE, so it may be misspelt",
      output
    )
    assert.matches("warning: fill: no source or header mentions the define TILE,", warnings)
  end)
end)
