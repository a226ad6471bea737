local core = require "gpulua.core"
local dkjson = require "dkjson"
local gpu = require "gpulua"
local runners = require "spec.support.runners"
local support = require "spec.support"
local transfer = require "gpulua.pipeline.transfer"

local SOURCE = [[
#include <gpulua.h>
#ifndef STEP
#define STEP 1
#endif
GPU_KERNEL void advance(GPU_GLOBAL float *x, float factor) {
  x[gpu_global_id(0)] = x[gpu_global_id(0)] * factor + STEP;
}
]]

local plus = gpu.op.plus("f32")

local function step(program, name, buffer, factor, count)
  local launch = { global = count or 4 }
  return {
    name = name,
    program = program,
    kernel = "advance",
    launch = launch,
    args = { buffer, factor },
  }
end

-- `left` starts as `start`, and falls by one in each round, while `x` grows by one.
local function countdown(program, loop)
  local fall = step(program, "fall", "left", 1, 1)
  fall.defines = { STEP = -1 }
  loop.name, loop.stages = "loop", { fall, step(program, "grow", "x", 1) }
  return {
    name = "countdown",
    buffers = { start = { "f32", { 3 } }, left = { "f32", 1 }, x = { "f32", 4 } },
    stages = {
      { name = "clear", fill = "x", value = 10 },
      { name = "begin", copy = "start", output = "left" },
      loop,
      step(program, "double", "x", 2),
    },
  }
end

local function until_zero(program, limit)
  return countdown(program, { stop = { buffer = "left", at_most = 0 }, limit = limit })
end

