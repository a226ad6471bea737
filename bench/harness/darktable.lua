-- darktable's OpenCL programs, as gpulua and as the others must be given them.

local dir = require "pl.dir"
local path = require "pl.path"
local process = require "bench.harness.process"
local utils = require "pl.utils"

---@class bench.Darktable
---@field missing? string
---@field originals string[] which gpulua builds with `on_conflict = "override"`
---@field copies string[] the same programs in `directory`
---@field directory string a copy in which no header turns contraction back on

---@param bench bench.Harness
---@return bench.Darktable
return function(bench)
  local found = { originals = {}, copies = {}, directory = bench:path "darktable" }
  found.missing = bench.lacks(bench.opencl)
  local output = not found.missing and process.run { "scripts/darktable" }
  if not output then
    found.missing = found.missing or "scripts/darktable cannot get the kernels"
    return found
  end
  local from = output:match "([^\n]+)\n$"
  if not path.exists(found.directory) then
    assert(dir.makepath(found.directory))
    for _, file in ipairs(dir.getfiles(from)) do
      local text = utils.readfile(file):gsub("FP_CONTRACT ON", "FP_CONTRACT OFF")
      assert(utils.writefile(path.join(found.directory, path.basename(file)), text))
    end
  end
  for line in io.lines(from .. "/programs.conf") do
    local name = line:match "^([%w_]+%.cl)%s"
    if name and (not bench.args.quick or name == "sharpen.cl") then
      table.insert(found.originals, path.join(from, name))
      table.insert(found.copies, path.join(found.directory, name))
    end
  end
  return found
end
