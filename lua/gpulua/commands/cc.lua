-- gpulua cc
--
-- ccache and nvcc each start this executable again, with their own arguments. The variable
-- GPULUA_CC tells that process its name and the policy's options.

local core = require "gpulua.core"
local errors = require "gpulua.errors"
local status = require "gpulua.status"

local command = {}

local VARIABLE = "GPULUA_CC"
local takes_value = { ["--policy"] = true, ["--waive"] = true, ["--reason"] = true }

-- What these hold is screened at each compile, but ccache does not look at them.
local option_variables = [[NVCC_PREPEND_FLAGS NVCC_APPEND_FLAGS NVCC_CCBIN INCLUDES SYSTEM_INCLUDES
  CUDAFE_FLAGS NVVM_FLAGS LLVMC_FLAGS PTXAS_FLAGS OCG_FLAGS NVLINK_FLAGS HIPCC_COMPILE_FLAGS_APPEND
  HIPCC_LINK_FLAGS_APPEND CCC_OVERRIDE_OPTIONS]]

---@param path string
---@return string
local function base_name(path)
  return path:match("[^/]*$")
end

---@param path string?
---@return string
local function contents(path)
  local file <close> = path and io.open(path, "rb") or nil
  return file and file:read("a") or ""
end

---Divides the words into the launcher's own and the compiler's command.
---@param words string[]
---@return string[] own
---@return string[] rest
function command.divide(words)
  return require("gpulua.commands").divide(words, takes_value)
end

---Whether the words name a compiler, so that they are not meant for a script called cc.
---@param words string[]
---@return boolean
function command.fits(words)
  local _, rest = command.divide(words)
  local compiler = rest[rest[1] and base_name(rest[1]) == "ccache" and 2 or 1]
  return compiler ~= nil and core.sort_command(compiler, {}) ~= nil
end

---@param parser any
function command.define(parser)
  parser:usage("Usage: gpulua cc [POLICY OPTION...] [ccache] COMPILER [ARG...]")
  parser:epilog("COMPILER is nvcc, hipcc or Clang. It gets every word after its name.")
  require("gpulua.commands.build").define_policy(parser)
end

---@param name string what the next process will be started as
---@param args table
local function announce(name, args)
  local flags = (args.override and "o" or "") .. (args.reproducible and "r" or "")
  local waive = table.concat(args.waive, ",")
  core.setenv(VARIABLE, ("%s %s %s %s"):format(name, flags, waive, args.reason or ""))
end

---@param args table
---@return gpulua.Policy?
local function policy_of(args)
  if #args.waive > 0 or args.override or args.reproducible then
    return require("gpulua.commands.build").policy_of(args)
  end
end

