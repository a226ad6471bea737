local caches = require "spec.support.cache"
local lfs = require "lfs"
local support = require "spec.support"
local tablex = require "pl.tablex"

local is_root, obedient = support.is_root, support.obedient

local function shell(...)
  assert(os.execute(support.quote { ... }))
end

describe("a faulty cache #rtc", function()
  local warm = caches.new()

  -- Each entry has a table of its own.
  lazy_setup(function()
    warm:run("show(1001) show(1002)")
  end)

  local function injured(injure)
    local cache = warm:copy()
    local table_file = cache:files("%.ldb$")[1]
    support.write(table_file, injure(support.read(table_file)))
    return cache
  end

  local injuries = {
    ["is cut short"] = function(bytes)
      return bytes:sub(1, #bytes // 2)
    end,
    ["has a flipped bit"] = function(bytes)
      return caches.flip(bytes, assert(bytes:find("\127ELF", 1, true)) + 500)
    end,
    ["has a flipped bit in a key, which only its block's CRC covers"] = function(bytes)
      return caches.flip(bytes, assert(bytes:find("E\0\0\0", 1, true)) + 2)
    end,
    ["claims a block of a petabyte"] = function(bytes)
      return bytes:sub(1, -49) .. "\0\0\0" .. ("\255"):rep(7) .. "\1" .. bytes:sub(-37)
    end,
  }
  for what, injure in pairs(injuries) do
    it(("compiles again, once, and keeps the rest when a table %s"):format(what), function()
      local cache = injured(injure)
      local output, warnings = cache:try("show(1001)")
      assert.are.equal("miss 1001", output)
      caches.one_warning(warnings, "is damaged")
      assert.are.equal("disk 1001\ndisk 1002", cache:run("show(1001) show(1002)"))
    end)
  end

  -- Each of these entries fills a table.
  local function large()
    local cache = caches.new()
    cache:fill("write", 1, 4, 8500000)
    return cache
  end

  local function large_tables(cache)
    local inodes = {}
    for _, file in ipairs(cache:files("%.ldb$")) do
      local status = lfs.attributes(file)
      inodes[file] = status.size > 8000000 and status.ino or nil
    end
    return inodes
  end

  it("loses one entry to a flipped bit, and leaves the other tables as they are", function()
    local cache = large()
    local others = large_tables(cache)
    local damaged = tablex.sort(others)()
    support.write(damaged, caches.flip(support.read(damaged), 4000000))
    others[damaged] = nil
    assert.are.same({ damaged = true, mended = true, entries = 3 }, (cache:json("verify")))
    assert.are.equal(3, tablex.size(others))
    assert.are.same(others, large_tables(cache))
    cache:fill("read", 2, 3, 8500000)
  end)

  for _, call in ipairs { "gpu.cache.verify()", "show(1003)" } do
    it(("gives up the repair of %s at Ctrl-C, and loses nothing by it"):format(call), function()
      local cache = warm:copy()
      assert(os.remove(cache:files("MANIFEST")[1]))
      -- A repair starts with the logs, so it waits at this one.
      local log = cache.directory .. "/v1/db/000099.log"
      shell("mkfifo", log)
      local process <close> = cache:start(call)
      shell("timeout", "60", "sh", "-c", 'exec 3>"$0"; rm "$0"; kill -INT $1', log, process:pid())
      local _, errors, status = process:finish()
      assert.are.equal(128 + 2, status)
      assert.matches("interrupted", errors)
      assert.are.same({ 0, 1 }, { #cache:files("MANIFEST"), #cache:files("REPAIRING") })
      assert.are.same({ damaged = true, mended = true, entries = 2 }, (cache:json("verify")))
      assert.are.equal("disk 1001\ndisk 1002", cache:run("show(1001) show(1002)"))
    end)
  end

  it("finishes a repair that was cut short after it had mended the tables", function()
    local checked, stored = warm:copy(), warm:copy()
    support.write(checked.directory .. "/v1/db/REPAIRING", "")
    support.write(stored.directory .. "/v1/db/REPAIRING", "")
    assert.are.same({ damaged = true, mended = true, entries = 2 }, (checked:json("verify")))
    stored:fill("write", 1, 1, 100)
    assert.are.same({ damaged = false, mended = false, entries = 3 }, (stored:json("verify")))
    assert.is_false(checked:json("verify").damaged)
  end)

  it("loses no entry with LevelDB's manifest", function()
    local cache = warm:copy()
    assert(os.remove(cache:files("MANIFEST")[1]))
    caches.one_warning(select(2, cache:try("show(1001)")), "is damaged")
    assert.are.equal("disk 1001\ndisk 1002", cache:run("show(1001) show(1002)"))
  end)

  it("is found and mended by verify, which changes nothing under readonly", function()
    local cache = injured(injuries["has a flipped bit"])
    local before = cache:snapshot()
    local verdict, status = cache:with({ GPULUA_CACHE = "readonly" }):json("verify")
    assert.are.same({ true, false, 1 }, { verdict.damaged, verdict.mended, status })
    assert.are.same(before, cache:snapshot())
    assert.are.same({ { damaged = true, mended = true, entries = 1 }, 1 }, { cache:json("verify") })
    assert.are.same(
      { { damaged = false, mended = false, entries = 1 }, 0 },
      { cache:json("verify") }
    )
  end)

  it("can be cleared however damaged it is", function()
    local cache = warm:copy()
    for _, file in ipairs(cache:files()) do
      support.write(file, "nonsense")
    end
    assert.are.equal(0, cache:command("clear").status)
    assert.are.equal("miss 1001", cache:run("show(1001)"))
  end)

  it("builds, with one warning, where it cannot make its directory", function()
    local parent = support.directory()
    shell("chmod", "a-w", parent)
    local cache = caches.new({ GPULUA_CACHE_DIR = parent .. "/cache" }):with({}, obedient)
    local output, warnings = cache:try("show(1001) show(1002) show(1001)")
    assert.are.equal("miss 1001\nmiss 1002\nmemory 1001", output)
    caches.one_warning(warnings, parent, "Permission denied")
  end)

  it("hits in a directory that it cannot write, and warns only when it would store", function()
    local cache = warm:copy():with({}, obedient)
    shell("chmod", "-R", "a-w", cache.directory)
    for _, mode in ipairs { "on", "readonly", "require" } do
      assert.are.equal("disk 1001", cache:with({ GPULUA_CACHE = mode }):run("show(1001)"))
    end
    caches.one_warning(select(2, cache:try("show(1003) show(1004)")), "Permission denied")
  end)

  it("hits and builds while writes fail, as on a full disk, and is sound afterwards", function()
    local cache = warm:copy()
    -- The limit comes after the first compile, so that the compiler's process does not get it.
    local output, warnings = cache:try([[
      show(1003)
      os.execute("prlimit --fsize=1000 --pid " .. require("gpulua.core").pid())
      show(1004) show(1005) show(1001)
    ]])
    assert.are.equal("miss 1003\nmiss 1004\nmiss 1005\ndisk 1001", output)
    caches.one_warning(warnings, "File too large")
    assert.is_true(#cache:files("%.log$") <= 1)
    assert.are.equal("disk 1003\nmiss 1004", cache:run("show(1003) show(1004)"))
    assert.is_false(cache:json("verify").damaged)
  end)

  -- A stock interpreter has no handler of gpulua's, and must not be given one.
  it(
    "gives a hit, and a result or an error for a miss, under a limit on the size of files #slow",
    function()
      local cache = warm:copy { LUA_CPATH = support.build_dir .. "/?.so;;", LUA_CPATH_5_4 = false }
      local script = [[
      local function signals() return io.open("/proc/self/status"):read("a"):match("SigBlk.-SigCgt:%s*%x+") end
      local before = signals()
      show(1001)
      assert(signals() == before)
      local ok, err = pcall(show, 1003)
      assert(ok or err.message:find("File too large") or err.message:find("File size limit"), err)
    ]]
      for _, limit in ipairs { 0, 512 } do
        local command =
          cache:words("prlimit", "--fsize=" .. limit, "lua5.4", "-e", caches.prelude .. script)
        local pipe = io.popen(support.command(command, cache) .. " 2>&1")
        local output = pipe:read("a")
        assert(pipe:close(), output)
        assert.matches("^disk 1001\n", output)
      end
      assert.is_false(cache:json("verify").damaged)
    end
  )

  local function assert_distrusted(cache, reason)
    local before = cache:snapshot()
    local output, warnings = cache:try("show(1001) show(1002)")
    assert.are.equal("miss 1001\nmiss 1002", output)
    caches.one_warning(warnings, reason)
    assert.matches(reason, cache:command("list").stderr)
    assert.are.same(before, cache:snapshot())
  end

  it("does not trust a directory that others can write", function()
    for mode, inner in pairs { [is_root and "g+w" or "a+w"] = "", ["o+w"] = "/v1" } do
      local cache = warm:copy()
      shell("chmod", mode, cache.directory .. inner)
      assert_distrusted(cache, "others can write")
    end
  end)

  -- Nobody else can give a directory away.
  if is_root then
    it("does not trust another user's directory", function()
      local cache = warm:copy()
      shell("chown", "65534", cache.directory)
      assert_distrusted(cache, "belongs to another user")
    end)
  end
end)
