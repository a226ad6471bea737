local caches = require "spec.support.cache"
local support = require "spec.support"

describe("the cache #rtc", function()
  it("answers from memory, and in another process from disk", function()
    local cache = caches.new()
    assert.are.equal("miss 1001\nmemory 1001", cache:run("show(1001) show(1001)"))
    assert.are.equal(
      "disk 1001\nmemory 1001\nmiss 1002",
      cache:run("show(1001) show(1001) show(1002)")
    )
  end)

  it("keeps an entry for each state of a header, and checks it on every level", function()
    local directory = support.directory()
    local script = [[
      for _, v in ipairs { 1001, 1002, 1001 } do
        io.open(%q .. "/v.h", "w"):write("#define V ", v, "\n"):close()
        show(0, "k", %q)
      end
    ]]
    local cache = caches.new()
    script = script:format(directory, directory)
    assert.are.equal("miss 1001\nmiss 1002\nmemory 1001", cache:run(script))
    assert.are.equal("disk 1001\ndisk 1002\nmemory 1001", cache:run(script))
  end)

  it("builds without the disk in a forked child, and leaves it sound #slow", function()
    local cache = caches.new { LUA_CPATH_5_4 = support.build_dir .. "/fixtures/?.so" }
    local output, warnings = cache:try([[
      local process = require "fork"
      show(1001) show(1001)
      local child = process.fork()
      if child == 0 then show(1001) show(1002) os.exit(0) end
      assert(process.wait(child) == 0)
      show(1003)
    ]])
    assert.are.equal("miss 1001\nmemory 1001\nmemory 1001\nmiss 1002\nmiss 1003", output)
    caches.one_warning(warnings, "a fork")
    assert.are.same({ 2, 2 }, { cache:json("verify").entries, cache:json("stats").hits })
  end)

  it("hits and stores in the child of a process that has only read it #slow", function()
    local cache = caches.new { LUA_CPATH_5_4 = support.build_dir .. "/fixtures/?.so" }
    cache:run("show(1001) show(1002)")
    local output = cache:run([[
      local process = require "fork"
      show(1001)
      local child = process.fork()
      if child == 0 then show(1002) show(1003) os.exit(0) end
      assert(process.wait(child) == 0)
      show(1003)
    ]])
    assert.are.equal("disk 1001\ndisk 1002\nmiss 1003\ndisk 1003", output)
  end)

  it("stores nothing for a build that fails", function()
    local cache = caches.new()
    assert.are.equal("compile", cache:run([[print(select(2, pcall(show, "1 +")).kind)]]))
    assert.are.same({}, (cache:json("list")))
  end)

  it("is private to its owner, whatever the umask", function()
    local cache = caches.new():with({}, { "sh", "-c", 'umask 0; exec "$@"', "sh" })
    cache:run("show(1001)")
    assert.are.equal("", support.execute({ "find", cache.directory, "-perm", "/077" }).stdout)
  end)

  it("lies in XDG_CACHE_HOME, or else under HOME", function()
    local home = support.directory()
    local cache = caches.new { GPULUA_CACHE_DIR = false, HOME = home, XDG_CACHE_HOME = false }
    assert.are.equal(home .. "/.cache/gpulua", cache:json("stats").directory)
    assert.are.equal(
      home .. "/gpulua",
      cache:with({ XDG_CACHE_HOME = home }):json("stats").directory
    )
  end)

  it("comes back after its directory is removed under a running process", function()
    local cache = caches.new()
    cache:run(
      ("show(1001) os.execute(%q) show(1002)"):format("rm -r " .. support.quote(cache.directory))
    )
    assert.are.equal("disk 1002", cache:run("show(1002)"))
  end)

  it("changes no file of the database for a hit", function()
    local cache = caches.new()
    cache:run("show(1001)")
    local before = cache:snapshot()
    assert.are.equal("disk 1001", cache:run("show(1001)"))
    local after, usage = cache:snapshot(), cache:files("/usage$")[1]
    before[usage], after[usage] = nil, nil
    assert.are.same(before, after)
  end)

  it("leaves no descriptor to children, and no signal to its thread", function()
    local output = caches.new():run([[
      show(1001) show(1002) gpu.cache.list()
      local pid = require("gpulua.core").pid()
      os.execute("ls -l /proc/self/fd/ | grep -c -e leveldb -e /v1/")
      os.execute(("grep -h SigBlk /proc/%d/task/*/status | tail -n +2 | sort -u"):format(pid))
    ]])
    assert.matches("\n0\nSigBlk:%s+f+e7ffbfeff$", output)
  end)
end)

