-- Whether a miss stays flat past 128 kernels, which is how many libraries PoCL remembers.

---@param bench bench.Harness
return function(bench)
  local function side(count)
    return bench:gpulua { "one_program", count, home = "many", device = bench.opencl, cold = true }
  end
  bench:compare {
    name = "A miss on one OpenCL program, for 140 kernels against 120",
    missing = bench.lacks(bench.opencl),
    rounds = 5,
    cold = true,
    sides = { few = side(120), many = side(140) },
    rows = { { "cold", ours = "many.build", theirs = "few.build", at_most = 1.4 } },
  }
end
