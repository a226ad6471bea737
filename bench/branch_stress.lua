-- Usage, from the top of the project: gpulua bench/branch_stress.lua [--help]
-- Git switches between two branches, in which every header differs, while a kernel that includes
-- them all is built and launched. Each header must give its own value on one branch or the other.

local caches = require "spec.support.cache"
local gpu = require "gpulua"
local support = require "spec.support"

local parser = require("argparse")("branch_stress.lua")
parser:option("--builds", "How many builds to launch.", "2000"):convert(math.tointeger)
parser:option("--headers", "How many headers the kernel has.", "60"):convert(math.tointeger)
parser:option("--device", "Kernels run there.", "opencl")
local args = parser:parse(arg)

-- Halfway through the headers, the compiler adds up 2^SLOWNESS zeros, so that git can overtake it.
local SLOWNESS = 16

local directory = support.directory()

---@param ... string
local function git(...)
  local identity = { "-c", "user.name=stress", "-c", "user.email=stress@example.invalid" }
  local words = table.move({ ... }, 1, select("#", ...), 6, { "git", table.unpack(identity) })
  local result = support.execute(words, { cwd = directory })
  assert(result.status == 0, result.stderr)
end

---Header N gives 2N or 2N + 1. Most move to the other include directory, so that git deletes them
---all before it writes any, and they get each other's inodes.
---@param branch 0|1
local function commit(branch)
  git("checkout", "--quiet", "--orphan", "branch" .. branch)
  git("rm", "-rf", "--quiet", "--ignore-unmatch", ".")
  for number = 1, args.headers do
    local folder = (number % 4 == 0 or number % 2 == branch) and "one" or "two"
    local path = ("%s/%s/%03d.h"):format(directory, folder, number)
    support.write(path, ("+ %d\n"):format(2 * number + branch))
  end
  git("add", ".")
  git("commit", "--quiet", "--no-verify", "--no-gpg-sign", "--message", "Fill a branch")
end

---Git deletes a file and then writes it anew, so a header may be absent or empty. That gives 0.
---@return string
local function source()
  local lines = { "#define SLOW0 0" }
  for level = 1, SLOWNESS do
    lines[#lines + 1] = ("#define SLOW%d SLOW%d+SLOW%d"):format(level, level - 1, level - 1)
  end
  lines[#lines + 1] = "constant int values[] = {"
  for number = 1, args.headers do
    local name = ("<%03d.h>"):format(number)
    lines[#lines + 1] = ("0\n#if __has_include(%s)\n#include %s\n#endif\n,"):format(name, name)
    if number == args.headers // 2 then
      lines[#lines + 1] = ("#if SLOW%d\n#endif"):format(SLOWNESS)
    end
  end
  lines[#lines + 1] = "};"
  lines[#lines + 1] = "kernel void k(global int *out) {"
  lines[#lines + 1] = "  out[get_global_id(0)] = values[get_global_id(0)];\n}"
  return table.concat(lines, "\n")
end

git("init", "--quiet")
commit(0)
commit(1)

---@return table<integer, string> each header's name, by its inode
local function inodes()
  local names = {}
  for _, path in ipairs(require("pl.dir").getallfiles(directory, "*.h")) do
    names[require("lfs").attributes(path, "ino")] = path:match("[^/]*$")
  end
  return names
end

git("checkout", "--quiet", "branch0")
local before, reused = inodes(), 0
git("checkout", "--quiet", "branch1")
for inode, name in pairs(inodes()) do
  reused = reused + ((before[inode] or name) ~= name and 1 or 0)
end
print(("a switch gives %d headers the inode of another"):format(reused))

-- It switches only while the flag is there, since nothing reads the headers during a launch.
local SWITCH = [[
  while read -r _; do
    while [ -e "$0" ]; do git checkout --quiet - || exit; done
  done]]
local flag = support.directory() .. "/building"
local switcher <close> = caches.start({ "sh", "-c", SWITCH, flag }, { cwd = directory })

local ctx <close> = gpu.context(args.device)
local program = ctx:program {
  source = source(),
  name = "branches",
  include_dirs = { directory .. "/one", directory .. "/two" },
}
local out <close> = ctx:buffer("i32", args.headers)
local launched, hits, mixed, errors, wrong = 0, 0, 0, 0, 0

---@param build gpulua.Build
local function check(build)
  build:kernel("k"):launch({ global = args.headers }, out)
  local branches, is_wrong = {}, false
  for number, value in ipairs(out:read():totable()) do
    branches[value == 0 and "neither" or value % 2] = true
    if value ~= 0 and value // 2 ~= number then
      print(("header %d gave the value of header %d"):format(number, value // 2))
      is_wrong = true
    end
  end
  launched = launched + 1
  hits = hits + (build.cache == "miss" and 0 or 1)
  mixed = mixed + (require("pl.tablex").size(branches) > 1 and 1 or 0)
  wrong = wrong + (is_wrong and 1 or 0)
end

while launched < args.builds do
  support.write(flag, "")
  switcher:send("switch")
  -- A hit is over before git starts, so three builds in four are made to miss.
  local defines = { ROUND = launched % 4 == 3 and "again" or ("%d_%d"):format(os.time(), launched) }
  local ok, build = pcall(program.build, program, { defines = defines })
  os.remove(flag)
  if ok then
    check(build)
    build:close()
  else
    assert(tostring(build):find("cannot read .*No such file"), build)
    errors = errors + 1
  end
end

local _, stderr, status = switcher:finish()
assert(status == 0, stderr)
print(
  ("%d builds: %d hits, %d read in mid-switch, %d wrong; %d more lost a header as they opened it"):format(
    launched,
    hits,
    mixed,
    wrong,
    errors
  )
)
assert(wrong == 0, "WRONG RESULT")
assert(mixed > 0, "no build met a switch, so nothing was tested")
