local compilers = require "spec.support.compilers"
local lfs = require "lfs"
local support = require "spec.support"
local workers = require "spec.support.workers"

-- `fails()` is a cheap compile: it gives "compile" if a worker has run it.
local preamble = ([[
  package.path = %q .. "/?.lua;" .. package.path
  local gpu = require "gpulua"
  local workers = require "spec.support.workers"
  local tmp = os.getenv "TMPDIR"
  local context = gpu.context { device = %q, cache = false }
  local function fails(source, timeout)
    local program = context:program { source = source or "#error no", name = "k.cl" }
    local _, err = pcall(program.build, program, { timeout = timeout })
    return err.kind, err.message
  end
]]):format(support.root, support.opencl)

local function new_tmp()
  local tmp = support.directory() .. "/temp é files"
  assert(lfs.mkdir(tmp))
  return tmp
end

local function assert_nothing_left(tmp)
  assert.are.same({}, workers.under(tmp))
  assert.are.same({}, workers.files_in(tmp))
end

-- Runs a script, which must leave nothing behind by the time that it has ended.
local function run(code, env)
  env = env or {}
  env.TMPDIR = new_tmp()
  local printed, errors = support.script(preamble .. code, { env = env })
  assert_nothing_left(env.TMPDIR)
  return printed, errors
end

