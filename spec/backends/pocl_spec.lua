-- PoCL generates a kernel's code at its first launch, and ends the process at any fault there.

local core = require "gpulua.core"
local dir = require "pl.dir"
local gpu = require "gpulua"
local support = require "spec.support"

local PRELUDE = [[
  local ctx = gpu.context "opencl"
  local x = ctx:buffer("i32", 4)
  local source = "kernel void k(global int *x) { x[0] = 100 + get_local_size(0); }"
  local function kernel() return ctx:program({ name = "k.cl", source = source }):build():kernel "k" end
  local function show(group, made)
    local ok, result = pcall(function()
      (made or kernel()):launch({ global = 4, group = group or 4 }, x)
      return x:read()[1]
    end)
    print(ok and result or result.kind .. ": " .. result.message)
  end
]]

-- No worker can start, so code that is missing would give a warning.
local NO_WORKER = "/dev/null/absent"

local is_pocl_3 = gpu.context(support.opencl).devices[1].toolchain:find "^PoCL 3" ~= nil

local function libraries(directory)
  return dir.getallfiles(directory, "*.so")
end

describe("a first launch on PoCL #pocl #opencl", function()
  local ctx = gpu.context(support.opencl)
  local warm = support.directory()

  -- Runs a script whose build hits, with a new cache for PoCL unless `env` names one.
  local function run(code, env, before)
    env.GPULUA_CACHE_DIR = env.GPULUA_CACHE_DIR or warm
    env.POCL_CACHE_DIR = env.POCL_CACHE_DIR or support.directory()
    local words = { table.unpack(before or {}) }
    for _, word in ipairs { support.executable, "-e", 'gpu = require "gpulua"' .. PRELUDE .. code } do
      words[#words + 1] = word
    end
    local result = support.execute(words, { env = env })
    assert.are.equal(0, result.status, result.stderr)
    return (result.stdout:gsub("\n$", "")), result.stderr
  end

  lazy_setup(function()
    assert.are.equal("104", (run("show()", {})))
  end)

  it("gives an error where the compiler crashes, however it is launched", function()
    local program = ctx:program [[
      kernel void jumps(global int *x) {
        int i = 0;
        if (x[1]) goto second;
        first: barrier(CLK_LOCAL_MEM_FENCE); x[0]++;
        second: barrier(CLK_GLOBAL_MEM_FENCE);
        if (++i < x[2]) goto first;
      }
      kernel void sound(global int *x) { x[0] = 7; }
    ]]
    local build, x = program:build(), ctx:buffer("i32", 4)
    local foreign = assert(ctx:program_from_binary(build:binary())):build()
    for _, launch in ipairs {
      function()
        build:kernel("jumps"):launch({ global = 4 }, x)
      end,
      function()
        foreign:kernel("jumps"):launch({ global = 4 }, x)
      end,
      function()
        core.sequence(ctx):launch(build:kernel "jumps", { global = 4 }, x)
      end,
    } do
      support.raises("crash", launch, "kernel jumps in groups of { 4, 1, 1 }")
    end
    build:kernel("sound"):launch({ global = 4 }, x)
    assert.are.equal(7, x:read()[1])
  end)

  it("gives an error for a recursive function", function()
    local program = ctx:program [[
      int f(int n) { return n < 2 ? n : f(n - 1) + f(n - 2); }
      kernel void k(global int *x) { x[0] = f(x[1]); }
    ]]
    support.raises(is_pocl_3 and "crash" or "compile", function()
      program:build():kernel("k"):launch({ global = 1 }, ctx:buffer("i32", 2))
    end)
  end)

  if not is_pocl_3 then -- Its linker gives such a variable the address 0.
    it("gives an error for a variable that is declared and never defined", function()
      local program = ctx:program "extern constant int v; kernel void k(global int *x) { *x = v; }"
      local kernel = program:build():kernel "k"
      support.raises("compile", function()
        kernel:launch({ global = 1 }, ctx:buffer("i32", 1))
      end, "undefined symbol: v")
    end)

    it("gives an error where PoCL cannot read its own bitcode", function()
      local program = ctx:program [[
        __attribute__((overloadable)) float exp(float x) { return 8; }
        kernel void k(global float *x) { *x = exp(*x) + exp((float2)*x).y; }
      ]]
      support.raises("crash", function()
        program:build():kernel "k"
      end)
    end)
  end

  it("leaves PoCL nothing to generate, for any range", function()
    local cache = support.directory()
    local ranges = [[
      local k = kernel()
      for _, global in ipairs { 65534, 65535, { 30, 70000 }, { 1, 2, 70000 }, { 1, 1, 256 } } do
        k:launch({ global = global }, x)
      end
      k:launch({ global = 65534, offset = 1 }, x)
      x:read()
    ]]
    run(ranges, { POCL_CACHE_DIR = cache, GPULUA_CACHE = "readonly" })
    assert.are.equal(6, #libraries(cache))
    -- Without a worker, PoCL generates the code, and shows which it wants.
    local own = support.directory()
    local _, warnings = run(ranges, { POCL_CACHE_DIR = own, TMPDIR = NO_WORKER })
    assert.matches("generates code in this process", warnings, 1, true)
    for _, library in ipairs(libraries(own)) do
      local supplied = support.read(cache .. library:sub(#own + 1))
      assert.are.equal(#support.read(library) + 32, #supplied)
    end
    assert.are.equal(6, #libraries(own))
  end)

  it("needs no worker where either cache has the code", function()
    local cache = support.directory()
    assert.are.same(
      { "104", "" },
      { run("show()", { POCL_CACHE_DIR = cache, TMPDIR = NO_WORKER }) }
    )
    run("show(2)", { POCL_CACHE_DIR = cache, GPULUA_CACHE = "readonly" })
    assert.are.same(
      { "102", "" },
      { run("show(2)", { POCL_CACHE_DIR = cache, TMPDIR = NO_WORKER }) }
    )
  end)

  it("goes on with a warning where a worker finds no such driver", function()
    local script = 'require("gpulua.core").setenv("OCL_ICD_VENDORS", "/dev/null/absent") show(1)'
    local output, warnings = run(script, {})
    assert.are.equal("101", output)
    assert.matches("generates code in this process.*another OpenCL driver", warnings)
  end)

  it("counts the code as a part of its build #long", function()
    local script = [[
      local cache, bundle, k = gpu.cache, os.getenv "GPULUA_CACHE_DIR" .. "/b", kernel()
      local before = cache.stats().bytes
      show(4, k)
      local list, stats = cache.list(), cache.stats()
      assert(list[1].bytes == stats.bytes and stats.bytes > before)
      print(#list, list[1].name, stats.entries, stats.misses, cache.verify().entries)
      print(cache.export(bundle).entries, cache.clear().entries, cache.import(bundle).entries)
      local removed = cache.prune(0)
      print(removed.entries, removed.bytes == stats.bytes)
    ]]
    local output = run(script, { GPULUA_CACHE_DIR = support.directory() })
    assert.are.equal("104\n1\tk.cl\t1\t1\t1\n1\t1\t1\n1\ttrue", output)
  end)

  it("exports the code with its build", function()
    local bundle = support.directory() .. "/k.bundle"
    run(("gpu.cache.export(%q, { 'k.cl' })"):format(bundle), {})
    local fresh = { GPULUA_CACHE_DIR = support.directory(), GPULUA_BUNDLES = bundle }
    fresh.TMPDIR, fresh.GPULUA_CACHE = NO_WORKER, "require"
    local script = "show() print(gpu.cache.stats().process.hits)"
    assert.are.same({ "104\n1", "" }, { run(script, fresh) })
  end)

  it("replaces damaged files in PoCL's cache", function()
    local cache = support.directory()
    run("show()", { POCL_CACHE_DIR = cache })
    local files = { libraries(cache)[1], dir.getallfiles(cache, "*.bc")[1] }
    assert.are.equal(2, #files)
    for _, file in ipairs(files) do
      support.write(file, support.read(file):sub(1, 2000))
    end
    assert.are.equal("104", (run("show()", { POCL_CACHE_DIR = cache })))
  end)

  if not is_pocl_3 then -- It has no such variables.
    it("replaces the damaged code that gives a program's variables their values", function()
      local cache = support.directory()
      local script = [[
        local program = ctx:program "global int v = 41; kernel void k(global int *x) { *x = v; v = 41; }"
        show(4, program:build({ options = { "-cl-std=CL3.0" } }):kernel "k")
      ]]
      local sound = run(script, { POCL_CACHE_DIR = cache })
      local file = dir.getallfiles(cache, "*gvar*.so")[1]
      support.write(file, support.read(file):sub(1, 2000))
      assert.are.same({ "41", "41" }, { sound, (run(script, { POCL_CACHE_DIR = cache })) })
    end)
  end

  it("keeps apart the code of builds under other variables", function()
    local cache = support.directory()
    run("show()", { POCL_CACHE_DIR = cache })
    local other = { POCL_FORCE_PARALLEL_OUTER_LOOP = "1", GPULUA_CACHE = "readonly" }
    other.POCL_CACHE_DIR = cache
    run("show()", other)
    assert.are.equal(2, #libraries(cache))
  end)

  it("keeps apart the code of sources that are the same once preprocessed", function()
    local x = ctx:buffer("i32", 1)
    for _, line in ipairs { 20, 40 } do
      local source = ("\n"):rep(line - 1)
        .. "kernel void k(global int *x) { *x = __builtin_LINE(); }"
      ctx:program(source):build():kernel("k"):launch({ global = 1 }, x)
      assert.are.equal(line, x:read()[1])
    end
  end)

  it("works with an empty PATH or POCL_CACHE_DIR", function()
    local caches = support.directory()
    local env =
      { PATH = "", POCL_CACHE_DIR = "", XDG_CACHE_HOME = caches, GPULUA_CACHE = "readonly" }
    assert.are.same({ "101", "" }, { run("show(1)", env) })
    assert.are.equal(1, #libraries(caches))
  end)

  it("names a cache directory that cannot be made", function()
    local env = { POCL_CACHE_DIR = support.directory { file = "" } .. "/file/pocl" }
    local why = support.script("print(select(2, gpu.available 'opencl'))", { env = env })
    assert.matches("/file/pocl: Not a directory; set POCL_CACHE_DIR", why, 1, true)
  end)

  it("names the cause when its cache cannot be written", function()
    local cache = support.directory()
    local script = [[
      local k = kernel()
      assert(os.execute 'chmod -R a-w "$POCL_CACHE_DIR"')
      show(4, k)
      assert(os.execute 'chmod -R u+w "$POCL_CACHE_DIR"')
      show(4, k)
      assert(os.execute 'chmod -R a-w "$POCL_CACHE_DIR"')
      show()
    ]]
    local output = run(script, { POCL_CACHE_DIR = cache }, support.obedient)
    assert(os.execute(support.quote { "chmod", "-R", "u+w", cache }))
    assert.matches("^unavailable: .*Permission denied; set POCL_CACHE_DIR[^\n]*\n104\n104$", output)
  end)

  it("outlasts writes that stop halfway, as on a full disk", function()
    local script = [[
      local function limit(bytes)
        local pid = require("gpulua.core").pid()
        assert(os.execute(("prlimit --pid %d --fsize=%s:"):format(pid, bytes)))
      end
      limit(4096)
      show()
      limit "unlimited"
      local k = kernel()
      limit(4096)
      show(4, k)
      limit "unlimited"
      show(4, k)
    ]]
    local failure = "PoCL needs to write [^\n]*File too large; set POCL_CACHE_DIR[^\n]*\n"
    assert.matches(
      ("^unavailable: %sunavailable: cannot launch kernel k .*%s104$"):format(failure, failure),
      (run(script, { GPULUA_CACHE = "readonly" }))
    )
  end)

  for variable, mode in pairs { POCL_CACHE_DIR = "on", TMPDIR = "off" } do
    it("names the cause when " .. variable .. " is mounted noexec", function()
      local directory = support.directory()
      local env = { [variable] = directory, NOEXEC = directory, GPULUA_CACHE = mode }
      env.LD_PRELOAD = support.build_dir .. "/fixtures/noexec.so"
      local output = run("show()", env)
      assert.matches("^unavailable: .*mounted noexec; set " .. variable, output)
    end)
  end
end)

describe("a miss on PoCL #pocl #opencl", function()
  -- PoCL runs a linker for each library, so one that always fails shows when it generates code.
  it("generates no code for a program of more kernels than the 128 that PoCL remembers", function()
    local directory = support.directory { ld = "#!/bin/sh\necho no linker >&2\nexit 1\n" }
    assert(os.execute("chmod +x " .. support.quote(directory .. "/ld")))
    local output = support.script(
      [[
        local ctx, source = gpu.context "opencl", {}
        for i = 1, 140 do
          source[i] = ("kernel void k%d(global int *x) { x[0] = %d; }\n"):format(i, i)
        end
        local build = ctx:program(table.concat(source)):build()
        print(build:binary():find("\127ELF", 1, true))
        local kernel, x = build:kernel "k140", ctx:buffer("i32", 1)
        local ok, err = pcall(kernel.launch, kernel, { global = 1 }, x)
        print(ok, err.message:match "linker")
      ]],
      { env = { PATH = directory .. ":" .. os.getenv "PATH" } }
    )
    assert.are.equal("nil\nfalse\tlinker", output)
  end)
end)
