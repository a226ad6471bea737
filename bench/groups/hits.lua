-- Building a source that this process has built before.

---@param bench bench.Harness
return function(bench)
  local device = bench.opencl
  bench:compare {
    name = "A hit in memory, against PyOpenCL's warm build",
    missing = bench.lacks(device),
    rounds = 5,
    sides = {
      gpulua = bench:gpulua { "hits", bench:size(2000, 2), 5, home = "gpulua", device = device },
      peer = bench:peer(
        "pyopencl",
        { "hits", bench:size(20, 1), 5, home = "peer", device = device }
      ),
    },
    rows = {
      { "a new program, built", ours = "gpulua.build", theirs = "peer.build", at_least = 10 },
      { "a repeated acquire", ours = "gpulua.acquire", theirs = "peer.build", at_least = 10 },
    },
  }
end
