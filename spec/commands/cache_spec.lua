local caches = require "spec.support.cache"
local gpu = require "gpulua"
local support = require "spec.support"

local compiler = caches.compiler

describe("looking into the cache #rtc", function()
  local warm = caches.new()

  lazy_setup(function()
    warm:run("show(1001, 'one') show(1002, 'two') show(1001, 'one')")
    warm:run("show(1001, 'one') show(1001, 'one')")
  end)

  it("counts the hits, misses and time saved of all processes, and of this one", function()
    local stats, one = warm:json("stats"), warm:json("list")[1]
    assert.are.same({ 3, 2, 1, 0, 2, 2 }, {
      stats.hits,
      stats.memory_hits,
      stats.disk_hits,
      stats.remote_hits,
      stats.misses,
      stats.entries,
    })
    assert.is_near(3 * one.compile_seconds, stats.saved_seconds, 1e-9)
    local script =
      "kernel(1002):build() print(gpu.cache.stats().process.hits, gpu.cache.stats().hits)"
    assert.are.equal("1\t4", warm:copy():run(script))
    assert.matches(
      "hits +3 %(2 memory, 1 disk, 0 remote%)\nmisses +2\n",
      warm:command("stats").stdout
    )
  end)

  it("keeps the counts of a stock interpreter when it exits #slow", function()
    local cache = warm:copy { LUA_CPATH = support.build_dir .. "/?.so", LUA_CPATH_5_4 = false }
    local script = [[
      local ctx = require("gpulua").context(os.getenv("GPULUA_DEVICE"))
      for _ = 1, 5 do ctx:program("__global__ void k() {}"):build() end
    ]]
    assert.are.equal("", support.execute({ "lua5.4", "-e", script }, cache).stderr)
    assert.are.equal(3 + 4, cache:json("stats").hits)
  end)

  it("lists entries under their builds' keys, with the last used first", function()
    local cache = warm:copy()
    local key = cache:run("print(kernel(1002, 'two'):build().key)")
    local list = cache:json("list")
    assert.are.same(
      { key, "two", compiler.target, "one" },
      { list[1].key, list[1].name, list[1].device, list[2].name }
    )
    assert.is_near(os.time(), list[1].used, 600)
    assert.matches(
      "\n" .. key:sub(1, 12) .. " +two +" .. compiler.target .. " ",
      cache:command("list").stdout
    )
  end)

  it("prunes the least recently used, and clears all, in memory too", function()
    local cache = warm:copy()
    assert.matches("removed 0 entries", cache:command("prune").stdout)
    assert.are.equal(1, cache:json("prune", tostring(cache:json("stats").bytes - 1)).entries)
    local script = "show(1001) print(gpu.cache.clear().entries, gpu.cache.stats().hits) show(1001)"
    assert.are.equal("disk 1001\n1\t0\nmiss 1001", cache:run(script))
  end)

  it("makes no directory just to look", function()
    local cache = caches.new()
    for _, verb in ipairs { "stats", "list", "verify" } do
      assert.are.equal(0, cache:command(verb).status)
    end
    assert.is_nil(require("lfs").attributes(cache.directory))
  end)

  it("refuses wrong arguments", function()
    assert.are.equal(2, warm:command().status)
    assert.are.equal(2, warm:command("prune", "lots").status)
    for _, call in ipairs { { "prune", -1 }, { "import" }, { "export", "x", { 1 } } } do
      support.raises("usage", function()
        gpu.cache[call[1]](table.unpack(call, 2))
      end)
    end
  end)
end)

describe("gpulua cache explain #rtc", function()
  local source = '#include "a.h"\nextern "C" __global__ void k(int *out) { *out = V; }\n'
  local cache, directory

  local function explain(...)
    return cache:json("explain", "k.cu", "-I", "first", "-I", "second", ...).reasons
  end

  before_each(function()
    directory = support.directory { ["k.cu"] = source, ["second/a.h"] = "#define V 1\n" }
    support.write(directory .. "/first/other.h", "")
    cache = caches.new()
    cache.cwd = directory
    assert.are.same({ "the cache has no earlier build of k.cu" }, explain("-DN=1"))
    local words = { "build", "k.cu", "-I", "first", "-I", "second", "-DN=1" }
    assert.are.equal(0, support.gpulua(words, cache).status)
  end)

  it("finds nothing to explain for a hit, and counts none", function()
    assert.are.same({}, explain("-DN=1"))
    assert.are.equal(0, cache:json("stats").hits)
  end)

  it("names the header that changed, went or came first", function()
    support.write(directory .. "/second/a.h", "#define V 2\n")
    assert.are.same({ "second/a.h changed" }, explain("-DN=1"))
    assert(os.rename(directory .. "/second/a.h", directory .. "/first/a.h"))
    assert.are.same({ "first/a.h appeared", "second/a.h was removed" }, explain("-DN=1"))
  end)

  it("names the source, define, option or target that changed", function()
    assert.are.same({ "options -DN=1 → -DN=2" }, explain("-DN=2"))
    assert.are.equal(
      "options (none) → " .. compiler.option,
      explain("-DN=1", "--option=" .. compiler.option)[1]
    )
    assert.matches(
      compiler.target:match(":(.*)") .. " → " .. compiler.other_target:match(":(.*)"),
      explain("-DN=1", "--device=" .. compiler.other_target)[1]
    )
    support.write(directory .. "/k.cu", source .. "\n")
    local result = cache:command("explain", "k.cu", "-I", "first", "-I", "second", "-DN=1")
    assert.are.equal(
      ("k.cu would miss on %s\n  source changed\n"):format(compiler.target),
      result.stdout
    )
  end)
end)
