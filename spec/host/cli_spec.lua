local gpu = require "gpulua"
local support = require "spec.support"

local function run_in(files, arguments, stdin)
  return support.gpulua(arguments, { cwd = support.directory(files), stdin = stdin })
end

local function assert_ends(status, fragment, result)
  assert.are.equal(status, result.status, result.stderr)
  assert.matches(fragment, result.stderr, 1, true)
  assert.are.equal("", result.stdout)
end

describe("the executable", function()
  it("runs chunks in order, and then the script with its arguments", function()
    local files = { ["s.lua"] = "print(x, arg[0], arg[-1], #arg, ...)" }
    local result = run_in(files, { "-e", "x = 1", "-ex = x + 1", "s.lua", "a b", "-e", "--help" })
    assert.are.equal("2\ts.lua\t-ex = x + 1\t3\ta b\t-e\t--help\n", result.stdout)
    assert.are.equal(0, result.status)
  end)

  it("runs standard input when there is no script, or when it is '-'", function()
    assert.are.equal("3\n", run_in({}, {}, "print(1 + 2)").stdout)
    assert.are.equal("x\n", run_in({}, { "-", "x" }, "print(...)").stdout)
    assert.are.equal("", run_in({}, { "-e", "" }, "print(1)").stdout)
  end)

  it("takes a script with a byte-order mark, a shebang, CRLF and an odd path", function()
    local text = "\u{FEFF}#!/usr/bin/env gpulua\r\nprint('é')\r\nerror('here')\r\n"
    local result = run_in({ ["é d/s.lua"] = text }, { "é d/s.lua" })
    assert.are.equal("é\n", result.stdout)
    assert.matches("é d/s.lua:3: here", result.stderr, 1, true)
  end)

  it("names UTF-16 as the cause", function()
    assert_ends(1, "UTF-16", run_in({ ["s.lua"] = "\xFF\xFEx\0=\0" }, { "s.lua" }))
  end)

  it("runs a script that has a command's name after --", function()
    assert.are.equal("1\n", run_in({ build = "print(1)" }, { "--", "build" }).stdout)
  end)

  it("prints an error with the script's stack, and none of its own", function()
    local result = run_in({ ["s.lua"] = "local function f()\n error('no')\nend\nf()" }, { "s.lua" })
    assert_ends(1, "gpulua: s.lua:2: no\nstack traceback:", result)
    assert.matches("s.lua:4: in main chunk\n$", result.stderr)
  end)

  it("prints an error that is a plain table", function()
    assert_ends(1, "{ code = 7 }", support.gpulua { "-e", "error { code = 7 }" })
  end)

  it("ends with 1 for a failure, a script's `usage` error among them", function()
    assert_ends(1, "near <eof>", support.gpulua { "-e", "x =" })
    assert_ends(1, "cannot open absent.lua", support.gpulua { "absent.lua" })
    assert_ends(1, "devise", support.gpulua { "-e", "require('gpulua').context { devise = 1 }" })
    assert.are.equal(9, support.gpulua({ "-e", "os.exit(9)" }).status)
  end)

  it("ends with 1 when its results cannot be written", function()
    for _, rest in ipairs {
      "-e 'io.write(1)' >/dev/full",
      "-e 'print(1) os.exit(true)' >/dev/full",
      "cache stats --help >/dev/full",
      "-e 'io.write((\"x\"):rep(9999))' >" .. support.quote(support.directory() .. "/out"),
    } do
      local line = "ulimit -f 1; " .. support.quote(support.executable) .. " " .. rest
      assert_ends(1, "cannot write", support.execute { "sh", "-c", line })
    end
  end)

  it("ends with 2 for wrong usage", function()
    assert_ends(2, "unknown option '--fast'", support.gpulua { "--fast" })
    assert_ends(2, "-e needs a value", support.gpulua { "-e" })
    assert_ends(2, "neither a command nor a script", support.gpulua { "biuld" })
    assert_ends(2, "Usage: gpulua devices", support.gpulua { "devices", "--jsn" })
    assert_ends(2, "--option=OPT", support.gpulua { "build", "k.cl", "--option", "-O2" })
    assert_ends(2, "cuda:sm_90?", support.gpulua { "build", "k.cu", "--device", "sm_90" })
    local kernel = support.directory { ["k.cl"] = "kernel void k() {}" } .. "/k.cl"
    assert_ends(2, "try gpulua build", support.gpulua { kernel })
    assert_ends(2, "I/N", support.gpulua { "--shard", "half", "-e", "" })
    assert_ends(2, "absent.lua", support.gpulua { "--policy", "absent.lua", "devices" })
  end)

  it("ends with 3 for a policy violation", function()
    local code = "require('gpulua').context(%q):program(''):build { options = '-cl-mad-enable' }"
    assert_ends(3, "-cl-mad-enable", support.gpulua { "-e", code:format(support.opencl) })
  end)

  it("passes --policy and --shard on as variables", function()
    local directory = support.directory { ["p.lua"] = "return {}" }
    local code = "print(os.getenv 'GPULUA_POLICY', os.getenv 'GPULUA_SHARD')"
    local arguments = { "--policy=p.lua", "--shard", "1/4", "-e", code }
    local result = support.gpulua(arguments, { cwd = directory })
    assert.are.equal(directory .. "/p.lua\t1/4\n", result.stdout)
  end)

  it("prints its version and help", function()
    assert.matches("gpulua " .. gpu.version, support.gpulua({ "--version" }).stdout, 1, true)
    local help = support.gpulua({ "--help" }).stdout
    for _, command in ipairs { "build", "devices", "doctor", "cache", "test" } do
      assert.matches("\n  " .. command .. " ", help, 1, true)
    end
    assert.matches("--waive", support.gpulua({ "build", "--help" }).stdout, 1, true)
  end)

  it("loads no Lua library and no driver for a script that needs none", function()
    local code = [[
      local maps = io.open("/proc/self/maps"):read("a")
      print(package.loaded.argparse or package.loaded.dkjson or package.loaded.lfs,
            maps:match("libpocl") or maps:match("libnv") or maps:match("libamd"))]]
    assert.are.equal("nil\tnil", (support.script(code)))
  end)
end)

