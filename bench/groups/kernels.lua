-- Many small CUDA kernels with no headers, from source to ready to launch. The GPU is already open.

local core = require "gpulua.core"
local nvrtc = require "bench.sides.nvrtc"

---@param bench bench.Harness
---@param count integer
local function compare_cold(bench, count)
  local function cold(home, ...)
    return { home = home, device = bench.cuda, cold = true, ... }
  end
  bench:compare {
    name = ("%d cuda kernels, cold, on %d cores, per kernel"):format(count, core.cores()),
    missing = bench.lacks(bench.cuda),
    rounds = 3,
    cold = true,
    sides = {
      gpulua = bench:gpulua(cold("kernels", "kernels", "miss", count)),
      peer = bench:peer("cupy", cold("cupy", "kernels", count, 1)),
      threads = bench:peer("cupy", cold("threads", "kernels", count, core.cores())),
      bare = nvrtc.side(bench, "bench/kernels/numbered.cu", count, core.cores()),
    },
    rows = {
      { "against CuPy in turn", ours = "gpulua.each", theirs = "peer.each", at_least = 10 },
      { "against CuPy's threads", ours = "gpulua.each", theirs = "threads.each", speedup = true },
      { "against bare NVRTC in a process a core", ours = "gpulua.each", theirs = "bare.each" },
    },
  }
end

---@param bench bench.Harness
---@param count integer
local function compare_warm(bench, count)
  local device, load = bench.cuda, { "load", home = "bare" }
  for number = 1, count do
    load[number + 1] = bench:path(number .. ".cubin")
  end
  bench:compare {
    name = ("%d cuda kernels, warm, per kernel"):format(count),
    missing = bench.lacks(device),
    rounds = 5,
    prepare = bench:gpulua {
      "export_kernels",
      count,
      bench.directory,
      home = "kernels",
      device = device,
    },
    sides = {
      gpulua = bench:gpulua { "kernels", "disk", count, home = "kernels", device = device },
      pinned = bench:gpulua {
        "kernels",
        "disk",
        count,
        home = "kernels",
        device = device,
        pinned = true,
      },
      peer = bench:peer("cupy", { "kernels", count, 1, home = "cupy", device = device }),
      bare = bench:bare("cuda", load),
    },
    rows = {
      { "against CuPy", ours = "gpulua.each", theirs = "peer.each", speedup = true },
      {
        "against CuPy after its first",
        ours = "gpulua.each",
        theirs = "peer.later",
        speedup = true,
      },
      {
        "against bare C loading the cubins",
        ours = "gpulua.each",
        theirs = "bare.each",
        at_most = 1.5,
      },
      { "on one core, against bare C", ours = "pinned.each", theirs = "bare.each" },
    },
  }
end

---@param bench bench.Harness
return function(bench)
  local count = bench:size(256, 2)
  compare_cold(bench, count)
  compare_warm(bench, count)
end
