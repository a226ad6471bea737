-- What the specs share. scripts/test sets GPULUA_BUILD_DIR and gives the run a cache of its own.

local assert = require "luassert"
local gpu = require "gpulua"
local lfs = require "lfs"
local path = require "pl.path"
local utils = require "pl.utils"

local support = {}

support.root = path.abspath(debug.getinfo(1, "S").source:match("^@(.*)spec/support/") .. ".")
support.build_dir = path.abspath(os.getenv("GPULUA_BUILD_DIR") or support.root .. "/build")
support.executable = support.build_dir .. "/gpulua"
support.quote = utils.quote_arg

-- The OpenCL device under test.
local chosen = os.getenv("GPULUA_DEVICE")
support.opencl = chosen and chosen:match("^opencl") and chosen or "opencl"

local scratch = os.tmpname()
os.remove(scratch)
assert(lfs.mkdir(scratch))
support.is_root = lfs.attributes(scratch, "uid") == 0
-- Words to go before a command. Without this capability, root obeys a file's permissions.
support.obedient = support.is_root and { "setpriv", "--bounding-set=-dac_override" } or {}
local made = 0
support.cleanup = setmetatable({}, {
  __gc = function()
    os.execute("chmod -R u+rwx " .. support.quote(scratch) .. "; rm -rf " .. support.quote(scratch))
  end,
})

function support.write(file, text)
  assert(require("pl.dir").makepath(path.dirname(file)))
  assert(utils.writefile(file, text, true))
  return file
end

function support.read(file)
  return assert(utils.readfile(file, true))
end

-- A new directory that holds the given files, and goes when the run ends.
function support.directory(files)
  made = made + 1
  local directory = ("%s/%d"):format(scratch, made)
  assert(lfs.mkdir(directory))
  for name, text in pairs(files or {}) do
    support.write(directory .. "/" .. name, text)
  end
  return directory
end

-- A comment that no other source has, to make a build miss.
function support.unique()
  made = made + 1
  return ("// %s %d\n"):format(scratch, made)
end

-- The shell line for a list of words. In `options.env`, false unsets a variable.
function support.command(words, options)
  local unset, set = {}, {}
  for name, value in pairs(options and options.env or {}) do
    table.insert(value and set or unset, value and name .. "=" .. value or "--unset=" .. name)
  end
  local line = { "env", options and options.cwd and "--chdir=" .. options.cwd or nil }
  for _, list in ipairs { unset, set, words } do
    table.move(list, 1, #list, #line + 1, line)
  end
  return support.quote(line)
end

-- Runs a command with `env`, `cwd` and `stdin`, and gives its `status`, `stdout` and `stderr`.
function support.execute(words, options)
  local directory = support.directory { stdin = options and options.stdin or "" }
  local _, how, status = os.execute(
    ("exec %s <%s 2>%s >%s"):format(
      support.command(words, options),
      support.quote(directory .. "/stdin"),
      support.quote(directory .. "/stderr"),
      support.quote(directory .. "/stdout")
    )
  )
  return {
    status = how == "signal" and 128 + status or status,
    stdout = support.read(directory .. "/stdout"),
    stderr = support.read(directory .. "/stderr"),
  }
end

function support.gpulua(arguments, options)
  return support.execute({ support.executable, table.unpack(arguments) }, options)
end

function support.clang_of_hipcc()
  local shown = support.execute({ "hipcc", "--version" }, { env = { HIPCC_VERBOSE = "1" } })
  return assert(shown.stdout:match("hipcc%-cmd: (%S+)"))
end

-- Runs Lua code, with `gpu` in scope, in a new process that must succeed. Gives what it printed,
-- less the last newline, and its standard error.
function support.script(code, options)
  local result = support.gpulua({ "-e", 'local gpu = require "gpulua" ' .. code }, options)
  assert.are.equal(0, result.status, result.stderr)
  return (result.stdout:gsub("\n$", "")), result.stderr
end

-- Asserts that `action` raises an error of this kind with each fragment in its message; gives it.
function support.raises(kind, action, ...)
  local ok, err = pcall(action)
  assert.is_false(ok, "expected an error of kind " .. kind)
  assert.are.equal(kind, type(err) == "table" and err.kind, tostring(err))
  for _, fragment in ipairs { ... } do
    assert.matches(fragment, err.message, 1, true)
  end
  return err
end

function support.waive(...)
  return gpu.policy { waive = { ... }, reason = "the control of a spec" }
end

-- The id of the back end's first GPU, or nil. A spec that needs one calls `pending` without it.
function support.gpu(backend)
  for _, device in ipairs(gpu.devices()) do
    if device.backend == backend and device.type == "gpu" then
      return device.id
    end
  end
end

return support
