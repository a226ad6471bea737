local caches = require "spec.support.cache"
local lfs = require "lfs"
local support = require "spec.support"

describe("a cache that processes share #rtc", function()
  it("serves a script while a session is open, and the session what the script built", function()
    local cache = caches.new()
    local session <close> = cache:session()
    session:send("show(1001) gpu.cache.list()")
    session:await_lines(1)
    -- Stopped, it could not let go of anything that it held.
    session:signal("STOP")
    assert.are.equal("disk 1001\nmiss 1002", cache:run("show(1001) show(1002)"))
    session:signal("CONT")
    session:send("show(1002)")
    assert.are.same({ "miss 1001\ndisk 1002", "", 0 }, { session:finish() })
  end)

  it("compiles once for sixteen processes, though the first of them is killed", function()
    local cache, quick = caches.new(), support.directory { ["v.h"] = "#define V 1001\n" }
    local build = ("show(0, 'k', %q)"):format(quick)
    local holder <close> = cache:start_endless_build()
    local others, tally = {}, {}
    for index = 1, 15 do
      others[index] = cache:start("print('ready') io.stdout:flush()" .. build)
    end
    for _, process in ipairs(others) do
      assert.are.equal("ready", process:await_lines(1))
    end
    assert.are.equal(0, cache:json("stats").misses)
    holder:kill()
    for _, process in ipairs(others) do
      local output, warnings = process:finish()
      tally[output .. warnings] = (tally[output .. warnings] or 0) + 1
    end
    assert.are.same({ ["ready\nmiss 1001"] = 1, ["ready\ndisk 1001"] = 14 }, tally)
    assert.are.equal("disk 1001", cache:run(build))
  end)

  it(
    "waits for a compile as long as its process runs, but not once that is stopped #long",
    function()
      local cache, quick = caches.new(), support.directory { ["v.h"] = "#define V 1001\n" }
      local holder <close> = cache:start_endless_build()
      local waiter <close> = cache:start(("show(0, 'k', %q)"):format(quick))
      require("gpulua.core").sleep(5)
      assert.are.equal("", waiter:output())
      holder:signal("STOP")
      assert.are.equal("miss 1001", waiter:await_lines(1))
    end
  )

  it("hits and builds, with one warning, while a writer never lets go #long", function()
    local cache = caches.new()
    cache:run("show(1001)")
    local lock <close> = assert(io.open(cache:files("/lock$")[1], "r+"))
    assert(lfs.lock(lock, "w", 0, 1))
    assert.are.equal("disk 1001", cache:run("show(1001)"))
    local output, warnings = cache:try("show(1002) show(1003) show(1002)")
    assert.are.equal("miss 1002\nmiss 1003\nmemory 1002", output)
    caches.one_warning(warnings, "another process is holding it")
    assert(lfs.unlock(lock, 0, 1))
    assert.are.equal("miss 1002", cache:run("show(1002)"))
  end)

  it("finds every entry while another process compacts the tables under it", function()
    local cache = caches.new()
    cache:fill("write", 1, 50, 1000)
    local filler = support.build_dir .. "/bench-cache-fill"
    local writer <close> = caches.start({ filler, "write", "100", "150", "20000" }, cache)
    repeat
      cache:fill("read", 1, 50, 1000)
    until not writer:is_running()
    assert.are.equal(200, cache:json("verify").entries)
  end)

  it("survives a short run of the stress test #slow", function()
    local words = { "bench/cache_stress.lua", "--device=" .. caches.compiler.target, "--seed=7" }
    table.move({ "--processes=6", "--kills=25", "--damages=30" }, 1, 3, #words + 1, words)
    local env = { GPULUA_BUILD_DIR = support.build_dir }
    local result = support.gpulua(words, { cwd = support.root, env = env })
    assert.are.equal(0, result.status, result.stderr)
    assert.matches("1 compile\n25 kills.*\n30 damaged caches", result.stdout)
  end)
end)

describe("caches within one program", function()
  local function run(cache, action)
    local result = support.execute({ support.build_dir .. "/fixture-shared-cache", action }, cache)
    assert.are.equal(0, result.status, result.stderr)
    return result.stdout
  end

  it("share a directory from their own threads, and compile each request once", function()
    local cache = caches.new()
    assert.are.equal("12 compiles, 0 wrong\n", run(cache, "threads"))
    assert.are.same({ entries = 12, damaged = false, mended = false }, (cache:json("verify")))
  end)

  it("leave no claim of a dead parent with the child of a fork", function()
    assert.matches("^warning: [^\n]*a fork[^\n]*\nfree\n$", run(caches.new(), "after-fork"))
    assert.are.equal("free\n", run(caches.new(), "disown"))
    assert.are.equal("held\n", run(caches.new(), "nothing"))
  end)
end)
