local gpu = require "gpulua"
local lab = require "spec.support.experiment"
local support = require "spec.support"

-- `scramble` makes every kind of change to some inputs. Bits pass as integers, so that no device
-- can alter them on the way.
local SOURCE = [[
#include <gpulua.h>
GPU_FUNCTION void put(size_t i, gpu_u32 bits, GPU_GLOBAL float *y, GPU_GLOBAL gpu_i64 *z) {
  ((GPU_GLOBAL gpu_u32 *)y)[i] = bits;
  z[i] = (gpu_i64)(int)(bits & 0xFFFF00FF) * 65536;
}
GPU_KERNEL void keep(GPU_GLOBAL float *x, GPU_GLOBAL float *y, GPU_GLOBAL gpu_i64 *z) {
  size_t i = gpu_global_id(0);
  put(i, ((GPU_GLOBAL gpu_u32 *)x)[i], y, z);
}
GPU_KERNEL void scramble(GPU_GLOBAL float *x, GPU_GLOBAL float *y, GPU_GLOBAL gpu_i64 *z) {
  size_t i = gpu_global_id(0);
  gpu_u32 bits = ((GPU_GLOBAL gpu_u32 *)x)[i];
  gpu_u32 changes[8] = {bits ^ 0x80000000, bits + 3, 0x7F800000, 0x7FC00001, 0, bits, bits, bits};
  put(i, bits >> 8 == 0x3F8000 ? bits + (bits == 0x3F800005) : changes[bits % 8], y, z);
  x[i] = 0;
}
]]

local MEASURES = [[count mismatches max_ulp nan_changes infinity_changes subnormal_changes
  zero_sign_changes max_absolute max_relative outliers reference_nans reference_infinities]]
local TOLERANCE = { absolute = 2 ^ -147, relative = 2.5e-7 }

local function sweep(device, inputs, settings)
  settings = settings or {}
  settings.program, settings.kernel = gpu.context(device):program(SOURCE), "scramble"
  settings.args = { inputs, gpu.out("f32"), gpu.out("i64") }
  settings.launch, settings.repeats, settings.store = { group = 64 }, 1, false
  settings.reference = "keep"
  return gpu.experiment(settings).rows[1]
end

-- The same figures from gpu.compare, which a `compare` function brings to the host.
local function check_against_host(device)
  for _, case in ipairs {
    { gpu.every("f32", { step = 65521 }) },
    { gpu.every("f32", { step = 65521 }), "bits" },
    { gpu.every("f32", { from = -2 ^ -140, to = 2 ^ -140 }) },
  } do
    local on_device = sweep(device, case[1], { nan = case[2], tolerance = TOLERANCE })
    local on_host = sweep(device, case[1], {
      compare = function(actual, expected)
        return gpu.compare(actual, expected, { nan = case[2], tolerance = TOLERANCE })
      end,
    })
    assert.is_true(on_device.nan_changes > 0 and on_device.subnormal_changes > 0)
    assert.is_number(on_device.sweep_seconds)
    for field in MEASURES:gmatch("%S+") do
      assert.are.equal(on_host[field], on_device[field], field)
    end
    assert.is_near(on_host.mean_ulp, on_device.mean_ulp, on_host.mean_ulp * 1e-9)
    assert.are.equal(on_host.worst.index, on_device.worst.index)
    assert.are.equal(on_host.worst.output, on_device.worst.output)
    assert.are.equal(on_host.first_outlier.index, on_device.first_outlier.index)
  end
  local row = sweep(device, gpu.every("f32", { from = 1, to = 1 + 2 ^ -16 }))
  local input = 1 + 5 * 2 ^ -23
  assert.are.same({ 2 * 129, 2 }, { row.count, row.mismatches })
  assert.are.same({ 2, 6, input }, { row.worst.output, row.worst.index, row.worst.input })
  assert.are.equal(65536, row.worst.actual - row.worst.expected)
end

-- Random finite values, each moved by a few steps, and a few to the other sign.
local NUDGED = [[
#include <gpulua.h>
GPU_KERNEL void nudge(GPU_GLOBAL const float *x, GPU_GLOBAL void *y) {
  gpu_u32 input = ((GPU_GLOBAL const gpu_u32 *)x)[gpu_global_id(0)], width = 8 * sizeof(BITS);
  gpu_u64 bits = (input * (gpu_u64)0x9E3779B97F4A7C15 & 0xBFFFFFFFFFFFFFFF) >> (64 - width) | 1;
  bits += (gpu_u64)(MOVE * (input % 5) * 2) << (width == 64 ? 41 : 0);
  bits ^= (gpu_u64)(MOVE && input % 101 == 0) << (width - 1);
  ((GPU_GLOBAL BITS *)y)[gpu_global_id(0)] = (BITS)bits;
}]]

