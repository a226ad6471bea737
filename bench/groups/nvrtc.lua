-- What NVRTC's minimal mode and precompiled headers save, in a bare C program.

local nvrtc = require "bench.sides.nvrtc"
local utils = require "pl.utils"

---@param bench bench.Harness
return function(bench)
  local count, source = bench:size(20, 1), bench:path "study.cu"
  local headers = "--pch-dir=" .. bench:path("caches", "nvrtc")
  for _, case in ipairs { { "no header", "" }, { "cuda_fp16.h", "#include <cuda_fp16.h>\n" } } do
    bench:compare {
      name = ("NVRTC alone, on small kernels with %s"):format(case[1]),
      missing = nvrtc.missing(bench),
      rounds = 3,
      cold = true,
      prepare = function()
        assert(utils.writefile(source, case[2] .. utils.readfile "bench/kernels/numbered.cu"))
      end,
      sides = {
        plain = nvrtc.side(bench, source, count, 1),
        minimal = nvrtc.side(bench, source, count, 1, "--minimal"),
        pch = nvrtc.side(bench, source, count, 1, "--pch", headers),
      },
      rows = {
        { "--minimal", ours = "minimal.each", theirs = "plain.each" },
        { "--pch", ours = "pch.each", theirs = "plain.each" },
      },
    }
  end
end
