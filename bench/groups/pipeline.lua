-- Twenty tiny kernels, each of which needs the one before.

---@param bench bench.Harness
return function(bench)
  local device, binary = bench.cuda, bench:path "axpy.cuda"
  local count, trials = bench:size(200, 2), bench:size(15, 1)
  bench:compare {
    name = "Replaying a pipeline of 20 stages on cuda",
    missing = bench.lacks(device),
    rounds = 5,
    prepare = function()
      bench:export_axpy(device, binary)
    end,
    sides = {
      gpulua = bench:gpulua { "stages", count, trials, home = "gpulua", device = device },
      bare = bench:bare("cuda", { "stages", binary, count, trials, home = "bare" }),
    },
    rows = {
      { "against bare launches", ours = "gpulua.replay", theirs = "bare.launches", at_least = 2 },
      { "against a bare CUDA graph", ours = "gpulua.replay", theirs = "bare.replay" },
    },
  }
end