local function check_closeness(device)
  local tolerance = { absolute = 2 ^ -23, relative = 2 ^ -9 }
  for type, bits in pairs { f16 = "gpu_u16", f64 = "gpu_u64", i8 = "gpu_u8" } do
    local function measure(compare)
      local row = gpu.experiment({
        program = gpu.context(device):program(NUDGED),
        kernel = "nudge",
        args = { gpu.every("f32", { step = 1000003 }), gpu.out(type) },
        launch = { group = 64 },
        defines = { BITS = bits, MOVE = 0 },
        variants = { { defines = { MOVE = 1 } } },
        tolerance = tolerance,
        compare = compare,
        repeats = 1,
        store = false,
      }).rows[2]
      assert.is_true(row.outliers > 0 and row.max_absolute < math.huge, type)
      return {
        row.max_absolute,
        row.max_relative,
        row.outliers,
        row.first_outlier.index,
        row.first_outlier.actual,
      }
    end
    local on_host = measure(function(actual, expected)
      return gpu.compare(actual, expected, { tolerance = tolerance })
    end)
    assert.are.same(on_host, measure(), type)
  end
end

local function example(name, ...)
  local env = { GPULUA_DEVICE = support.opencl, GPULUA_RESULTS_DIR = support.directory() }
  local result = support.gpulua({ support.root .. "/examples/" .. name, ... }, { env = env })
  assert.are.equal(0, result.status, result.stderr)
  return result.stdout
end

describe("an exhaustive sweep", function()
  it("counts its inputs", function()
    assert.are.equal(1 << 32, gpu.every("f32").count)
    assert.are.equal(65536, gpu.every("f16").count)
    assert.are.equal(63488, gpu.every("f16", { finite = true }).count)
    assert.are.equal(1025, gpu.every("f16", { from = 1, to = 2 }).count)
    assert.are.equal(31745, gpu.every("f16", { from = 0 }).count)
    support.raises("usage", function()
      gpu.every("f64")
    end, "f64")
    support.raises("usage", function()
      gpu.every("f32", { from = 2, to = 1 })
    end, "empty")
  end)

  it("finds on the device what gpu.compare finds on the host #opencl #long", function()
    check_against_host(support.opencl)
  end)

  it("measures absolute and relative errors of each type as the host does #slow", function()
    check_closeness(support.opencl)
  end)

  it("does so on CUDA, and covers all 2^32 inputs #gpu", function()
    local cuda = support.gpu("cuda")
    if not cuda then
      return pending("needs an NVIDIA GPU")
    end
    check_against_host(cuda)
    check_closeness(cuda)
    local row = sweep(cuda, gpu.every("f32"))
    assert.are.same({ 2 << 32, 2 }, { row.count, row.zero_sign_changes })
  end)

  it("carries its tallies from chunk to chunk", function()
    local inputs = gpu.every("f32", { step = 262139 })
    local whole = sweep(support.opencl, inputs)
    assert.is_true(inputs.chunk > inputs.count and inputs.count > 4 * 4096)
    inputs.chunk = 4096
    local chunked = sweep(support.opencl, inputs)
    assert.are.same(
      { whole.mismatches, whole.mean_ulp, whole.worst.index },
      { chunked.mismatches, chunked.mean_ulp, chunked.worst.index }
    )
  end)

  for tag, target in pairs { ["#hip"] = "hip:gfx90a", ["#cuda"] = "cuda:sm_90" } do
    it("has device code that builds for " .. target .. " #long " .. tag, function()
      for _, output in ipairs { "f16", "i64" } do
        local build =
          require("gpulua.experiment.run.sweep").build_tools(gpu.context(target), "f32", output)
        assert.are.equal(3, #build:symbols())
        build = require("gpulua.experiment.run.sweep").build_closeness(gpu.context(target), output)
        assert.are.equal(2, #build:symbols())
      end
    end)
  end

  it("refuses to bring 2^32 outputs to the host", function()
    support.raises("limit", function()
      lab.run { args = { gpu.every("f32"), gpu.out("f32") }, reference = print }
    end, "name a kernel")
  end)
end)

describe("the examples of experiments", function()
  it("find the 620 f16 inputs on which rounding once differs #long", function()
    local output = example("f16_double_rounding.lua")
    assert.matches("differs on 620 of 63488 inputs", output, 1, true)
    assert.matches("5.68359375, which gives 1006.5 for 1006.0", output, 1, true)
  end)

  it("sweep a square root and a divide #long", function()
    assert.are.equal(2, select(2, example("sweep_div_sqrt.lua", "65521"):gsub("65552 inputs", "")))
  end)

  it("show that compensation holds a sum to half an ULP #long", function()
    local report = support.directory() .. "/report.json"
    example("compare_sums.lua", report)
    local rows = require("gpulua.json").decode(support.read(report)).rows
    assert.is_true(rows[1].max_ulp < 0.51 and rows[3].max_ulp < 0.51 and rows[4].max_ulp > 10)
  end)

  it("tune a matrix product #long", function()
    local report = support.directory() .. "/report.json"
    example("tune_matmul.lua", report, "2")
    local rows = require("gpulua.json").decode(support.read(report)).rows
    assert.are.equal(3, #rows)
    for _, row in ipairs(rows) do
      assert.are.equal(#row.waived == 0, row.mismatches == 0, row.name)
    end
  end)
end)