describe("Ctrl-C", function()
  -- The script has itself interrupted, once it is under way. popen leaves the signal's handling as
  -- it is, unlike os.execute.
  local function interrupted(code)
    local start = [[
      local core = require "gpulua.core"
      function press(delay)
        return io.popen(("sleep %s; kill -INT %d"):format(delay, core.pid()))
      end
      first = press(0.2)
    ]]
    return support.execute { "timeout", "-sKILL", "30", support.executable, "-e", start .. code }
  end

  it("stops a loop, closes its variables and dies of the signal", function()
    local result = interrupted [[
      local _ <close> = setmetatable({}, { __close = function() io.write("closed") end })
      while true do end]]
    assert.are.equal(130, result.status)
    assert.are.equal("closed", result.stdout)
    assert.matches("interrupted", result.stderr)
  end)

  it("is an error that a script can catch, once", function()
    local result = interrupted "print(select(2, pcall(core.sleep, 60)).kind) core.sleep(0.1)"
    assert.are.same({ 0, "interrupted\n" }, { result.status, result.stdout })
  end)

  it("ends a script that ignores it, at the second press", function()
    local result = interrupted "second = press(0.6) while true do pcall(core.sleep, 60) end"
    assert.are.equal(130, result.status)
  end)
end)

describe("gpulua test", function()
  it("runs busted on Lua 5.4, with gpulua at hand", function()
    local files = {
      ["spec/a_spec.lua"] = [[
        it("passes", function() assert.equal("Lua 5.4", require("gpulua").context and _VERSION) end)
        it("fails #bad", function() assert.equal(1, 2) end)]],
    }
    local all = run_in(files, { "test" })
    assert.are.equal(1, all.status)
    assert.matches("1 success / 1 failure", all.stdout, 1, true)
    assert.are.equal(0, run_in(files, { "test", "--exclude-tags", "bad" }).status)
  end)
end)

describe("gpulua devices", function()
  it("lists each device, as a table or as JSON", function()
    local listed = require("gpulua.json").decode(support.gpulua({ "devices", "--json" }).stdout)
    local text = support.gpulua({ "devices" }).stdout
    assert.are.equal(#gpu.devices(), #listed)
    for index, device in ipairs(gpu.devices()) do
      assert.are.equal(device.name, listed[index].name)
      assert.matches("\n" .. device.id .. " ", text, 1, true)
    end
  end)
end)
