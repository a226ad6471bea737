-- Copies between page-locked memory and a GPU.

---@param bench bench.Harness
return function(bench)
  local bytes = bench:size(1 << 30, 1 << 20)
  for _, backend in ipairs { "opencl", "cuda" } do
    local device = bench[backend]
    local usable = device and (device.type == "gpu" or bench.args.quick)
    bench:compare {
      name = ("%d MiB on %s, against bare C"):format(bytes >> 20, backend),
      missing = not usable and "no such GPU here" or nil,
      rounds = 3,
      cold = true,
      sides = {
        gpulua = bench:gpulua { "transfer", bytes, 5, home = "gpulua", device = device },
        bare = bench:bare(backend, { "transfer", bytes, 5, home = "bare", device = device }),
      },
      rows = {
        { "to the GPU", ours = "gpulua.write", theirs = "bare.write", at_least = 0.95 },
        { "from the GPU", ours = "gpulua.read", theirs = "bare.read", at_least = 0.95 },
      },
    }
  end
end
