-- Whether a hit costs the same for each program, and for each header, at ten times the number.

local dir = require "pl.dir"
local utils = require "pl.utils"

-- The quickest compiler, and it needs no GPU.
local TARGET = "cuda:sm_90"
local FLAT = 1.2

---@param bench bench.Harness
local function compare_programs(bench)
  local few = bench:size(100, 2)
  local function side(task, count)
    return bench:gpulua { task, count, home = "scale" .. count, device = TARGET }
  end
  bench:compare {
    name = ("A hit on disk, per program, for %d programs against %d"):format(10 * few, few),
    missing = bench.lacks(TARGET),
    rounds = 15,
    prepare = function()
      side("export_kernels", few)()
      side("export_kernels", 10 * few)()
    end,
    sides = { few = side("scale_programs", few), many = side("scale_programs", 10 * few) },
    rows = { { "on disk", ours = "many.disk", theirs = "few.disk", at_most = FLAT } },
  }
end

---@param directory string
---@param count integer
local function write_headers(directory, count)
  assert(dir.makepath(directory))
  local lines = {}
  for number = 1, count do
    local text = ("#define VALUE_%d %d\n"):format(number, number) .. ("// padding\n"):rep(400)
    assert(utils.writefile(("%s/%d.h"):format(directory, number), text))
    lines[number] = ('#include "%d.h"\n'):format(number)
  end
  lines[count + 1] = utils.readfile "bench/kernels/axpy.cu"
  assert(utils.writefile(directory .. "/main.cu", table.concat(lines)))
end

---@param bench bench.Harness
local function compare_headers(bench)
  local few = bench:size(200, 2)
  local function side(count)
    local source, home = bench:path("headers" .. count, "main.cu"), "headers" .. count
    return bench:gpulua { "scale_headers", source, count, home = home, device = TARGET }
  end
  bench:compare {
    name = ("A hit, per header, for %d headers against %d"):format(10 * few, few),
    missing = bench.lacks(TARGET),
    rounds = 15,
    prepare = function()
      for _, count in ipairs { few, 10 * few } do
        write_headers(bench:path("headers" .. count), count)
      end
    end,
    sides = { few = side(few), many = side(10 * few) },
    rows = {
      { "on disk", ours = "many.disk", theirs = "few.disk", at_most = FLAT },
      { "in memory", ours = "many.memory", theirs = "few.memory", at_most = FLAT },
    },
  }
end

---@param bench bench.Harness
return function(bench)
  compare_programs(bench)
  compare_headers(bench)
end
