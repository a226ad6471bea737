-- darktable's programs, in whole processes.

local core = require "gpulua.core"
local find = require "bench.harness.darktable"
local utils = require "pl.utils"

---@param bench bench.Harness
---@param command table all but its files
---@param files string[]
---@return bench.Command
local function with_files(bench, command, files)
  command.device = bench.opencl
  return table.move(files, 1, #files, #command + 1, command)
end

---PyOpenCL fills its cache with PoCL's slow binaries. Without that cache it starts sooner when cold,
---and later when warm, so it runs both ways.
---@param bench bench.Harness
---@param darktable bench.Darktable
---@param cold boolean
---@param at_least number
local function compare_with_peer(bench, darktable, cold, at_least)
  local function peer(home, environment)
    local command = { "darktable", darktable.directory, home = home, cold = cold, runs = 1 }
    command.environment = environment
    return bench:peer("pyopencl", with_files(bench, command, darktable.copies))
  end
  local ours = { "darktable", cold and "miss" or "any", home = "darktable", cold = cold, runs = 1 }
  local state = cold and ("cold, on %d cores"):format(core.cores()) or "warm"
  bench:compare {
    name = ("darktable's %d programs, %s"):format(#darktable.originals, state),
    missing = darktable.missing,
    rounds = cold and 3 or 9,
    cold = cold,
    sides = {
      gpulua = bench:gpulua(with_files(bench, ours, darktable.originals)),
      peer = peer "pyopencl",
      uncached = peer("uncached", { PYOPENCL_NO_CACHE = "1" }),
    },
    rows = {
      { "against PyOpenCL", ours = "gpulua.process", theirs = "peer.process", at_least = at_least },
      {
        "against PyOpenCL with only the driver's cache",
        ours = "gpulua.process",
        theirs = "uncached.process",
        at_least = at_least,
      },
    },
  }
end

---@param bench bench.Harness
---@param darktable bench.Darktable
local function compare_with_bare(bench, darktable)
  local files, binaries = darktable.originals, {}
  local export = { "export_darktable", bench.directory, home = "darktable" }
  local ours = { "darktable_kernels", home = "darktable", runs = 3 }
  local function bare(task)
    return function()
      return bench:bare("opencl", with_files(bench, { task, home = "bare", runs = 3 }, binaries))()
    end
  end
  bench:compare {
    name = ("darktable's %d programs, warm, with a kernel from each"):format(#files),
    missing = darktable.missing,
    rounds = 9,
    prepare = function()
      bench:gpulua(with_files(bench, export, files))()
      for index in ipairs(files) do
        table.insert(binaries, bench:path(index .. ".bin"))
        table.insert(binaries, (utils.readfile(bench:path(index .. ".name"))))
      end
    end,
    sides = {
      gpulua = bench:gpulua(with_files(bench, ours, files)),
      tidy = bare "release",
      bare = bare "load",
    },
    rows = {
      { "against bare C", ours = "gpulua.process", theirs = "tidy.process", at_most = 1.2 },
      {
        "against bare C that releases nothing",
        ours = "gpulua.process",
        theirs = "bare.process",
        at_most = 1.2,
      },
    },
  }
end

---@param bench bench.Harness
---@param darktable bench.Darktable
local function compare_with_default(bench, darktable)
  local function cold(task)
    local command = { task, "miss", home = task, cold = true, runs = 1 }
    return bench:gpulua(with_files(bench, command, darktable.originals))
  end
  bench:compare {
    name = ("darktable's %d programs, cold and reproducible"):format(#darktable.originals),
    missing = darktable.missing,
    rounds = 3,
    cold = true,
    sides = { reproducible = cold "darktable_reproducible", default = cold "darktable" },
    rows = {
      {
        "against the default policy",
        ours = "reproducible.process",
        theirs = "default.process",
        at_most = 1.5,
      },
    },
  }
end

---@param bench bench.Harness
return function(bench)
  local darktable = find(bench)
  compare_with_peer(bench, darktable, true, 1.7)
  compare_with_peer(bench, darktable, false, 4)
  compare_with_bare(bench, darktable)
  compare_with_default(bench, darktable)
end
