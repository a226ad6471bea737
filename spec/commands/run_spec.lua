local run = require "spec.support.run"
local support = require "spec.support"

local NOTHING = "gpulua: no program was seen, so nothing was checked\n"

describe("gpulua run", function()
  it("leaves the application its status, input, output and words", function()
    local words = { "sh", "-c", 'cat; echo "$@"; exit 7', "sh", "--policy", "--", "é" }
    local result = run("", words, { stdin = "in\n" })
    assert.are.same({ 7, "in\n--policy -- é\n" }, { result.status, result.stdout })
    assert.are.equal(NOTHING, result.stderr)
    local report = result.report
    assert.are.same({ 1, 7, words }, { report.version, report.status, report.command })
    assert.are.same({}, report.programs)
  end)

  it("dies of the application's signal, after the report", function()
    local result = run("", { "sh", "-c", "kill -TERM $$" })
    assert.are.same({ 143, 15 }, { result.status, result.report.signal })
  end)

  it("passes a signal on, for the application to handle", function()
    local script = "trap 'exit 9' TERM; kill -TERM $PPID & while :; do sleep 0.02; done"
    assert.are.equal(9, run("", { "sh", "-c", script }).status)
  end)

  it("leaves ignored a signal that was ignored", function()
    local script = [[trap '' INT; "$0" run -- sh -c 'kill -INT $$; echo alive']]
    assert.are.equal("alive\n", support.execute({ "sh", "-c", script, support.executable }).stdout)
  end)

  it("says what is wrong before it starts anything", function()
    for line, expected in pairs {
      [{ "run", "echo" }] = { 2, "too many arguments" },
      [{ "run", "--" }] = { 2, "needs -- and then a command" },
      [{ "run", "--waive", "contraction", "--", "echo" }] = { 2, "--waive needs a --reason" },
      [{ "run", "--report", "absent/r", "--", "echo" }] = { 2, "cannot write the report absent/r" },
      [{ "run", "--", "./absent" }] = { 127, "cannot run ./absent: No such file" },
    } do
      local result = support.gpulua(line, { cwd = support.directory() })
      assert.are.same({ expected[1], "" }, { result.status, result.stdout })
      assert.matches(expected[2], result.stderr, 1, true)
    end
  end)

  it("leaves a script called run to run, unless the words fit the command", function()
    local options = { cwd = support.directory { run = "print('script', ...)" } }
    assert.are.equal("script\n", support.gpulua({ "run" }, options).stdout)
    assert.are.equal(
      "script\ta\t--\tb\n",
      support.gpulua({ "run", "a", "--", "b" }, options).stdout
    )
    assert.are.equal("b\n", run("--override", { "echo", "b" }, options).stdout)
  end)

  it("gives applications' own caches a folder for each policy", function()
    local function folders(flags)
      local script = 'ls -d "$CUPY_CACHE_DIR" "$PYTORCH_KERNEL_CACHE_PATH"'
      local result = run(flags, { "sh", "-c", script }, { env = { CUPY_CACHE_DIR = "/" } })
      assert.are.equal(0, result.status, result.stderr)
      return result.stdout
    end
    local seen = {}
    for _, flags in ipairs {
      "",
      "--override",
      "--reproducible",
      "--waive contraction --reason r",
      "--waive denormals --reason r",
    } do
      local found = folders(flags)
      assert.is_nil(seen[found], flags)
      seen[found] = true
    end
    local strict = folders("")
    assert.is_true(seen[strict])
    assert.are.equal(0, support.gpulua({ "cache", "clear" }).status)
    assert.is_false(require("pl.path").exists(strict:match("[^\n]+")))
  end)
end)
