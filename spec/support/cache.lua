-- Caches of their own for specs and benchmarks, and processes that use them.

local core = require "gpulua.core"
local lfs = require "lfs"
local support = require "spec.support"
local tablex = require "pl.tablex"

local caches = {}

-- Two targets of the quickest compiler that is here, and an option that it takes.
caches.compiler = require("gpulua").available("cuda")
    and { target = "cuda:sm_90", other_target = "cuda:sm_80", option = "-lineinfo" }
  or { target = "hip:gfx90a", other_target = "hip:gfx908", option = "-Wall" }

-- What every script gets. `kernel` is a program that writes V, or a header's V, to a buffer.
-- `value` runs it, or for a compile-only target finds the number in its listing and its binary.
local prelude = [[
local gpu = require "gpulua"
local ctx = gpu.context(os.getenv("GPULUA_DEVICE"))
local function kernel(v, name, include_dir)
  local head = ctx.devices[1].backend == "opencl" and "kernel void k(global int *out)"
    or 'extern "C" __global__ void k(int *out)'
  return ctx:program {
    source = (include_dir and '#include "v.h"\n' or "") .. head .. " { *out = V; }",
    name = name or "k",
    defines = { [include_dir and "UNUSED" or "V"] = v },
    include_dirs = { include_dir },
  }
end
local function value(build)
  if build.device.type == "target" then
    local move = build.device.backend == "cuda" and "mov%.[ub]32%s+%%r%d+, (%d+);"
      or "v_mov_b32_e32 v%d+, (0x%x+)"
    local number = math.tointeger(build:disassemble():match(move))
    return build:binary():find(string.pack("<I4", number), 1, true) and number
  end
  local out <close> = ctx:buffer("i32", 1)
  build:kernel("k"):launch({ global = 1 }, out)
  return out:read()[1]
end
local function show(...)
  local build = kernel(...):build()
  print(build.cache .. " " .. value(build))
  io.stdout:flush()
end
]]

caches.prelude = prelude

local Process = {}
Process.__index = Process

-- Starts a command in the background. Its standard input stays open until `finish`.
function caches.start(words, options)
  local directory = support.directory { stdout = "", stderr = "", pid = "" }
  local line = ("echo $$ >%s; exec %s >%s 2>%s"):format(
    support.quote(directory .. "/pid"),
    support.command(words, options),
    support.quote(directory .. "/stdout"),
    support.quote(directory .. "/stderr")
  )
  return setmetatable({ directory = directory, input = assert(io.popen(line, "w")) }, Process)
end

-- Gives the first true result of `condition`.
function caches.await(what, condition)
  local deadline = core.clock() + 120
  while true do
    local result = condition()
    if result then
      return result
    end
    assert(core.clock() < deadline, "gave up waiting for " .. what)
    core.sleep(0.002)
  end
end

function Process:pid()
  return caches.await("a process to start", function()
    return support.read(self.directory .. "/pid"):match("^(%d+)\n")
  end)
end

function Process:signal(name)
  assert(os.execute(("kill -%s %s"):format(name, self:pid())))
end

function Process:is_running()
  return not support.read(("/proc/%s/stat"):format(self:pid())):find("%) Z ")
end

function Process:send(line)
  assert(self.input:write(line, "\n"):flush())
end

function Process:output()
  return (support.read(self.directory .. "/stdout"):gsub("\n$", ""))
end

function Process:await_lines(count)
  return caches.await("a process to print", function()
    local running, text = self:is_running(), support.read(self.directory .. "/stdout")
    local printed = select(2, text:gsub("\n", "")) >= count
    assert(printed or running, support.read(self.directory .. "/stderr"))
    return printed and self:output()
  end)
end

-- Waits, and gives its standard output, standard error and status.
function Process:finish()
  local _, how, status = self.input:close()
  local stderr = support.read(self.directory .. "/stderr")
  return self:output(), stderr, how == "signal" and 128 + status or status
end

function Process:kill()
  if io.type(self.input) == "file" then
    assert(os.execute(("kill -KILL %s %s"):format(self:pid(), self.stopped_child or "")))
    return self:finish()
  end
end

Process.__close = Process.kill

local Cache = {}
Cache.__index = Cache

-- An empty cache.
function caches.new(env)
  local directory = support.directory() .. "/my caché"
  local defaults = { GPULUA_CACHE_DIR = directory, GPULUA_DEVICE = caches.compiler.target }
  for name in ("CACHE CACHE_SIZE BUNDLES REMOTE REMOTE_KEY"):gmatch("%S+") do
    defaults["GPULUA_" .. name] = false
  end
  local cache = { directory = directory, env = tablex.union(defaults, env or {}), wrapper = {} }
  return setmetatable(cache, Cache)
