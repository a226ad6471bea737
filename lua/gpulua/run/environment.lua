-- The variables that put an application under the hooks. src/intercept/intercept.h reads them.

local core = require "gpulua.core"
local errors = require "gpulua.errors"
local host = require "gpulua.host"
local lfs = require "lfs"

local environment = {}

---Each hook's file beside the executable, and the list that loads it.
local hooks = {
  { file = "gpulua-opencl.so", variable = "OPENCL_LAYERS" },
  { file = "gpulua-audit.so", variable = "LD_AUDIT" },
}

---The variables that name applications' own caches, and the folder that each gets.
local caches = {
  CUPY_CACHE_DIR = "cupy",
  PYTORCH_KERNEL_CACHE_PATH = "pytorch",
}

---What programs need under LD_AUDIT. A value of the user's comes later, and wins.
local audit_settings = {
  -- Libraries must fit their static thread-local data into a reserve, too small for jemalloc.
  GLIBC_TUNABLES = "glibc.rtld.optional_static_tls=8192",
  -- LeakSanitizer would misread their other thread-local data, and crash as the program exits.
  ASAN_OPTIONS = "intercept_tls_get_addr=0",
}

---Names all that decides which code a source becomes, beyond what applications' caches look at.
---@param policy gpulua.Policy
---@return string
local function fingerprint(policy)
  local executable = assert(lfs.attributes("/proc/self/exe"))
  local project <close> = io.open(os.getenv("GPULUA_POLICY") or "", "rb")
  local rules = project and project:read("a") or ""
  local facts = { executable.size, executable.modification, tostring(policy), rules }
  return core.digest(table.concat(facts, "\0")):sub(1, 32)
end

---The folder for this policy. It lasts only for the run if the cache may not be written.
---@param policy gpulua.Policy
---@param scratch string
---@return string
local function policy_folder(policy, scratch)
  local ok, stats = pcall(require("gpulua").cache.stats)
  local lasting = ok and stats.mode == "on" and stats.directory
  local folder = lasting and ("%s/run/%s"):format(lasting, fingerprint(policy))
  if not (folder and host.make_private_directory(folder .. "/built")) then
    folder = scratch
    assert(host.make_private_directory(folder .. "/built"))
  end
  return folder
end

---@param variable string
---@param file string
local function add_hook(variable, file)
  local path = core.executable:gsub("[^/]*$", file, 1)
  if not lfs.attributes(path) then
    errors.usage("this installation lacks %s", path)
  elseif path:find(":") then
    errors.usage("%s cannot name %s, which has a colon in its path", variable, path)
  end
  local others = os.getenv(variable) or ""
  if not (":" .. others .. ":"):find(":" .. path .. ":", 1, true) then
    core.setenv(variable, others == "" and path or path .. ":" .. others)
  end
end

---@param args table the command's
---@param scratch string a directory that lasts as long as the run
---@return string journal the path of the file to which the hooks add their records
function environment.prepare(args, scratch)
  local policy = require("gpulua.commands.build").policy_of(args) or core.default_policy()
  local folder, journal = policy_folder(policy, scratch), scratch .. "/journal"
  assert(core.save(journal, ""))
  core.setenv("GPULUA_RUN", journal)
  core.setenv("GPULUA_RUN_FOLDER", folder)
  core.setenv("GPULUA_RUN_WAIVE", table.concat(args.waive, ","))
  core.setenv("GPULUA_RUN_REASON", #args.waive > 0 and args.reason or nil)
  core.setenv("GPULUA_RUN_ON_CONFLICT", args.override and "override" or nil)
  core.setenv("GPULUA_RUN_REPRODUCIBLE", args.reproducible and "true" or nil)
  for variable, name in pairs(caches) do
    core.setenv(variable, assert(host.make_private_directory(folder .. "/" .. name)))
  end
  -- Only XDG_CACHE_HOME would move PyOpenCL's cache, and with it every other program's.
  core.setenv("PYOPENCL_NO_CACHE", "1")
  for variable, setting in pairs(audit_settings) do
    local own = os.getenv(variable)
    core.setenv(variable, own and setting .. ":" .. own or setting)
  end
  for _, hook in ipairs(hooks) do
    add_hook(hook.variable, hook.file)
  end
  return journal
end

return environment
