-- Finding a script's workers, and keeping one busy. Scripts under test load this too.

local core = require "gpulua.core"
local lfs = require "lfs"

local workers = {}

-- The ids of the processes whose current directory is below `directory`, in order: with that as
-- TMPDIR, the workers and whatever they have started.
function workers.under(directory)
  local pids = {}
  for name in lfs.dir "/proc" do
    local cwd = name:match "^%d+$" and lfs.symlinkattributes("/proc/" .. name .. "/cwd", "target")
    if cwd and cwd:sub(1, #directory + 1) == directory .. "/" then
      table.insert(pids, tonumber(name))
    end
  end
  table.sort(pids)
  return pids
end

function workers.files_in(directory)
  local names = {}
  for name in lfs.dir(directory) do
    names[#names + 1] = name ~= "." and name ~= ".." and name or nil
  end
  return names
end

-- Waits until `condition` gives a true value, and gives that.
function workers.eventually(condition)
  local deadline = core.clock() + 60
  repeat
    local value = condition()
    if value then
      return value
    end
    core.sleep(0.02)
  until core.clock() > deadline
  error "waited in vain"
end

-- A source whose macros take years to expand.
workers.endless = "#define M0\n"
for i = 1, 60 do
  workers.endless = workers.endless .. ("#define M%d M%d M%d\n"):format(i, i - 1, i - 1)
end
workers.endless = workers.endless .. "M60\n"

return workers