end

-- The same directory, under other variables, and perhaps under a command such as setpriv.
function Cache:with(env, wrapper)
  local other = { directory = self.directory, env = tablex.union(self.env, env) }
  other.wrapper = wrapper or self.wrapper
  return setmetatable(other, Cache)
end

function Cache:words(...)
  return tablex.insertvalues(tablex.copy(self.wrapper), { ... })
end

function Cache:start(code)
  return caches.start(self:words(support.executable, "-e", prelude .. code), self)
end

-- Runs a script that must succeed, and gives its standard output and standard error.
function Cache:try(code)
  local stdout, stderr, status = self:start(code):finish()
  assert(status == 0, stderr)
  return stdout, stderr
end

-- The same for one that must not warn.
function Cache:run(code)
  local stdout, stderr = self:try(code)
  assert(stderr == "", stderr)
  return stdout
end

-- A script that runs each line that it is sent, as a REPL does.
function Cache:session()
  return self:start([[
    local env = setmetatable({ gpu = gpu, kernel = kernel, show = show }, { __index = _G })
    for line in io.lines() do assert(load(line, "line", "t", env))() io.stdout:flush() end
  ]])
end

-- A process that has claimed `kernel(0, "k", directory)`, whatever the directory, and is alive but
-- will never finish: its header would take days to expand, and its compiler is stopped.
function Cache:start_endless_build()
  local header = { "#define M0 0" }
  for level = 1, 40 do
    header[#header + 1] = ("#define M%d M%d+M%d"):format(level, level - 1, level - 1)
  end
  header[#header + 1] = "#if M40\n#endif\n"
  local directory = support.directory { ["v.h"] = table.concat(header, "\n") }
  local process = self:start(("show(0, 'k', %q)"):format(directory))
  local compiler = caches.await("a compiler", function()
    for name in lfs.dir("/proc") do
      local status = name:find("^%d+$")
        and require("pl.utils").readfile("/proc/" .. name .. "/stat")
      if status and status:match("%(gpulua%-worker%) %a (%d+)") == process:pid() then
        return name
      end
    end
  end)
  assert(os.execute("kill -STOP " .. compiler))
  process.stopped_child = compiler
  return process
end

function Cache:command(...)
  return support.execute(self:words(support.executable, "cache", ...), self)
end

function Cache:json(...)
  local result = self:command(table.unpack(tablex.insertvalues({ ... }, { "--json" })))
  return assert(require("gpulua.json").decode(result.stdout), result.stderr), result.status
end

-- Stores or reads made-up entries. Gives the mean and longest seconds, and the kilobytes used.
function Cache:fill(verb, first, count, bytes)
  local filler = support.build_dir .. "/bench-cache-fill"
  local numbers = tablex.imap(tostring, { first, count, bytes })
  local result = support.execute(self:words(filler, verb, table.unpack(numbers)), self)
  assert(result.status == 0 and result.stderr == "", result.stderr)
  return table.unpack(tablex.imap(tonumber, require("pl.stringx").split(result.stdout)))
end

-- Its files that match a pattern, in order.
function Cache:files(pattern)
  local all = lfs.attributes(self.directory) and require("pl.dir").getallfiles(self.directory)
  local files = tablex.filter(all or {}, function(file)
    return file:find(pattern or "")
  end)
  table.sort(files)
  return files
end

-- The contents of every file, by name.
function Cache:snapshot()
  local contents = {}
  for _, file in ipairs(self:files()) do
    contents[file] = support.read(file)
  end
  return contents
end

function Cache:copy(env)
  local other = caches.new(tablex.union(self.env, env or {}))
  other.env.GPULUA_CACHE_DIR = other.directory
  assert(os.execute(support.quote { "cp", "-a", self.directory, other.directory }))
  return other
end

-- `bytes` with one bit of the byte at `at` inverted.
function caches.flip(bytes, at, bit)
  return bytes:sub(1, at - 1)
    .. string.char(bytes:byte(at) ~ (1 << (bit or 0)))
    .. bytes:sub(at + 1)
end

-- Asserts that the text is one warning, with each fragment in it.
function caches.one_warning(text, ...)
  local luassert = require "luassert"
  luassert.matches("^gpulua: warning: [^\n]*\n$", text)
  for _, fragment in ipairs { ... } do
    luassert.matches(fragment, text, 1, true)
  end
end

return caches
