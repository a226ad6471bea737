local support = require "spec.support"
local terminal = require "spec.support.terminal"

local function start(options, arguments)
  local repl = terminal(arguments or {}, options)
  repl:expect("> ")
  return repl
end

local function assert_has(text, ...)
  for _, fragment in ipairs { ... } do
    assert.matches(fragment, text, 1, true)
  end
end

describe("the REPL", function()
  local repl
  lazy_setup(function()
    repl = start { env = { GPULUA_DEVICE = support.opencl } }
  end)
  lazy_teardown(function()
    repl:close()
  end)

  it("prints values readably, and floats exactly", function()
    assert.are.equal("0.30000000000000004\té", repl:enter("0.1 + 0.2, 'é'"))
    assert.are.equal('{ 1, "b", c = { d = true } }', repl:enter("{ 1, 'b', c = { d = true } }"))
    assert.are.equal("{ self = {...} }", repl:enter("t = {} t.self = t return t"))
    assert.are.equal('"\\x00\\xff"', repl:enter("'\\0\\255'"))
    assert_has(repl:enter("gpu.array('f32', { 1.5 })"), "f32", "1.5")
  end)

  it("keeps a `local` for the next line, and the last result in _", function()
    repl:enter("local kept <const> = 6")
    assert.are.equal("42", repl:enter("kept * 7"))
    assert.are.equal("43", repl:enter("_ + 1"))
  end)

  it("carries on a chain of calls whose lines start with a colon", function()
    repl:enter("local kernel = gpu.context():builder()")
    repl:enter('  :set_name("one")')
    repl:enter("  -- The source follows.")
    repl:enter("  :set_source [[", ">> ")
    repl:enter("GPU_KERNEL void one(GPU_GLOBAL float *out) { *out = 1; }", ">> ")
    repl:enter("]]")
    repl:enter("  :acquire()")
    repl:enter("  :make_kernel()")
    assert.are.equal("one", repl:enter("kernel.name"))
    assert.are.equal("ONE", repl:enter(":upper()"))
    repl:enter("calls = 0 function count() calls = calls + 1 return 'ab' end")
    assert_has(repl:enter(":upper()"), "no value")
    repl:enter("count()")
    assert.are.equal("abab", repl:enter(":rep(2)"))
    assert.are.equal("1", repl:enter("calls"))
  end)

  it("asks for more lines until the entry is whole", function()
    repl:enter("function twice(x)", ">> ")
    repl:enter("\treturn 2 * x", ">> ")
    repl:enter("end")
    repl:enter("twice(4) +", ">> ")
    assert.are.equal("9", repl:enter("1"))
  end)

  it("shows errors and goes on", function()
    assert_has(repl:enter("1 +* 2"), "unexpected symbol")
    assert.are.equal("input:1: no", repl:enter("error('no')"))
    repl:enter("function inner() error('deep') end function outer() inner() end")
    assert.matches("traceback:.*'inner'.*'outer'[^/]*$", repl:enter("outer()"))
    assert_has(repl:enter("gpu.context { devise = 1 }"), "usage error", "devise")
    assert_has(repl:enter("gpu.policy().check('hip')"), "call its methods with ':'")
    assert.matches(":help lists them$", repl:enter(":lod"))
    assert_has(repl:enter(":load"), ":load FILE")
  end)

  it("says what was meant by a command without its colon, but leaves Lua alone", function()
    assert_has(repl:enter("load k.cl"), "as in :load k.cl")
    assert_has(repl:enter("explain -Ofast"), "as in :explain -Ofast")
    assert_has(repl:enter("exit"), "as in :quit")
    assert_has(repl:enter("help"), "help(gpu)")
    repl:enter("diff = 3")
    assert.are.equal("2", repl:enter("diff -1"))
    assert.are.equal("5", repl:enter("load 'return 5'()"))
  end)

  it("completes globals, fields, methods, commands and options", function()
    repl:enter("my_context = gpu.context()")
    assert.are.equal("opencl", repl:enter("my_con\t.dev\ts[1].back\t"))
    assert.are.equal("3", repl:enter("#my_context:buf\t('f32', 3)"))
    assert.are.equal("-cl-mad-enable", repl:enter("'-cl-mad-e\t'"))
    assert_has(repl:enter(":expl\t -cl-no-sig\t"), "signed_zeros")
  end)

  it("lists the choices when there are several", function()
    repl:type("gpu.f\t")
    assert_has(repl:expect("from_bits"), "f16", "f32")
    repl:expect("\n> gpu.f")
    assert.are.equal("true", repl:enter("32 ~= nil"))
  end)

  it("explains an option with an example, and gives help", function()
    assert_has(repl:enter('explain "-ffast-math"'), "refused", "reassociation", "(a+b)-a")
    assert_has(repl:enter('explain "-fmystery"'), "known_options", "trust")
    assert_has(repl:enter(":explain --fmad true"), "--fmad true is refused")
    assert_has(repl:enter("help(gpu.context)"), "gpu.context(")
    assert_has(repl:enter(":help"), ":target ID")
  end)

  it("drops the entry at Ctrl-C", function()
    repl:enter("if true then", ">> ")
    repl:type("half a line")
    repl:expect("half a line")
    repl:type("\3")
    repl:expect("\n> ")
    assert.are.equal("1", repl:enter("1"))
  end)

  it("stops a loop at Ctrl-C, each time, and keeps the state", function()
    for _ = 1, 2 do
      repl:type("count = 0 print('go' .. 'ing') while true do count = count + 1 end\r")
      repl:expect("going")
      repl:type("\3")
      assert_has(repl:expect("\n> "), "interrupted")
      assert.are.equal("true", repl:enter("count > 0"))
    end
  end)

  it("cancels a build at Ctrl-C, and can build again", function()
    -- The preprocessor would take years over 2^60 empty macros.
    local lines = { "#define M0" }
    for level = 1, 60 do
      lines[level + 1] = ("#define M%d M%d M%d"):format(level, level - 1, level - 1)
    end
    local file = support.directory { ["slow.cl"] = table.concat(lines, "\n") .. "\nM60\n" }
    repl:enter(("slow = gpu.context():program { file = %q }"):format(file .. "/slow.cl"))
    repl:type("print('go' .. 'ing') slow:build()\r")
    repl:expect("going")
    require("gpulua.core").sleep(0.5)
    repl:type("\3")
    assert_has(repl:expect("\n> "), "interrupted")
    local again = "slow.context:program('__kernel void k(void) {}'):build():symbols()[1].name"
    assert.are.equal("k", repl:enter(again))
  end)
end)

