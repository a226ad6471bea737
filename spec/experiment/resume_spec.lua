local Store = require "gpulua.experiment.distribute.store"
local codec = require "gpulua.experiment.codec"
local dir = require "pl.dir"
local gpu = require "gpulua"
local lab = require "spec.support.experiment"
local lfs = require "lfs"
local support = require "spec.support"

describe("a killed sweep", function()
  it("runs only the rest, until its kernel or a header is edited", function()
    local project, command = lab.project(), { support.executable, lab.sweep }
    project.edit("kernel.cl", support.unique())
    local function run(die_after)
      return project.run(command, { DIE_AFTER = die_after, GPULUA_RESULTS_DIR = false })
    end
    local killed = run("10")
    assert.are.same({ 137, 10 }, { killed.status, #killed.runs })

    local resumed = run()
    assert.are.same({ 0, 10 }, { resumed.status, #resumed.runs }, resumed.stderr)
    assert.are.equal("6 0 0 0 0 0 0 0 0 0", resumed.runs[1])
    local finished = run()
    assert.are.equal(0, #finished.runs)
    assert.are.equal(resumed.stdout, finished.stdout)

    project.edit("kernel.cl", "// edited\n")
    assert.are.equal(20, #run().runs)
    project.edit("value.h", "#undef VALUE\n#define VALUE 4\n")
    local runs = run().runs
    assert.are.same({ 20, "4 0 0 0 0 0 0 0 0 0" }, { #runs, runs[1] })
  end)
end)

describe("saved results", function()
  it("serve only the same inputs, launch, reference and method", function()
    local store = support.directory()
    local function is_resumed(settings)
      settings.store = store
      return lab.run(settings).rows[1].resumed
    end
    local function scaled(factor)
      return function()
        return factor
      end
    end
    assert.is_false(is_resumed {})
    assert.is_true(is_resumed {})
    assert.is_true(is_resumed { tolerance = { ulp = 3 } })
    assert.is_false(is_resumed { resume = false })
    local args = lab.arguments()
    args[2][4] = 1
    for _, change in ipairs {
      { args = args },
      { launch = { global = 2, group = 1 } },
      { reference = { 0, 4, 9, 16 } },
      { reference = { 0, 4, 9, 17 } },
      { compare = scaled(1) },
      { compare = scaled(2) },
      { repeats = 4 },
      { nan = "bits" },
    } do
      assert.is_false(is_resumed(change))
      assert.is_true(is_resumed(change))
    end
  end)

  it("know `compare` by the globals and modules that it names", function()
    local globals, module = { scale = 1, unused = 1 }, { offset = 1 }
    package.loaded["a team's globals"], package.loaded["a team's module"] = globals, module
    finally(function()
      package.loaded["a team's globals"], package.loaded["a team's module"] = nil, nil
    end)
    globals._G = globals
    local code = [[
      local module = ...
      function helper(x) return x * scale + module.offset end
      return function(actual) return _G.helper(actual[1]) end]]
    local compare = load(code, "compare", "t", globals)(module)
    for _, change in ipairs { { globals, "scale" }, { module, "offset" }, { globals, "unused" } } do
      local before = codec.fingerprint(compare)
      change[1][change[2]] = 2
      assert.are.equal(change[2] == "unused", before == codec.fingerprint(compare))
    end
  end)

  it("do not blame a variant for a kill from outside", function()
    local code = [[
      local core, lab = require "gpulua.core", require "spec.support.experiment"
      local settings = { variants = { { launch = { global = 2, group = 1 } } }, reference = { 0, 4, 0, 0 } }
      settings.store = os.getenv("STORE")
      local spawn = core.spawn
      function core.spawn() return spawn { "/bin/sh", "-c", "kill -TERM $$" } end
      print(lab.run(settings).rows[2].status)
      core.spawn = spawn
      print(lab.run(settings).rows[2].status)]]
    local options = { cwd = support.root, env = { STORE = support.directory() } }
    assert.are.equal("crash\nok", (support.script(code, options)))
  end)

  it("lose only the last record when cut at any byte, and none after damage is trusted", function()
    local directory, ends = support.directory(), {}
    local store = Store.open(directory)
    for index = 1, 3 do
      store:save("key " .. index, { index })
      ends[index] = lfs.attributes(dir.getfiles(directory)[1], "size")
    end
    local bytes, copy = support.read(dir.getfiles(directory)[1]), support.directory()
    for size = 0, #bytes do
      local flipped = size < #bytes and string.char(bytes:byte(size + 1) ~ 1) .. bytes:sub(size + 2)
      for _, tail in ipairs { "", flipped or nil } do
        support.write(copy .. "/copy.results", bytes:sub(1, size) .. tail)
        local reopened = Store.open(copy)
        for index = 1, 3 do
          assert.are.same(
            size >= ends[index] and { { index } } or {},
            reopened:find("key " .. index)
          )
        end
      end
    end
  end)

  it("of version 1 can be read", function()
    local value = Store.open(support.root .. "/spec/fixtures/results-1"):find("sample")[1]
    assert.are.same(
      { seconds = 0.1, mismatches = 620, max_ulp = math.huge, status = "ok" },
      value.fields
    )
    assert.are.same({ "f32", 1.5 }, { value.scalar.type, value.scalar.value })
  end)

  it(
    "cost one warning when they cannot be written, and are not written with the cache off",
    function()
      local code = [[
      local lab = require "spec.support.experiment"
      print(lab.run { store = os.getenv("STORE"), variants = { { group = 2 } } }.rows[2].status)]]
      local file = support.directory { file = "" } .. "/file"
      local output, warnings = support.script(code, { cwd = support.root, env = { STORE = file } })
      assert.are.equal("ok", output)
      assert.are.equal(1, select(2, warnings:gsub("cannot save the experiment's results", "")))

      local project, cache = lab.project(), support.directory()
      local env = { GPULUA_CACHE = "off", GPULUA_CACHE_DIR = cache, GPULUA_RESULTS_DIR = false }
      env.DIE_AFTER = "2"
      assert.are.equal(2, #project.run({ support.executable, lab.sweep }, env).runs)
      local shard = project.run({ support.executable, "--shard", "1/2", lab.sweep }, env)
      assert.matches("GPULUA_RESULTS_DIR", shard.stderr)
      assert.are.same({}, dir.getallfiles(cache))
    end
  )

  it("in the cache directory outlast the years, and `cache clear` #cuda", function()
    local cache = support.directory { ["experiments/0a/old.results"] = "" }
    local old = cache .. "/experiments/0a/old.results"
    assert(lfs.touch(old, 0))
    local env = { GPULUA_CACHE_DIR = cache, GPULUA_RESULTS_DIR = false }
    local code = 'require("spec.support.experiment").run({ store = true }, "cuda:sm_90")'
    support.script(code, { cwd = support.root, env = env })
    local cleared = support.gpulua({ "cache", "clear" }, { env = env })
    assert.matches("delete " .. cache .. "/experiments\n", cleared.stdout, 1, true)
    assert.is_table(lfs.attributes(old))
  end)

  it("keep every value exactly", function()
    local values =
      { 1, 1.0, -0.0, 0 / 0, math.mininteger, 2 ^ -1074, "\0\255", false, { [0.5] = {} } }
    values.array = gpu.from_bits("f16", { 0x7e01 })
    local bytes = codec.encode(values)
    assert.are.equal(bytes, codec.encode(codec.decode(bytes)))
    assert.are.equal("float", math.type(codec.decode(bytes)[2]))
    assert.are.equal(0x7e01, codec.decode(bytes).array:bits(1))
  end)
end)
