-- Runs gpulua, its peers and bare C programs on the same work, and prints each ratio against its
-- target. From the top of a built checkout: build/gpulua bench/run.lua [--help]

local harness = require "bench.harness"

local GROUPS = {
  "startup",
  "hits",
  "launch",
  "pipeline",
  "transfer",
  "kernels",
  "darktable",
  "first_launch",
  "many_kernels",
  "scale",
  "memory",
  "nvrtc",
  "policy",
}

local parser = require("argparse")("run.lua", "Exits with 1 if a target is missed or a side fails.")
parser:argument("groups", "By default, all."):args("*"):choices(GROUPS)
parser:option("--rounds", "How often each side runs, in place of each group's own number.", nil, {
  function(word)
    local rounds = math.tointeger(tonumber(word))
    return rounds and rounds > 0 and rounds or nil
  end,
})
parser:option("--only", "Only comparisons with this in their name, such as 'warm' or 'cuda'.")
parser:option("--keep", "A directory for the caches, so that later runs need not fill them again.")
parser:flag("--quick", "Tiny sizes and one round, to try the benchmark. Targets are not judged.")
local args = parser:parse(arg)

local bench <close> = harness.new(args)
for _, name in ipairs(#args.groups > 0 and args.groups or GROUPS) do
  bench:run_group(name)
end
if not bench:conclude() then
  os.exit(false, true)
end