describe("the REPL's history and ending", function()
  it("recalls a line from an earlier run, and ends with 0", function()
    local options = { env = { XDG_STATE_HOME = support.directory() } }
    local first <close> = start(options)
    first:enter("6 * 7")
    first:type("\4")
    assert.are.equal(0, first:close())
    local second <close> = start(options)
    assert.are.equal("42", second:enter("\16"))
    second:type(":quit\r")
    assert.are.equal(0, second:close())
  end)

  it("keeps the old history, and says so, when it cannot save the new", function()
    local state = support.directory()
    local run <close> = start { env = { XDG_STATE_HOME = state } }
    run:enter("os.execute('prlimit --fsize=120: --pid ' .. require('gpulua.core').pid())")
    local history = state .. "/gpulua/history"
    local before = support.read(history)
    assert.matches("prlimit", before)
    assert.are.equal("rw-------", require("lfs").attributes(history, "permissions"))
    assert.matches("cannot save the history .*File too large", run:enter(("1 + "):rep(9) .. "1"))
    assert.are.equal(before, support.read(history))
  end)

  it("follows a script with -i, also without a terminal", function()
    local result = support.gpulua({ "-e", "x = 2", "-i" }, { stdin = "x +\n3\nerror 'no'\nx\n" })
    assert.are.same({ 0, "5\n2\n" }, { result.status, result.stdout })
  end)
end)