---All that decides what becomes of a command, beyond its words and its files.
---@return string
local function fingerprint()
  local executable = assert(require("lfs").attributes("/proc/self/exe"))
  local facts = {
    executable.size,
    executable.modification,
    (os.getenv(VARIABLE) or ""):match(" .*"),
    contents(os.getenv("GPULUA_POLICY")),
    -- The file may compute its settings.
    tostring(core.default_policy()),
  }
  for name in option_variables:gmatch("%S+") do
    facts[#facts + 1] = os.getenv(name) or ""
  end
  return core.digest(table.concat(facts, "\0"))
end

---@param ccache string
---@param key string
---@return string
local function ccache_setting(ccache, key)
  local code, value = core.run_command({ ccache, "--get-config", key }, true)
  if code ~= 0 then
    errors.usage("gpulua cc needs ccache 4.4 or later, and %s says: %s", ccache, value)
  end
  return (value:gsub("\n$", ""))
end

---ccache looks in a part of its cache that only this policy uses, and on a miss runs the launcher.
---@param args table
---@param words string[]
---@return integer status
local function through_ccache(args, words)
  announce("exe", args)
  local prefix = ccache_setting(words[1], "prefix_command")
  if prefix ~= "" then
    errors.usage("gpulua cc must be ccache's prefix_command, which is already '%s'", prefix)
  end
  core.setenv(
    "CCACHE_NAMESPACE",
    ccache_setting(words[1], "namespace") .. "gpulua-" .. fingerprint()
  )
  -- ccache would split the executable's own path at a space.
  core.setenv("CCACHE_PREFIX", ("/proc/%d/exe"):format(core.pid()))
  return (core.run_command(words))
end

---The path of the ccache that started this process, if one did.
---@return string?
local function parent_ccache()
  local parent = "/proc/" .. contents("/proc/self/status"):match("PPid:%s*(%d+)")
  local is_ccache = contents(parent .. "/comm") == "ccache\n"
  return is_ccache and require("lfs").symlinkattributes(parent .. "/exe", "target") or nil
end

---A ccache before the launcher hashes what the preprocessor gives. A line there that names a file
---that does not exist puts the policy in that hash, and keeps ccache from skipping the preprocessor.
---@param words string[]
local function mark_preprocessed(words)
  local sorted = assert(core.sort_command(words[1], { table.unpack(words, 2) }))
  -- That ccache takes gpulua for the compiler, and does not read nvcc's options files.
  local facts = { fingerprint(), (select(2, core.run_command({ words[1], "--version" }, true))) }
  for _, file in ipairs(sorted.files) do
    facts[#facts + 1] = contents(file)
  end
  local output = sorted.output
  local line = ('# 1 "/gpulua-policy-%s"\n'):format(core.digest(table.concat(facts, "\0")))
  if output then
    assert(core.append(output, line))
  else
    io.write(line)
  end
end

---@param args table
---@param words string[]
---@param is_step? boolean
---@return integer status
local function launch(args, words, is_step)
  local policy = policy_of(args)
  announce("cicc", args)
  local code, warnings, refusals = core.launch(policy, words, is_step)
  for _, warning in ipairs(warnings) do
    status.complain("warning: " .. warning)
  end
  for _, refusal in ipairs(refusals) do
    status.complain((refusal:gsub("gpulua build %-%-waive", "gpulua cc --waive")))
  end
  return code
end

---@param args table
---@return integer status
function command.run(args)
  local words = args.rest
  if not command.fits(words) then
    local found = words[1]
      and (", not '%s'"):format(table.concat(words, " ", 1, math.min(#words, 2)))
    errors.usage("gpulua cc needs a command of nvcc, hipcc or Clang%s", found or "")
  end
  if base_name(words[1]) == "ccache" then
    -- A hit must not hide a policy that the project forbids.
    policy_of(args)
    return through_ccache(args, words)
  end
  local ccache = parent_ccache()
  if ccache and ccache_setting(ccache, "depend_mode") == "true" then
    errors.usage("in depend mode, ccache cannot tell policies apart; use gpulua cc ccache COMPILER")
  end
  if ccache and ccache_setting(ccache, "prefix_command"):find("gpulua") then
    errors.usage("a prefix_command does not see ccache's hits; use gpulua cc ccache COMPILER")
  end
  local code = launch(args, words)
  if ccache and code == status.success and table.concat(words, "\0"):find("%f[^\0]%-E%f[\0]") then
    mark_preprocessed(words)
  end
  return code
end

---Carries on for the process that started ccache or nvcc, if this is the one that it announced.
---@param words string[] with the executable's name at 0
---@return integer? status
function command.resume(words)
  local name, flags, waive, reason = (os.getenv(VARIABLE) or ""):match("^(%S+) (%S*) (%S*) (.*)")
  if name ~= base_name(words[0]) then
    return nil
  end
  local args = {
    override = flags:find("o") and true,
    reproducible = flags:find("r") and true,
    waive = { waive ~= "" and waive or nil },
    reason = reason ~= "" and reason or nil,
  }
  return launch(args, { table.unpack(words, name == "cicc" and 0 or 1) }, name == "cicc")
end

return command