describe("the cache's modes #rtc", function()
  local warm = caches.new()

  lazy_setup(function()
    warm:run("show(1001)")
  end)

  it("off: neither reads nor leaves a file", function()
    local home = support.directory()
    local off = { GPULUA_CACHE = "off", HOME = home, XDG_CACHE_HOME = false, TMPDIR = home }
    assert.are.equal("off 1001\noff 1001", warm:with(off):run("show(1001) show(1001)"))
    off.GPULUA_CACHE_DIR = false
    assert.are.equal("off 1001", warm:with(off):run("show(1001)"))
    assert.are.equal("", support.execute({ "find", home, "-mindepth", "1" }).stdout)
  end)

  it("readonly: hits, compiles, and changes nothing", function()
    local cache, before = warm:with { GPULUA_CACHE = "readonly" }, warm:snapshot()
    assert.are.equal(
      "disk 1001\nmiss 1002\nmemory 1002",
      cache:run("show(1001) show(1002) show(1002)")
    )
    assert.matches("readonly forbids", cache:command("clear").stderr)
    assert.are.same(before, warm:snapshot())
  end)

  it("require: hits, and makes a miss an error that says why", function()
    local before = warm:snapshot()
    local output = warm:with({ GPULUA_CACHE = "require" }):run([[
      show(1001)
      local _, err = pcall(show, 1002)
      print(err.kind, err.message)
    ]])
    assert.matches(
      "^disk 1001\nunavailable\t.*GPULUA_CACHE=require.*V 1001 → #define V 1002",
      output
    )
    assert.are.same(before, warm:snapshot())
  end)

  it("refuses a malformed variable by name", function()
    for name, text in pairs { GPULUA_CACHE = "yes", GPULUA_CACHE_SIZE = "2 lots" } do
      local output = warm:with({ [name] = text }):run("print(select(2, pcall(show, 1001)))")
      assert.matches(("usage.*%s must be .*%s"):format(name, text), output)
    end
  end)
end)

describe("the cache's size", function()
  it("is read with or without a unit", function()
    local sizes = { ["4096"] = 4096, ["1.5k"] = 1536, ["1 MB"] = 1 << 20, ["3GiB"] = 3 << 30 }
    for text, bytes in pairs(sizes) do
      assert.are.equal(bytes, caches.new({ GPULUA_CACHE_SIZE = text }):json("stats").limit_bytes)
    end
  end)

  it("stays within the limit, on disk too, and keeps what was used last", function()
    local cache = caches.new { GPULUA_CACHE_SIZE = "1M" }
    for first = 1, 100, 10 do
      cache:fill("write", first, 10, 50000)
      cache:fill("read", 1, 1, 50000)
    end
    cache:fill("read", 91, 10, 50000)
    assert.has_error(function()
      cache:fill("read", 2, 1, 50000)
    end)
    local stats = cache:json("stats")
    assert.is_true(stats.entries >= 16 and stats.bytes <= 1 << 20)
    assert.is_true(stats.disk_bytes <= 1.05 * (1 << 20), tostring(stats.disk_bytes))
  end)

  it("gives the disk space back when it is pruned or the limit is lowered", function()
    local cache = caches.new()
    cache:fill("write", 1, 30, 500000)
    assert.are.equal(20, cache:json("prune", "5M").entries)
    assert.is_true(cache:json("stats").disk_bytes <= 5 << 20)
    cache:with({ GPULUA_CACHE_SIZE = "2M" }):fill("write", 31, 1, 500000)
    assert.is_true(cache:json("stats").disk_bytes <= 2 << 20)
    cache:fill("read", 29, 3, 500000)
  end)

  it("does not let one entry over the limit push the others out #rtc", function()
    local cache = caches.new()
    cache:fill("write", 1, 1, 100)
    local output, warnings = cache:with({ GPULUA_CACHE_SIZE = "2K" }):try("show(1001)")
    assert.are.equal("miss 1001", output)
    caches.one_warning(warnings, "k is too large", "GPULUA_CACHE_SIZE")
    cache:fill("read", 1, 1, 100)
  end)

  it("keeps few files when each process writes once", function()
    local cache = caches.new()
    for number = 1, 40 do
      cache:fill("write", number, 1, 1000)
    end
    assert.is_true(#cache:files("%.ldb$") <= 8)
    cache:fill("read", 1, 40, 1000)
  end)

  it("keeps memory bounded while it reads more than that #slow", function()
    local cache = caches.new()
    cache:fill("write", 1, 120, 400000)
    assert.is_true(select(3, cache:fill("read", 1, 120, 400000)) < 32000)
  end)
end)
