local caches = require "spec.support.cache"
local redis = require "spec.support.redis"
local support = require "spec.support"

local build_all = [[
  local programs = {}
  for index = 1, %d do programs[index] = kernel(1000 + index) end
  for index, build in ipairs((gpu.build_all(programs, { jobs = 1 }))) do
    assert(value(build) == 1000 + index)
    print(build.cache)
  end
]]

describe("the remote cache #rtc #tools", function()
  it("serves a second machine, which keeps what it got", function()
    local server <close> = redis.start()
    assert.are.equal("miss 1001", server:machine():run("show(1001)"))
    local second = server:machine()
    assert.are.equal("remote 1001\nmemory 1001", second:run("show(1001) show(1001)"))
    assert.are.equal("disk 1001", second:run("show(1001)"))
    assert.are.equal(1, second:json("stats").remote_hits)
    assert.are.equal("", server:call("KEYS", "*lease*"))
  end)

  it("is asked for all of build_all's keys in one round trip", function()
    local server <close> = redis.start()
    server:machine():run(build_all:format(5))
    local function writes_during(script)
      server:call("CONFIG", "RESETSTAT")
      local output = server:machine():run(script)
      return server:call("INFO", "stats"):match("total_writes_processed:(%d+)"), output
    end
    local for_five, output = writes_during(build_all:format(5))
    assert.are.equal(("remote"):rep(5, "\n"), output)
    assert.are.equal(writes_during(build_all:format(1)), for_five)
    assert.are_not.equal(writes_during("show(1001) show(1002)"), for_five)
  end)

  it("serves an entry only where the headers match", function()
    local server <close> = redis.start()
    local results = {}
    for index, value in ipairs { 1001, 1002, 1001 } do
      local directory = support.directory { ["v.h"] = ("#define V %d\n"):format(value) }
      results[index] = server:machine():run(("show(0, 'k', %q)"):format(directory))
    end
    assert.are.same({ "miss 1001", "miss 1002", "remote 1001" }, results)
  end)

  local function assert_ignored(machine)
    local output, warnings = machine:try("show(1001)")
    assert.are.equal("miss 1001", output)
    caches.one_warning(warnings, "ignored an entry")
  end

  it("ignores an entry that was altered, and stores a good one", function()
    local server <close> = redis.start()
    server:machine():run("show(1001)")
    local alter = [[
      local entry = redis.call("LINDEX", KEYS[1], 0)
      local flipped = string.char(bit.bxor(entry:byte(2000), 1))
      redis.call("LSET", KEYS[1], 0, entry:sub(1, 1999) .. flipped .. entry:sub(2001))
    ]]
    server:call("EVAL", alter, "1", server:call("KEYS", "*"))
    assert_ignored(server:machine())
    assert.are.equal("remote 1001", server:machine():run("show(1001)"))
  end)

  it("ignores an entry that was moved to another key", function()
    local server <close> = redis.start()
    server:machine():run("show(1001)")
    local key = server:call("KEYS", "*")
    server:call("FLUSHALL")
    server:machine():run("show(1002)")
    server:call("RENAME", server:call("KEYS", "*"), key)
    assert_ignored(server:machine())
  end)

  it("ignores an entry under another secret, and is not used without one", function()
    local server <close> = redis.start()
    server:machine():run("show(1001)")
    assert_ignored(server:machine { GPULUA_REMOTE_KEY = "another" })
    server:call("CONFIG", "RESETSTAT")
    local output, warnings = server:machine({ GPULUA_REMOTE_KEY = false }):try("show(1001)")
    assert.are.equal("miss 1001", output)
    caches.one_warning(warnings, "GPULUA_REMOTE_KEY is not set")
    assert.matches("total_connections_received:1\r", server:call("INFO", "stats"))
  end)

  it("is only read under readonly and require", function()
    local server <close> = redis.start()
    server:machine():run("show(1001)")
    local readonly = server:machine { GPULUA_CACHE = "readonly" }
    assert.are.equal("remote 1001\nmiss 1002", readonly:run("show(1001) show(1002)"))
    assert.are.equal("remote 1001", server:machine({ GPULUA_CACHE = "require" }):run("show(1001)"))
    assert.are.same({ "1", {} }, { server:call("DBSIZE"), readonly:files() })
  end)

  -- A killed server's sockets close a moment after it: the connection is refused, reset or closed.
  for signal, cause in pairs { KILL = "onnection", STOP = "no answer in time" } do
    it(("fails no build, and warns once, after the server gets SIG%s"):format(signal), function()
      local server <close> = redis.start()
      local session <close> = server:machine():session()
      session:send("show(1001)")
      session:await_lines(1)
      server.process:signal(signal)
      caches.await("the signal", function()
        return signal == "STOP" or not server.process:is_running()
      end)
      session:send("show(1002) show(1003)")
      local output, warnings = session:finish()
      assert.are.equal("miss 1001\nmiss 1002\nmiss 1003", output)
      caches.one_warning(warnings, server.address, cause)
    end)
  end

  -- The server owes a reply about 1001, which must not pass for one about 1002.
  it("uses a server again after it has missed a reply, or refused writes #long", function()
    local server <close> = redis.start()
    server:machine():run("show(1001) show(1002)")
    local session <close> = server:machine():session()
    local pause = "require('gpulua.core').sleep(2) "
    server.process:signal("STOP")
    session:send("show(1001)")
    session:await_lines(1)
    server.process:signal("CONT")
    server:call("CONFIG", "SET", "maxmemory", "1")
    session:send(pause .. "show(1002) show(1003)")
    session:await_lines(3)
    server:call("CONFIG", "SET", "maxmemory", "0")
    session:send(pause .. "show(1004)")
    local output, warnings = session:finish()
    assert.are.equal("miss 1001\nremote 1002\nmiss 1003\nmiss 1004", output)
    assert.matches("^[^\n]*no answer in time\n[^\n]*it is full\n$", warnings)
    assert.are.equal("remote 1004", server:machine():run("show(1004)"))
  end)

  it("tries a failing server less and less often, with one warning #long", function()
    local server <close> = redis.start("--user", "ci", "on", ">secret")
    local machine = server:machine { GPULUA_REMOTE = "redis://ci:secret@" .. server.address }
    local _, warnings = machine:try [[
      local core, program = require "gpulua.core", kernel(1001)
      local started = core.clock()
      repeat program:explain() core.sleep(0.05) until core.clock() > started + 4.5
    ]]
    caches.one_warning(warnings, "lacks a permission")
    assert.matches("errorstat_NOPERM:count=2%f[%D]", server:call("INFO", "errorstats"))
  end)

  for _, limit in ipairs { "proto-max-bulk-len", "client-query-buffer-limit" } do
    it(("loses only the entry that passes the server's %s"):format(limit), function()
      local server <close> = redis.start("--" .. limit, "1mb")
      local machine = server:machine()
      local filler = { support.build_dir .. "/bench-cache-fill", "write", "1", "2", "3000000" }
      local result = support.execute(filler, machine)
      assert.are.equal(0, result.status)
      assert.matches(
        "^gpulua: warning: cannot send filler .*" .. limit:gsub("%-", "%%-"),
        result.stderr
      )
      -- Both leases were taken and given back, so the first refusal cost no pause.
      local calls = server:call("INFO", "commandstats")
      assert.matches("cmdstat_set:calls=2,", calls)
      assert.matches("cmdstat_del:calls=2,", calls)
    end)
  end

  it("connects again, silently, after the server has dropped an idle client", function()
    local server <close> = redis.start()
    server:machine():run("show(1001) show(1002)")
    local session <close> = server:machine():session()
    session:send("show(1001)")
    session:await_lines(1)
    assert.are.equal("1", server:call("CLIENT", "KILL", "TYPE", "normal"))
    session:send("show(1002)")
    assert.are.same({ "remote 1001\nremote 1002", "", 0 }, { session:finish() })
  end)

  it("still reads a server that is full", function()
    local server <close> = redis.start()
    server:machine():run("show(1001)")
    server:call("CONFIG", "SET", "maxmemory", "1")
    local output, warnings = server:machine():try("show(1002) show(1003) show(1001)")
    assert.are.equal("miss 1002\nmiss 1003\nremote 1001", output)
    caches.one_warning(warnings, "it is full")
  end)

  it("logs in with a password or as a user, and never shows a secret", function()
    local user = { "ci", "on", ">p@ss/s3cret", "~gpulua:*", "+select", "+lrange" }
    local server <close> = redis.start("--requirepass", "s3cret", "--user", table.unpack(user))
    local function at(url, mode)
      url = url:gsub("HOST", server.address)
      return server:machine { GPULUA_REMOTE = url, GPULUA_CACHE = mode }
    end
    assert.are.equal("miss 1001", at("redis://:s3cret@HOST/2", "on"):run("show(1001)"))
    assert.are.equal(
      "remote 1001",
      at("valkey://ci:p%40ss%2Fs3cret@HOST/2", "readonly"):run("show(1001)")
    )
    for url, expected in pairs {
      ["redis://:s3cret@HOST"] = "miss 1001",
      ["redis://HOST"] = "needs a password",
      ["redis://ci:wrong-s3cret@HOST"] = "refused the user or password",
      ["redis://ci:p@ss/s3cret@HOST/3"] = "lacks a permission",
      ["redis://:s3cret@HOST/two"] = "must have the form",
      ["s3cret@HOST"] = "must have the form",
      ["rediss://:s3cret@HOST"] = "TLS",
    } do
      local machine = at(url, "on")
      local stats = machine:command("stats", "--json")
      local shown = table.concat { machine:try("print(select(2, pcall(show, 1001)))") }
      assert.matches(expected, shown)
      assert.not_matches("s3cret", shown .. stats.stdout .. stats.stderr)
    end
  end)

  it("needs only the rights that the manual lists", function()
    local server <close> = redis.start()
    local rights = support.read(support.root .. "/docs/cache.md"):match("ACL SETUSER builder[^\n]*")
    assert.are.equal("OK", server:call(table.unpack(require("pl.stringx").split(rights))))
    local url = ("redis://builder:PASSWORD@%s/1"):format(server.address)
    assert.are.equal("miss 1001", server:machine({ GPULUA_REMOTE = url }):run("show(1001)"))
    assert.are.equal("remote 1001", server:machine({ GPULUA_REMOTE = url }):run("show(1001)"))
  end)

  it("waits for another machine's compile until its lease runs out #long", function()
    local server <close> = redis.start()
    local holder <close> = server:machine():start_endless_build()
    local quick = support.directory { ["v.h"] = "#define V 1001\n" }
    local waiter <close> = server:machine():start(("show(0, 'k', %q)"):format(quick))
    caches.await("a renewal, and a third refusal", function()
      local calls = server:call("INFO", "commandstats")
      return calls:find("cmdstat_pexpire") and tonumber(calls:match("cmdstat_set:calls=(%d+)")) > 3
    end)
    assert.are.equal("", waiter:output())
    holder:kill()
    assert.are.equal("miss 1001", waiter:await_lines(1))
  end)

  it("compiles 20 kernels 20 times in all for 16 machines #slow", function()
    local server <close> = redis.start()
    local processes, tally = {}, {}
    for index = 1, 16 do
      processes[index] = server:machine():start(build_all:format(20))
    end
    for _, process in ipairs(processes) do
      local output, warnings = process:finish()
      assert.are.equal("", warnings)
      for level in output:gmatch("%a+") do
        tally[level] = (tally[level] or 0) + 1
      end
    end
    assert.are.same({ miss = 20, remote = 300 }, tally)
  end)
end)
