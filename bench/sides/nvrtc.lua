-- NVRTC alone, through bench/bare/nvrtc.c, with the options of a strict build.

local path = require "pl.path"

local nvrtc = { TARGET = "cuda:sm_90" }

local TOOLKIT = os.getenv "CUDA_HOME" or "/usr/local/cuda"
local LIBRARY = TOOLKIT .. "/lib64/libnvrtc.so"

---@param bench bench.Harness
---@return string? reason why it cannot run
function nvrtc.missing(bench)
  return not path.exists(LIBRARY) and ("there is no %s; set CUDA_HOME"):format(LIBRARY)
    or bench.lacks(nvrtc.TARGET)
end

---@param bench bench.Harness
---@param source string a file
---@param count integer
---@param processes integer
---@param ... string more options
---@return bench.Side
function nvrtc.side(bench, source, count, processes, ...)
  local missing = nvrtc.missing(bench)
  if missing then
    return missing
  end
  local command = { home = "nvrtc", cold = true, LIBRARY, source, count, processes, ... }
  command[#command + 1] = ("-I%s/include"):format(TOOLKIT)
  local options = bench.options(bench.cuda or nvrtc.TARGET)
  return bench:bare("nvrtc", table.move(options, 1, #options, #command + 1, command))
end

return nvrtc
