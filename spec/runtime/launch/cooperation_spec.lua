-- Cooperative launches and clusters.

local gpu = require "gpulua"
local stand_in = require "spec.support.stand_in"
local support = require "spec.support"

local SOURCE = [[
#include <cooperative_groups.h>
namespace cg = cooperative_groups;

// Each round reads what a thread at the other end of the grid wrote in the round before.
__global__ void exchange(int *data, int rounds) {
  cg::grid_group grid = cg::this_grid();
  size_t i = grid.thread_rank();
  for (int round = 0; round < rounds; round++) {
    int theirs = data[grid.size() - 1 - i];
    grid.sync();
    data[i] = theirs + 1;
    grid.sync();
  }
}

// Each group reads the shared memory of the next in its cluster.
__global__ void neighbours(int *out) {
  __shared__ int own;
  cg::cluster_group cluster = cg::this_cluster();
  own = blockIdx.x;
  cluster.sync();
  out[blockIdx.x] = *cluster.map_shared_rank(&own, (cluster.block_rank() + 1) % cluster.num_blocks());
  cluster.sync();
}
]]

describe("groups that work together", function()
  it("are refused on OpenCL", function()
    local kernel = gpu.context(support.opencl):program("kernel void k() {}"):build():kernel("k")
    kernel:launch { global = 1, cooperative = false }
    for cause, case in pairs {
      ["has no cooperative launches"] = { "unavailable", { global = 2, cooperative = true } },
      ["has no clusters"] = { "unavailable", { grid = 2, block = 1, cluster = 2 } },
      ["cooperative must be"] = { "usage", { global = 2, cooperative = 1 } },
      ["cluster must be"] = { "usage", { grid = 2, block = 1, cluster = 0 } },
    } do
      support.raises(case[1], function()
        kernel:launch(case[2])
      end, cause)
    end
  end)

  it("are held to what the device has room for #cuda", function()
    local code = [[
      local kernel = context:program("__global__ void k() {}"):build():kernel("k")
      for _, range in ipairs {
        { grid = 264, block = 1024, cooperative = true },
        { grid = 264, block = 1024 },
        { grid = 265, block = 1024, cooperative = true },
        { grid = { 4, 6 }, block = 32, cluster = { 2, 3 } },
        { grid = 128, block = 32, cluster = 16, cooperative = true },
        { grid = 130, block = 32, cluster = 2, cooperative = true },
        { grid = 32, block = 32, cluster = 32 },
        { grid = 3, block = 32, cluster = 2 },
        { global = 64, cluster = 2 },
      } do
        local ok, err = pcall(kernel.launch, kernel, range)
        io.write(ok and "" or err.kind .. " " .. err.message:gsub("^k: .*,? and ", "") .. "\n")
      end
    ]]
    local expected = [[
cooperative launch 264x1x1 of 1024x1x1, 0 shared
launch 264x1x1 of 1024x1x1, 0 shared
limit the device has room for 264 groups of 1024 work-items, not 265
clusters of 2x3x1
allow large clusters
clusters of 16x1x1
cooperative
limit the device has room for 128 groups of 32 work-items, not 130
allow large clusters
limit k: the device cannot run it in clusters of 32 groups; every device that has clusters allows 8
usage the cluster size 2 does not divide the 3 groups in dimension 1
usage `cluster` counts groups, so the range needs `group` or `block`]]
    assert.are.equal(expected, (stand_in.cuda(code)))
    assert.matches(
      "\nunavailable cuda:0 has no clusters",
      (stand_in.cuda(code, { GPU_CAPABILITY = "80" }))
    )
  end)

  describe("on the GPU #gpu", function()
    local function setup(skip)
      local ctx = gpu.context(support.gpu("cuda") or skip("needs an NVIDIA GPU"))
      return ctx, ctx.device.clusters and ctx:program(SOURCE) or skip("needs sm_90")
    end

    it("meet at a barrier across the grid, in a graph too", function()
      local ctx, program = setup(pending)
      local range = { grid = ctx.device.compute_units, block = 256, cooperative = true }
      local count = range.grid * range.block
      local data, exchange =
        ctx:buffer("i32", gpu.array("i32", count):range(0)), program:build():kernel("exchange")
      exchange:launch(range, data, 101)
      assert.are.equal(gpu.array("i32", count):range(count + 100, -1):bytes(), data:read():bytes())
      local stage = {
        name = "exchange",
        program = program,
        kernel = "exchange",
        launch = range,
        args = { "data", 1 },
      }
      local pipeline <close> = ctx:pipeline { buffers = { data = data }, stages = { stage } }
      assert.are.equal(
        gpu.array("i32", count):range(104):bytes(),
        pipeline:run():run():run():read("data"):bytes()
      )
      support.raises("limit", function()
        exchange:launch({ grid = 1 << 20, block = 256, cooperative = true }, data, 0)
      end, "has room for")
    end)

    it("read each other's shared memory in a cluster", function()
      local ctx, program = setup(pending)
      local out, neighbours = ctx:buffer("i32", 8), program:build():kernel("neighbours")
      neighbours:launch({ grid = 8, block = 32, cluster = 4 }, out)
      assert.are.same({ 1, 2, 3, 0, 5, 6, 7, 4 }, out:read():totable())
      neighbours:launch({ grid = 8, block = 32, cluster = 2, cooperative = true }, out)
      assert.are.same({ 1, 0, 3, 2, 5, 4, 7, 6 }, out:read():totable())
      support.raises("limit", function()
        neighbours:launch({ grid = 64, block = 32, cluster = 64 }, ctx:buffer("i32", 64))
      end, "clusters of 64 groups")
    end)
  end)

  it("compile for sm_90 #cuda", function()
    local listing = gpu.context("cuda:sm_90"):program(SOURCE):build():disassemble()
    assert.matches("barrier.cluster", listing, 1, true)
  end)
end)