describe("exploring a kernel in the REPL", function()
  it("shows the verdict, the options and the cache, and picks up an edit", function()
    local source = support.unique() .. "__kernel void %s(__global float *x) { *x += 0.0f; }"
    local directory = support.directory { ["my k.cl"] = source:format("old") }
    local repl <close> = start { cwd = directory, env = { GPULUA_DEVICE = support.opencl } }
    assert_has(repl:enter(":load my\t"), "accepted", "my k.cl", "cache    miss")
    local added = repl:enter(":add -cl-no-signed-zeros")
    assert_has(added, "refused: -cl-no-signed-zeros breaks signed_zeros", "waived: signed_zeros")
    assert.matches("options [^\n]*%-cl%-no%-signed%-zeros", added)
    assert_has(repl:enter(":drop -cl-no\t"), "accepted", "cache    memory")
    assert_has(repl:enter(":drop -O2"), "not among")
    assert_has(repl:enter(":target metal"), "usage error")
    assert_has(repl:enter(":load my j.cl"), "cannot read my j.cl", "my k.cl is still loaded")
    assert_has(repl:enter(":load ."), "Is a directory")
    assert_has(repl:enter(":waive Contraction, SIGNED_ZEROS"), "contraction", "signed_zeros")
    assert_has(repl:enter(":enforce signed_zeros, CONTRACTION"), "my k.cl, conformant")
    support.write(directory .. "/my k.cl", source:format("new"))
    assert.matches("^my k.cl has changed.*\nnew$", repl:enter("build:symbols()[1].name"))
  end)

  it("shows no waiver that the project's policy forbids", function()
    local directory = support.directory { ["k.cl"] = "", ["policy.lua"] = "return {}" }
    local repl <close> = start({ cwd = directory }, { "--policy", "policy.lua" })
    assert_has(repl:enter(":waive contraction"), "fp_policy error")
  end)

  for tag, case in pairs {
    hip = { target = "hip:gfx90a", option = "-ffast-math", fused = "\n%+[^\n]*v_fmac?_f32" },
    cuda = { target = "cuda:sm_90", option = "--fmad true", fused = "\n%+[^\n]*fma%.rn%.f32" },
  } do
    it("diffs the machine code against strict #" .. tag, function()
      local source = 'extern "C" __global__ void k(float *x) { x[0] = x[0] * x[1] + x[2]; }'
      local repl <close> = start { cwd = support.directory { k = source } }
      repl:enter(":target " .. case.target)
      assert_has(repl:enter(":load k"), "k, conformant")
      assert.matches(case.fused, repl:enter(":add " .. case.option))
      repl:enter(":drop")
      assert.matches(case.fused, repl:enter(":waive contraction"))
      assert_has(repl:enter(":enforce"), "conformant")
      assert.matches("mul", repl:enter(":code"))
      assert_has(repl:enter(":reproducible"), "conformant, reproducible")
    end)

    it("shows what a define changes #" .. tag, function()
      local source = "#ifndef N\n#define N 3\n#endif\n"
        .. 'extern "C" __global__ void k(int *x) { x[0] = N + M; }'
      local repl <close> = start { cwd = support.directory { k = source } }
      repl:enter(":target " .. case.target:upper())
      repl:enter(":add -DM=10")
      assert_has(repl:enter(":load k"), "the same as strict, which does not build without -DM=10")
      local changed = repl:enter(":add -DN=4")
      assert.matches("against strict without %-DN=4.*\n%-[^\n]*13.*\n%+[^\n]*14", changed)
    end)
  end
end)

describe("terminal output", function()
  local code = [[
    local terminal = require "gpulua.terminal"
    local bar <close> = terminal.progress("work", 4)
    bar:update(1, "a\27[2Jb")
    local rows = { { { "x\ny", style = "red" }, 10 }, { nil, 5 } }
    io.write(terminal.table({ "é", { "n", align = "right" } }, rows))]]

  it("has neither colour nor a bar in a pipe", function()
    assert.are.same({ "é     n\nx y  10\n      5", "" }, { support.script(code) })
  end)

  it("has both on a terminal, but obeys no escape in the user's text", function()
    local run <close> = terminal { "-e", code }
    run:expect("work [######..................] 1/4 a\\x1b[2Jb")
    run:expect("10")
    assert.matches("\27[31mx y\27[0m", support.read(run.output), 1, true)
  end)
end)