describe("a pipeline", function()
  local ctx, program

  setup(function()
    ctx = gpu.context(support.opencl)
    program = ctx:program(SOURCE)
  end)

  for _, device in ipairs(runners.devices) do
    describe(device.title, function()
      it("runs every kind of stage, again and again with new inputs", function()
        local context <close> = gpu.context(device.id(pending))
        local count = 10000
        local pipeline <close> = context:pipeline {
          buffers = {
            x = { "f32", count },
            y = { "f32", count },
            z = { "f32", count },
            sum = { "f32", 1 },
          },
          stages = {
            { name = "keep", copy = "x", output = "y" },
            step(context:program(SOURCE), "step", "y", 2, count),
            { name = "threes", fill = "z", value = 3 },
            { name = "triple", map = gpu.op.times("f32"), input = { "y", "z" }, output = "y" },
            { name = "sum", reduce = plus, input = "y", output = "sum" },
            { name = "offsets", scan = plus, input = "y", output = "z", exclusive = 0 },
          },
        }
        for value = 1, 4 do
          local each = (2 * value + 1) * 3
          pipeline:run { x = gpu.array("f32", count):fill(value) }
          assert.are.equal(each * count, pipeline:read("sum")[1])
          runners.assert_same_bits(gpu.array("f32", count):range(0, each), pipeline:read("z"))
        end
      end)

      it("repeats stages until a condition holds, and times them", function()
        local context <close> = gpu.context(device.id(pending))
        local pipeline <close> = context:pipeline(until_zero(context:program(SOURCE)))
        assert.are.equal(27, pipeline:run():read("x")[4])
        assert.are.same({ loop = 3 }, pipeline.rounds)

        local profile = pipeline:profile { start = { 5 } }
        assert.are.equal(31, pipeline:read("x")[1])
        local runs, stages = {}, profile.stages
        for index, stage in ipairs(stages) do
          runs[index] = stage.name .. " " .. stage.runs
        end
        assert.are.same({ "clear 1", "begin 1", "loop 5", "fall 5", "grow 5", "double 1" }, runs)
        assert.is_true(stages.grow.seconds > 0 and stages.loop.seconds < profile.seconds)
        assert.are.equal(stages.fall.seconds + stages.grow.seconds, stages.loop.seconds)
        assert.matches("\n  grow +5 ", tostring(profile))
      end)
    end)
  end

  it("replays as a graph on CUDA #gpu", function()
    local context <close> = gpu.context(runners.devices[2].id(pending))
    local stage = step(context:program(SOURCE), "step", "x", 1)
    local pipeline <close> = context:pipeline { buffers = { x = { "f32", 4 } }, stages = { stage } }
    local runs = spy.on(core.classes.sequence.methods, "run")
    finally(function()
      runs:revert()
    end)
    assert.are.equal(3, pipeline:run():run():run():read("x")[1])
    assert.spy(runs).returned_with(true)
  end)

  it("runs with one call into the core, and makes no garbage", function()
    local stages = {}
    for index = 1, 20 do
      stages[index] = step(program, "step " .. index, "x", 1)
    end
    local pipeline <close> = ctx:pipeline { buffers = { x = { "f32", 4 } }, stages = stages }
    collectgarbage("stop")
    pipeline:run()
    local before = collectgarbage("count")
    pipeline:run():run()
    local grown = collectgarbage("count") - before
    collectgarbage("restart")
    assert.are.equal(0, grown)

    local runs = spy.on(core.classes.sequence.methods, "run")
    finally(function()
      runs:revert()
    end)
    assert.are.equal(80, pipeline:run():wait():read("x")[1])
    assert.spy(runs).was.called(1)
  end)

  it("repeats a set number of times, until a function agrees, and within a loop", function()
    assert.are.equal(25, ctx:pipeline(countdown(program, { times = 2 })):run():read("x")[1])
    assert.are.equal(21, ctx:pipeline(countdown(program, { times = 0 })):run():read("x")[1])

    local seen = {}
    local function stop(pipeline, rounds)
      seen[rounds] = pipeline:read("left")[1]
      return rounds == 2
    end
    ctx:pipeline(countdown(program, { stop = stop })):run()
    assert.are.same({ 2, 1 }, seen)

    local nested = until_zero(program)
    nested.stages = { { name = "outer", times = 2, stages = nested.stages } }
    assert.are.same({ loop = 6 }, ctx:pipeline(nested):run().rounds)
  end)

  it("raises a limit error when the condition never holds, and stays usable", function()
    local pipeline <close> = ctx:pipeline(until_zero(program, 4))
    local err = support.raises("limit", function()
      pipeline:run { start = { 0 / 0 } }
    end, "stage 'loop'", "4 rounds", "nan")
    assert.are.equal("loop", err.stage)
    assert.are.equal(29, pipeline:run({ start = { 4 } }):read("x")[1])
  end)

  it("writes a trace whose spans are in order, whatever the stages are called", function()
    local definition = until_zero(program)
    definition.stages[1].name = 'é "quoted"\n'
    definition.buffers.none = { "f32", 0 }
    table.insert(definition.stages[3].stages, 1, { name = "idle", fill = "none", value = 0 })
    local file = support.directory() .. "/a trace.json"
    local profile = ctx:pipeline(definition):profile()
    profile:save_trace(file)
    local names, ends = { {}, {} }, { -1, -1 }
    for _, event in ipairs(dkjson.decode(support.read(file)).traceEvents) do
      if event.ph == "X" then
        table.insert(names[event.tid], event.name)
        assert.is_true(event.dur >= 0 and event.ts >= ends[event.tid] + 0.0009)
        ends[event.tid] = event.ts + event.dur
      end
    end
    assert.are.same({ "loop", "loop", "loop" }, names[2])
    assert.are.same({ 12, 'é "quoted"\n', "double" }, { #names[1], names[1][1], names[1][12] })
    support.raises("usage", function()
      profile:save_trace(file .. "/below")
    end, "a trace.json/below")
  end)

  it("is collected with all that it has, but for a buffer that the script holds", function()
    local held, others = nil, setmetatable({}, { __mode = "v" })
    local function make()
      local pipeline = ctx:pipeline(until_zero(program)):run()
      assert.is_function(getmetatable(pipeline).__gc)
      held, others.left = pipeline:buffer("start"), pipeline:buffer("left")
    end
    make()
    collectgarbage()
    collectgarbage()
    assert.is_nil(others.left)
    assert.are.equal(3, held:read()[1])
  end)

  it("finds each mistake before anything runs, and names the stage", function()
    local x = ctx:buffer("f32", { 1, 2, 3, 4 })
    local function launch(changes)
      local stage = step(program, "wrong", "x", 1)
      for key, value in pairs(changes) do
        stage[key] = value
      end
      return stage
    end
    local inner = { step(program, "inner", "x", 1) }
    local foreign = gpu.context(support.opencl):program(SOURCE)
    for _, case in ipairs {
      { "no buffer 'y'; the pipeline has ints, x", launch { args = { "y", 1 } } },
      { "factor", launch { args = { "x" } } },
      { "i32", launch { args = { "ints", 1 } } },
      { "no gaps", launch { args = { nil, 1 } } },
      { "stpe", launch { kernel = "stpe" } },
      { "3", launch { launch = { global = 4, group = 3 } } },
      { "agrs", launch { agrs = {} } },
      { "another context", launch { program = foreign } },
      { "not string", launch { program = SOURCE } },
      { "-cl-mad-enable", launch { options = "-cl-mad-enable" }, "fp_policy" },
      { "oops", launch { defines = { STEP = "oops" } }, "compile" },
      { "cannot copy 'x' (4 of f32) to 'ints' (4 of i32)", { copy = "x", output = "ints" } },
      { "0.5", { fill = "ints", value = 0.5 } },
      { "holds i32", { scan = plus, input = "ints", output = "ints" } },
      { "the output has 4 elements", { reduce = plus, input = "x", output = "x" } },
      { "one of kernel", { kernal = "step" } },
      { "either times, or stop", { stages = inner } },
      { "'x' has 4", { stages = inner, stop = { buffer = "x", at_most = 0 } } },
      { "empty", { stages = {}, times = 1 } },
    } do
      case[2].name = "wrong"
      local stages = { step(program, "fine", "x", 5), case[2] }
      local err = support.raises(case[3] or "usage", function()
        ctx:pipeline {
          buffers = { x = x, ints = { "i32", 4 } },
          stages = { { name = "outer", times = 1, stages = stages } },
        }
      end, "stage 'wrong': ")
      assert.matches(case[1], tostring(err), 1, true)
      assert.are.equal("wrong", err.stage)
    end
    assert.are.same({ 1, 2, 3, 4 }, x:read():totable())
  end)

  it("refuses a bad definition", function()
    local fill = { name = "fill", fill = "x", value = 0 }
    local cycle = { name = "cycle", times = 1 }
    cycle.stages = { cycle }
    local buffers = { x = { "f32", 1 } }
    for fragment, definition in pairs {
      ["same name"] = { buffers = buffers, stages = { fill, fill } },
      ["stage 'cycle'"] = { buffers = buffers, stages = { cycle } },
      ["the name of stage 2"] = { buffers = buffers, stages = { fill, { fill = "x" } } },
      ["buffer 'x': its type"] = { buffers = { x = { "float", 1 } }, stages = { fill } },
      ["buffer 'x': its count"] = { buffers = { x = { "f32", -1 } }, stages = { fill } },
      ["stagse"] = { buffers = buffers, stagse = { fill } },
    } do
      support.raises("usage", function()
        ctx:pipeline(definition)
      end, fragment)
    end
  end)

  it("checks all inputs before it writes any", function()
    local pipeline <close> = ctx:pipeline(until_zero(program))
    for fragment, inputs in pairs {
      ["buffer 'x': it holds 4 of f32, and the input has 2"] = { start = { 9 }, x = { 1, 2 } },
      ["4 of f64"] = { start = { 9 }, x = gpu.array("f64", 4) },
      ["no buffer 'y'"] = { start = { 9 }, y = { 1 } },
    } do
      support.raises("usage", function()
        pipeline:run(inputs)
      end, fragment)
    end
    assert.are.equal(3, pipeline:read("start")[1])
  end)

  it("gives a stock stage's operator a define that its kernel has as a name", function()
    local pipeline <close> = ctx:pipeline {
      defines = { k = 3 },
      buffers = { x = { "f32", { 1 } }, y = { "f32", 1 } },
      stages = { { name = "m", map = gpu.op.unary("f32", "a * k"), input = "x", output = "y" } },
    }
    assert.are.equal(3, pipeline:run():read("y")[1])
    local row = gpu.experiment({
      pipeline = pipeline,
      outputs = { "y" },
      defines = { k = 5, tile = 8 },
      reference = { gpu.array("f32", { 5 }) },
    }).rows[1]
    assert.are.equal(0, row.mismatches)
  end)

  it("leaves a stock source as it is if only the code for a second input has that name", function()
    local pipeline <close> = ctx:pipeline {
      defines = { b = 2 },
      buffers = { x = { "f32", { 1 } } },
      stages = { { name = "m", map = gpu.op.unary("f32", "a + b"), input = "x", output = "x" } },
    }
    assert.are.equal(3, pipeline:run():read("x")[1])
    local request = transfer.requests(ctx, transfer.describe(pipeline, nil, true))[1]
    assert.does_not.match("#undef", request[1].source)
  end)

  it("knows every spelling of such a define #cuda", function()
    for _, options in ipairs { "-D n=3", "-D=n=3", "--define-macro=n=3", "--define-macro n=3" } do
      local pipeline <close> = gpu.context("cuda:sm_90"):pipeline {
        options = options,
        buffers = { x = { "f32", 4 } },
        stages = { { name = "m", map = gpu.op.unary("f32", "a * n"), input = "x", output = "x" } },
      }
      assert.matches("0f40400000", pipeline:build("m"):disassemble())
    end
  end)

  it("joins options, defines and policies from the pipeline, the builder and the stage", function()
    local waiver = support.waive("contraction")
    local builder = ctx:builder():set_source(SOURCE):set_options("-w"):set_policy(waiver)
    local own = step(builder, "own", "x", 1)
    own.options, own.defines = { opencl = { "-cl-mad-enable" } }, { STEP = 100 }
    local pipeline <close> = ctx:pipeline {
      options = { "-cl-std=CL1.2" },
      defines = { STEP = -1 },
      buffers = { x = { "f32", 4 } },
      stages = { step(program, "plain", "x", 1), own },
    }
    assert.are.equal(99, pipeline:run():read("x")[1])
    local build = pipeline:build("own")
    assert.are.same(
      { "-cl-std=CL1.2", "-w", "-cl-mad-enable" },
      { table.unpack(build.options, 1, 3) }
    )
    assert.are.equal("waived", build.fp.contraction)
    assert.are.equal("enforced", pipeline:build("plain").fp.contraction)
  end)

  it("closes its own buffers, and never one that it was lent", function()
    local lent = ctx:buffer("f32", 4)
    local stages = { step(program, "step", "lent", 1) }
    local pipeline = ctx:pipeline { buffers = { lent = lent, own = { "f32", 1 } }, stages = stages }
    local own = pipeline:run():buffer("own")
    assert.are.equal("pipeline pipeline (step)", tostring(pipeline))
    pipeline:close()
    assert.are.equal(1, lent:read()[1])
    for _, action in ipairs { own.read, pipeline.run } do
      support.raises("closed", function()
        action(action == own.read and own or pipeline)
      end)
    end
  end)

  for _, target in ipairs(runners.targets) do
    it("is checked and built, but cannot run, " .. target.title, function()
      local context <close> = gpu.context(target.id)
      local definition = until_zero(context:program(SOURCE))
      local pipeline <close> = context:pipeline(definition)
      assert.are.equal("enforced", pipeline:build("grow").fp.contraction)
      support.raises("unavailable", function()
        pipeline:run()
      end, target.id)
      definition.stages[4].kernel = "stpe"
      support.raises("usage", function()
        context:pipeline(definition)
      end, "stage 'double'", "stpe")
    end)
  end

  describe("as data", function()
    it("is built again in another context, with changes, and can be reset", function()
      local plan = transfer.describe(ctx:pipeline(until_zero(program)), { start = { 2 } })
      local other <close> = gpu.context(support.opencl)
      local copy = transfer.rebuild(other, plan)
      assert.are.equal(25, copy:run():read("x")[1])
      copy:run { start = { 7 } }
      transfer.reset(copy)
      assert.are.same({ 2, 0 }, { copy:read("start")[1], copy:read("x")[1] })

      local builds = gpu.build_all(transfer.requests(other, plan, { defines = { STEP = -1 } }))
      assert.are.equal(15, transfer.rebuild(other, plan, { builds = builds }):run():read("x")[1])
    end)

    it("cannot hold a function", function()
      support.raises("usage", function()
        transfer.describe(ctx:pipeline(countdown(program, { stop = print })))
      end, "stage 'loop'", "at_most")
    end)
  end)
end)
