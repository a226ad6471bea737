local gpu = require "gpulua"
local runners = require "spec.support.runners"
local stand_in = require "spec.support.stand_in"
local support = require "spec.support"

local SOURCE = [[
#include <gpulua.h>
GPU_KERNEL void mark(GPU_GLOBAL int *out) { out[gpu_global_id(0)] += 1; }
GPU_KERNEL void tell(GPU_GLOBAL gpu_i64 *out) {
  if (gpu_group_id(0) == 1 && gpu_local_id(0) == 1)
    for (int d = 0; d < 3; d++)
      out[d] = gpu_global_id(d), out[3 + d] = gpu_global_size(d);
}
]]

describe("a launch with an offset", function()
  for _, runner in ipairs(runners.devices) do
    describe(runner.title, function()
      local made
      local function setup(skip)
        local ctx = made and made.ctx or gpu.context(runner.id(skip))
        made = made or { ctx = ctx, program = ctx:program(SOURCE) }
        return ctx, made.program
      end

      it("moves the global ids, and only for that launch", function()
        local ctx, program = setup(pending)
        local mark, out = program:build():kernel("mark"), ctx:buffer("i32", 8)
        mark:launch({ global = 4, offset = 2 }, out)
        assert.are.same({ 0, 0, 1, 1, 1, 1, 0, 0 }, out:read():totable())
        mark:launch({ global = 1 }, out)
        mark:launch({ grid = 1, block = 1, offset = 7 }, out)
        assert.are.same({ 1, 0, 1, 1, 1, 1, 0, 1 }, out:read():totable())
      end)

      it("moves each dimension, and no group's id or size", function()
        local ctx, program = setup(pending)
        local tell, out = program:build():kernel("tell"), ctx:buffer("i64", 6)
        tell:launch({ global = { 4, 1, 1 }, group = 2, offset = { 5, 0, 70000 } }, out)
        assert.are.same({ 8, 0, 70000, 4, 1, 1 }, out:read():totable())
        local far = { global = 4, group = 2, offset = (1 << 40) + 1 }
        if ctx.device.backend == "opencl" and ctx.device.vendor:find("^NVIDIA") then
          support.raises("limit", function()
            tell:launch(far, out)
          end, "below 2^31")
          far.offset = (1 << 31) - 4
        end
        tell:launch(far, out)
        assert.are.equal(far.offset + 3, out:read()[1])
      end)

      it("keeps each stage's own in a pipeline that runs again and again", function()
        local ctx, program = setup(pending)
        local stages = {}
        for index, offset in ipairs { 3, 0, 1 } do
          stages[index] =
            { name = "at " .. offset, program = program, kernel = "mark", args = { "x" } }
          stages[index].launch = { global = 1, offset = offset }
        end
        local pipeline <close> = ctx:pipeline { buffers = { x = { "i32", 4 } }, stages = stages }
        assert.are.same({ 4, 4, 0, 4 }, pipeline:run():run():run():run():read("x"):totable())
      end)

      it("is kept by an experiment", function()
        local _, program = setup(pending)
        local result = gpu.experiment {
          program = program,
          kernel = "mark",
          launch = { global = 2, offset = 1 },
          args = { gpu.out(gpu.array("i32", 4)) },
          reference = { gpu.array("i32", { 0, 1, 1, 0 }) },
          repeats = 1,
        }
        assert.are.equal(0, result.rows[1].mismatches)
      end)
    end)
  end

  it("is refused with the cause", function()
    local ctx = gpu.context(support.opencl)
    local mark = ctx:program(SOURCE):build():kernel("mark")
    for cause, offset in pairs {
      ["offset must be"] = -1,
      ["offset has 2 dimensions, but the launch has 1"] = { 1, 1 },
      ["less than 2^63"] = math.maxinteger,
    } do
      support.raises(offset == math.maxinteger and "limit" or "usage", function()
        mark:launch({ global = 4, offset = offset }, gpu.null)
      end, cause)
    end
  end)

  it("needs a kernel that uses gpu_global_id, on CUDA #cuda", function()
    local output = stand_in.cuda(([=[
      local source = %q .. [[
        __global__ void raw(int *out) { out[threadIdx.x] = gpu_local_id(0); }
        template <class T> __global__ void typed(T *out) { out[gpu_global_id(1)] = 1; }]]
      local build = context:program(source):build()
      build:kernel("mark"):launch({ global = 4, offset = (1 << 32) + 2 }, gpu.null)
      build:kernel("typed<int>"):launch({ global = { 1, 1 }, offset = { 0, 3 } }, gpu.null)
      local foreign = context:program_from_binary(build:binary()):build()
      local bare = context:program("__global__ void k(int *) {}"):build()
      for _, kernel in ipairs { build:kernel "raw", bare:kernel "k", foreign:kernel "mark" } do
        failure(kernel.launch, kernel, { global = 4, offset = 2 }, gpu.null)
      end
    ]=]):format(SOURCE))
    assert.matches("^offset 4294967298 0 0\nlaunch 1x1x1 of 4x1x1[^\n]*\noffset 0 3 0\n", output)
    assert.matches("\nusage\tnil\tkernel raw would ignore `offset`.*gpu_global_id", output)
    assert.matches("\nusage\tnil\tkernel k would ignore `offset`", output)
    assert.matches("\nunavailable\tnil\t.*kernel mark.*from a binary", output)
  end)

  it("follows a kernel's own calls, past inline assembly, on CUDA #cuda", function()
    local output = stand_in.cuda [=[
      local program = context:program [[
        #include <gpulua.h>
        __device__ __noinline__ int id() { return gpu_global_id(0); }
        __device__ __noinline__ int twice() { return 2 * id(); }
        __device__ __noinline__ int own() { return threadIdx.x; }
        __device__ int (*chosen)() = id;
        __global__ void calls(int *out) { out[twice()] = 1; }
        __global__ void points(int *out) { out[chosen()] = 1; }
        __global__ void late(int *out) {
          asm volatile("{\n}" ::: "memory");
          if (*out) out[gpu_global_id(0)] = 1;
        }
        __global__ void raw(int *out) { out[own()] = 1; }]]
      for _, options in ipairs { {}, { "-G" } } do
        local build = program:build { options = options }
        for _, name in ipairs { "calls", "points", "late", "raw" } do
          local kernel = build:kernel(name)
          print(name .. "=" .. tostring(pcall(kernel.launch, kernel, { global = 1, offset = 1 }, gpu.null)))
        end
      end
    ]=]
    local verdicts = {}
    for verdict in output:gmatch "%a+=%a+" do
      verdicts[#verdicts + 1] = verdict
    end
    assert.are.equal(
      ("calls=true points=true late=true raw=false"):rep(2, " "),
      table.concat(verdicts, " ")
    )
  end)

  it("is named where a check leaves out the PTX #cuda", function()
    local output = stand_in.cuda(([[
      context:buffer("u8", 1)
      local result = gpu.check {
        program = context:program(%q), kernel = "mark", kinds = { "nan" },
        launch = { global = 2, offset = 1 }, args = { gpu.out("i32", 4) },
      }
      print(result)
    ]]):format(SOURCE))
    assert.matches("the checks in the PTX were left out", output)
  end)
end)
