-- darktable's OpenCL programs, as real input. A spec that uses them is tagged #tools.

local assert = require "luassert"
local support = require "spec.support"

local darktable = {}

local directory

-- Where the kernel files are. The first call may have to fetch them.
function darktable.directory()
  if not directory then
    local result = support.execute { support.root .. "/scripts/darktable" }
    assert.are.equal(0, result.status, result.stderr)
    directory = result.stdout:match("[^\n]+")
  end
  return directory
end

-- The path of each program that programs.conf lists.
function darktable.programs()
  local paths = {}
  for line in io.lines(darktable.directory() .. "/programs.conf") do
    local name = line:match("^([%w_]+%.cl)%s")
    paths[#paths + 1] = name and directory .. "/" .. name
  end
  return paths
end

return darktable
