-- How long a miss delays a script's first result, for a program of many kernels that launches one.

local find = require "bench.harness.darktable"
local utils = require "pl.utils"

---@param bench bench.Harness
return function(bench)
  local darktable, source = find(bench), bench:path "first.cl"
  local function cold(home, ...)
    return { home = home, device = bench.opencl, cold = true, runs = 1, "first", source, ... }
  end
  bench:compare {
    name = "From a miss to the first result, with darktable's bilateral.cl",
    missing = darktable.missing,
    rounds = 3,
    cold = true,
    prepare = function()
      local program = bench.args.quick and "sharpen.cl" or "bilateral.cl"
      local layout = '#pragma OPENCL FP_CONTRACT OFF\n#include "%s/%s"\n%s'
      local axpy = utils.readfile "bench/kernels/axpy.cl"
      assert(utils.writefile(source, layout:format(darktable.directory, program, axpy)))
    end,
    sides = {
      gpulua = bench:gpulua(cold "first"),
      skip = bench:bare("opencl", cold("first", "skip")),
      fetch = bench:bare("opencl", cold("first", "fetch")),
    },
    rows = {
      { "against bare C that keeps nothing", ours = "gpulua.process", theirs = "skip.process" },
      {
        "against bare C that fetches the binary",
        ours = "gpulua.process",
        theirs = "fetch.process",
      },
    },
  }
end