describe("a worker", function()
  it("is reused, holds none of the script's files, and is replaced when it has died", function()
    run [[
      local secret = io.open(tmp .. "/../secret", "w")
      assert(fails() == "compile")
      local first = workers.under(tmp)
      context:program("kernel void k(global int *x) { x[0] = 1; }"):build()
      assert(#first == 1 and table.concat(workers.under(tmp)) == tostring(first[1]))
      local open = io.popen("ls -l /proc/" .. first[1] .. "/fd"):read "a"
      assert(open:find "socket" and not open:find "secret" and not open:find "stdout", open)
      os.execute("kill -9 " .. first[1])
      assert(fails() == "compile")
      assert(#workers.under(tmp) == 1 and workers.under(tmp)[1] ~= first[1])
      assert(#workers.files_in(tmp) == 1)
      secret:close()
    ]]
  end)

  it(
    "is replaced, with no error, whatever happens to it or its files while it is idle #long",
    function()
      run [[
      local mishaps = {
        "rm -rf gpulua-*", "rm -rf gpulua-*/served", "rm -rf gpulua-*/compiler/*",
        "rmdir gpulua-*/compiler || rm -rf gpulua-*/compiler", "rm gpulua-*/output",
        "cd gpulua-* && rm -rf work && mkdir work", 'rm -rf "$TMPDIR"', "kill -STOP PID",
      }
      assert(fails() == "compile")
      for _, mishap in ipairs(mishaps) do
        os.execute('exec 2>/dev/null; cd "$TMPDIR" && ' .. mishap:gsub("PID", workers.under(tmp)[1]))
        local kind, message = fails("#error reached", 60)
        assert(kind == "compile" and message:find "reached", mishap .. ": " .. message)
        assert(#workers.under(tmp) == 1 and #workers.files_in(tmp) == 1, mishap)
      end
      os.execute('rm -rf "$TMPDIR"/*')
      assert(context:program("kernel void k(global int *x) { x[0] = 1; }"):build():kernel("k"))
    ]]
    end
  )

  it("whose directory is deleted in mid-compile gives the job to another", function()
    run [[
      local cleaner <close> = io.popen [=[
        cd "$TMPDIR"
        for try in $(seq 6000); do
          [ -e gpulua-*/served/gpulua_marker_begin ] && exec rm -rv gpulua-* || sleep 0.01
        done]=]
      local slow = workers.endless:gsub("M60\n$", "M20\n#error reached")
      local kind, message = fails(slow)
      assert(kind == "compile" and message:find "reached", message)
      assert(cleaner:read("a"):find "served")
    ]]
  end)

  it("that passes its time limit gives a timeout, and the script goes on", function()
    local printed = run [[
      print(fails(workers.endless, 0.5))
      print(#workers.under(tmp), #workers.files_in(tmp), (fails()))
    ]]
    assert.matches("^timeout\tk.cl: .*0.5 s.*\n0\t0\tcompile$", printed)
  end)

  it("is not charged for the time in which its script was suspended", function()
    run [[
      local core = require "gpulua.core"
      local line = "echo; sleep 0.1; kill -STOP $PPID; sleep 1; kill -CONT $PPID"
      local started = core.clock()
      local suspender <close> = io.popen(line)
      assert(suspender:read() and fails(workers.endless, 1) == "timeout")
      assert(core.clock() - started >= 1.8)
    ]]
  end)

  it("that crashes gives an error with its last words, and prints none #pocl", function()
    local printed, errors = run [[
      print(fails "#pragma clang __debug llvm_fatal_error")
      print((fails()))
    ]]
    assert.matches("^crash\tk.cl: .*signal %d+.*LLVM ERROR.*\ncompile$", printed)
    assert.are.equal("", errors)
  end)

  it("takes a request far larger than a socket holds", function()
    local source = ("// padding\n"):rep(500000) .. "#error at the end\n"
    local err = support.raises("compile", function()
      compilers.opencl.context():program(source):build()
    end)
    assert.are.equal(500001, err.line)
  end)

  it("is not reused once a variable that its compiler reads has changed #pocl", function()
    local printed = run [[
      local source = "#ifdef EXTRA\n#error with\n#else\n#error without\n#endif"
      print(fails(source))
      require("gpulua.core").setenv("POCL_EXTRA_BUILD_FLAGS", "-DEXTRA")
      print(fails(source))
    ]]
    assert.are.equal("compile\tk.cl:4: without\ncompile\tk.cl:2: with", printed)
  end)

  it("stays with the parent when the script forks #pocl", function()
    run(
      ([[
      local process = package.loadlib(%q, "luaopen_fork")()
      fails()
      local before = workers.under(tmp)[1]
      local child = process.fork()
      if child == 0 then
        os.exit(fails() == "compile" and #workers.under(tmp) == 2)
      end
      assert(process.wait(child) == 0 and fails() == "compile")
      assert(table.concat(workers.under(tmp)) == tostring(before))
    ]]):format(support.build_dir .. "/fixtures/fork.so"),
      { LSAN_OPTIONS = "detect_leaks=0" }
    )
  end)

  for _, signal in ipairs { "INT", "KILL" } do
    it(("leaves nothing when its parent gets SIG%s in mid-compile"):format(signal), function()
      local tmp = new_tmp()
      local code = preamble .. "context:program(workers.endless):build()"
      local command = support.command(
        { support.executable, "-e", code },
        { env = { TMPDIR = tmp } }
      )
      local script <close> = assert(io.popen("echo $$; exec 2>&1 " .. command))
      local pid = script:read "n"
      workers.eventually(function()
        local scratch = workers.files_in(tmp)[1]
        return scratch and lfs.attributes(("%s/%s/served/gpulua_marker_begin"):format(tmp, scratch))
      end)
      assert(os.execute(("kill -%s %d"):format(signal, pid)))
      local printed = script:read "a"
      if signal == "INT" then
        assert.matches("interrupted", printed)
      else
        workers.eventually(function()
          return #workers.under(tmp) + #workers.files_in(tmp) == 0
        end)
      end
      assert_nothing_left(tmp)
    end)
  end

  it("needs a writable TMPDIR, and says so", function()
    local missing = support.directory { file = "" } .. "/file/missing"
    local printed = support.script(preamble .. "print(fails())", { env = { TMPDIR = missing } })
    assert.matches("^unavailable\t.*/missing.*TMPDIR", printed)
  end)

  it("that cannot see its compiler's reads builds uncached and unverified #pocl #slow", function()
    local directory = support.directory {
      ["k.cl"] = '#include "a.h"\n#include <b.h>\nkernel void NAME(global TYPE *x) {}',
      ["a.h"] = "#define NAME seen",
    }
    local printed, errors = run(
      ([[
      local headers = { ["b.h"] = "#define TYPE int" }
      local program = gpu.context(%q):program { file = %q, headers = headers }
      local build = program:build()
      print(build:symbols()[1].name, build.cache, build.fp.contraction, build.fp.denormals)
      print(fails "\n#error here")
      print((fails "#pragma OPENCL FP_CONTRACT ON"))
    ]]):format(support.opencl, directory .. "/k.cl"),
      { LD_PRELOAD = support.build_dir .. "/fixtures/unwatched.so" }
    )
    assert.are.equal("seen\toff\tunverified\tenforced\ncompile\tk.cl:2: here\nfp_policy", printed)
    assert.matches("cannot see which files", errors)
  end)
end)

describe("a crash of hiprtc #hip", function()
  it("is an error that the script can catch", function()
    local context = compilers.hip.context()
    local ok, err = pcall(function()
      context:program("#pragma clang __debug crash"):build()
    end)
    assert.are.same({ false, "crash" }, { ok, err.kind })
    assert.are.equal("k", context:program(compilers.hip.kernel .. "{}"):build():symbols()[1].name)
  end)
end)

describe("a broken installation", function()
  local directory

  setup(function()
    directory = support.directory()
    assert.are.equal(0, support.execute({ "cp", support.executable, directory }).status)
  end)

  -- The kind and message of a build's error, with a shell script in the worker's place.
  local function build_with(worker)
    os.remove(directory .. "/gpulua-worker")
    if worker then
      support.write(directory .. "/gpulua-worker", "#!/bin/sh\n" .. worker)
      support.execute { "chmod", "+x", directory .. "/gpulua-worker" }
    end
    local code = preamble .. 'print(fails(("\\n"):rep(1000000)))'
    local tmp = new_tmp()
    local result = support.execute(
      { directory .. "/gpulua", "-e", code },
      { env = { TMPDIR = tmp } }
    )
    assert.are.equal(0, result.status, result.stderr)
    assert_nothing_left(tmp)
    return result.stdout
  end

  local function sends(...)
    local bytes = ""
    for _, frame in ipairs { ... } do
      bytes = bytes .. string.pack("<s8", frame)
    end
    return "cat >&3 " .. support.quote(support.write(directory .. "/frames", bytes))
  end

  it("is told that its worker is missing", function()
    assert.matches("^unavailable\t.*cannot find gpulua%-worker", build_with(nil))
  end)

  it("is told that its worker is of another version, or talks nonsense", function()
    local printed = build_with(sends "gpulua 0.0.0, protocol 0")
    local version = printed:match "^unavailable\t.*another version than this (.-);"
    assert.is_string(version, printed)
    assert.matches("^crash\t.*damaged reply", build_with(sends(version, "nonsense")))
  end)

  it("survives a worker that exits without reading", function()
    assert.matches("^crash\t.*exit status 7.*no luck\n$", build_with "echo no luck >&2; exit 7")
  end)
end)
