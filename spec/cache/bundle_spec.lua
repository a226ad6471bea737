local caches = require "spec.support.cache"
local support = require "spec.support"

describe("a bundle #rtc", function()
  local origin, bundle = caches.new(), support.directory() .. "/my bundlé"

  lazy_setup(function()
    origin:run("show(1001, 'one') show(1002, 'two')")
    assert.are.same(
      { entries = 2, bytes = origin:json("export", bundle).bytes },
      (origin:json("export", bundle))
    )
  end)

  it("moves entries to a cache that may not compile", function()
    local cache = caches.new { GPULUA_CACHE = "require" }
    for _ = 1, 2 do
      assert.matches("^imported 2 entries", cache:command("import", bundle).stdout)
    end
    assert.are.equal("disk 1001\ndisk 1002", cache:run("show(1001) show(1002)"))
    assert.are.equal(origin:json("stats").bytes, cache:json("stats").bytes)
  end)

  it("is read in place, with no cache directory", function()
    local cache = caches.new { GPULUA_CACHE = "require", GPULUA_BUNDLES = "/no/such:" .. bundle }
    local output, warnings = cache:try("show(1002) show(1001) print((pcall(show, 1003)))")
    assert.are.equal("disk 1002\ndisk 1001\nfalse", output)
    caches.one_warning(warnings, "/no/such")
    assert.are.same({}, cache:files())
  end)

  it("answers only while the headers are those that it was made with", function()
    local file = support.directory() .. "/b"
    local build = "show(0, 'k', %q)"
    local function project(value)
      return build:format(support.directory { ["v.h"] = ("#define V %d\n"):format(value) })
    end
    caches.new():run(project(1001) .. project(1002) .. ("gpu.cache.export(%q)"):format(file))
    local cache = caches.new { GPULUA_BUNDLES = file }
    assert.are.equal(
      "disk 1001\ndisk 1002\nmiss 1003",
      cache:run(project(1001) .. project(1002) .. project(1003))
    )
  end)

  it("holds the entries that are chosen by name, key, device or build", function()
    local file, key = support.directory() .. "/b", origin:json("list")[1].key
    for item, count in pairs { one = 1, [key:sub(1, 8)] = 1, [caches.compiler.target] = 2 } do
      assert.are.equal(count, origin:json("export", file, item).entries)
    end
    origin:run(("gpu.cache.export(%q, { kernel(1002):build() })"):format(file))
    assert.matches('"three"', origin:command("export", file, "one", "three").stderr)
    local cache = caches.new()
    cache:json("import", file)
    assert.are.same(
      { "two" },
      require("pl.tablex").imap(function(entry)
        return entry.name
      end, (cache:json("list")))
    )
  end)

  it("changes nothing if any part of it is damaged", function()
    local bytes, directory, count = support.read(bundle), support.directory(), 0
    local function add(damaged)
      count = count + 1
      support.write(directory .. "/" .. count, damaged)
    end
    for at = 1, #bytes do
      if at <= 48 or at > #bytes - 112 or at % 199 == 0 then
        add(caches.flip(bytes, at, at % 8))
        add(bytes:sub(1, at - 1))
      end
    end
    add(bytes .. "\n")
    local cache = caches.new()
    cache:fill("write", 1, 1, 100)
    local before = cache:snapshot()
    cache:run(([[
      for number = 1, %d do
        local ok, err = pcall(gpu.cache.import, %q .. "/" .. number)
        assert(not ok and err.kind == "usage" and err.message:find("cannot use the bundle"), number)
      end
    ]]):format(count, directory))
    assert.are.equal(1, cache:command("import", directory .. "/1").status)
    assert.are.same(before, cache:snapshot())
  end)

  it("costs a warning and a compile when it is damaged, in place", function()
    local bytes = support.read(bundle)
    local flipped = caches.flip(bytes, assert(bytes:find("\127ELF", 1, true)) + 500)
    local cache = caches.new { GPULUA_BUNDLES = support.directory { b = flipped } .. "/b" }
    local output, warnings = cache:try("show(1001) show(1002)")
    assert.matches("1001\n.*1002", output)
    assert.are.equal(1, cache:json("stats").misses)
    caches.one_warning(warnings, "it is damaged")
  end)

  -- A copy of a bundle, after a shell command in its directory.
  local function exposed(bytes, command)
    local directory = support.directory { b = bytes }
    assert.are.equal(0, support.execute({ "sh", "-ec", command }, { cwd = directory }).status)
    return directory .. "/b"
  end

  -- Why the bundle is refused, which importing it and reading it in place must agree on; or nil.
  local function refusal(file, key)
    local cache = caches.new { GPULUA_CACHE = "require", GPULUA_REMOTE_KEY = key or false }
    local output, warnings = cache:with({ GPULUA_BUNDLES = file }):try("print((pcall(show, 1001)))")
    local imported = cache:command("import", file)
    local is_used = output == "disk 1001\ntrue"
    assert.are.same({ is_used, is_used }, { warnings == "", imported.status == 0 })
    assert.are.equal(warnings:gsub("warning: ", ""), imported.stderr)
    assert.are.equal(is_used and 2 or 0, cache:json("stats").entries)
    return not is_used and warnings or nil
  end

  it("is refused, unless it is signed, if another user could change it", function()
    local signed = support.directory() .. "/signed"
    origin:with({ GPULUA_REMOTE_KEY = "ours" }):json("export", signed)
    local exposures = {
      ["chmod o+w b"] = "others can write to it",
      ["chmod o+w ."] = "replace files in its directory",
      ["mkdir -m 777 open; mv b open; ln -s open/b b"] = "replace files in its directory",
    }
    if support.is_root then
      exposures["chmod g+w b"] = "others can write to it"
      exposures["chmod g+w ."] = "replace files in its directory"
      exposures["chown 65534 b"] = "belongs to another user"
      exposures["chmod +t .; chown 65534 ."] = "replace files in its directory"
    end
    for command, reason in pairs(exposures) do
      assert.matches(reason, refusal(exposed(support.read(bundle), command), "ours"))
      assert.is_nil(refusal(exposed(support.read(signed), command), "ours"))
    end
    local open = exposed(support.read(signed), "chmod o+w b")
    assert.matches("set the GPULUA_REMOTE_KEY", refusal(open))
    assert.matches("signed with another", refusal(open, "theirs"))
    assert.is_nil(refusal(signed))
    assert.is_nil(refusal(exposed(support.read(bundle), "chmod 1777 .")))
  end)

  if support.is_root then
    it("may be writable by a group that is its owner's alone, as under a umask of 002", function()
      local as_daemon = { "setpriv", "--reuid=daemon", "--inh-caps=+dac_override" }
      as_daemon[4] = "--ambient-caps=+dac_override" -- To reach the build and the specs' files.
      for group, is_trusted in pairs { daemon = true, users = false } do
        local file =
          exposed(support.read(bundle), "chmod g+w . b; chown daemon:" .. group .. " . b")
        local result = caches.new():with({}, as_daemon):command("import", file)
        assert.matches(
          is_trusted and "^imported 2" or "others can write",
          result.stdout .. result.stderr
        )
      end
    end)
  end

  it("checks a signature at each read, since the file may change while it is open", function()
    local file, forged = support.directory() .. "/b", support.directory() .. "/b"
    origin:with({ GPULUA_REMOTE_KEY = "ours" }):json("export", file, "one", "two")
    local forger = caches.new()
    forger:run(("show(1001, 'one') show(1002, 'two') gpu.cache.export(%q)"):format(forged))
    assert(os.execute("chmod o+w " .. support.quote(file)))
    local output, warnings = caches.new({ GPULUA_BUNDLES = file, GPULUA_REMOTE_KEY = "ours" }):try(
      ("show(1001) os.execute(%q) show(1002)"):format(support.quote { "cp", forged, file })
    )
    assert.are.equal("disk 1001\nmiss 1002", output)
    caches.one_warning(warnings, "it was altered")
  end)

  it("can be used by its maker, whatever the umask", function()
    local file = support.directory() .. "/b"
    origin:with({}, { "sh", "-c", 'umask 0; exec "$0" "$@"' }):json("export", file)
    assert.is_nil(refusal(file))
  end)

  it("says what is wrong with a file, a destination or a limit", function()
    local directory = support.directory { text = ("not a bundle\n"):rep(9) }
    local newer = support.write(directory .. "/newer", caches.flip(support.read(bundle), 5, 1))
    assert.matches("not a gpulua bundle", origin:command("import", directory .. "/text").stderr)
    assert.matches("version of its format", origin:command("import", newer).stderr)
    assert.matches("not a regular file", origin:command("import", directory).stderr)
    assert.matches("Is a directory", origin:command("export", directory).stderr)
    assert.matches("No such file", origin:command("export", directory .. "/no/b").stderr)
    local small = caches.new { GPULUA_CACHE_SIZE = "1K" }
    assert.matches("larger than GPULUA_CACHE_SIZE", small:command("import", bundle).stderr)
  end)
end)

-- Both samples hold the filler's entries 1 and 2, of 100 bytes, and one real entry with a header.
describe("version 1 of the formats", function()
  local samples = support.root .. "/spec/fixtures/"

  local function assert_sample(cache)
    cache:fill("read", 1, 2, 100)
    assert.are.same({ entries = 3, damaged = false, mended = false }, (cache:json("verify")))
  end

  it("still opens as a database", function()
    local cache = caches.new()
    assert(os.execute(support.quote { "cp", "-r", samples .. "cache-v1", cache.directory }))
    assert(os.execute(support.quote { "chmod", "-R", "go-w", cache.directory }))
    local stats, last = cache:json("stats"), cache:json("list")[1]
    assert.are.same({ 3, "k.cu", "cuda:sm_90" }, { stats.misses, last.name, last.device })
    assert_sample(cache)
  end)

  it("still opens as a bundle", function()
    local cache = caches.new()
    local copy = support.directory { b = support.read(samples .. "cache-v1.bundle") } .. "/b"
    assert.are.equal(3, cache:json("import", copy).entries)
    assert_sample(cache)
  end)
end)

describe("a bundle for a GPU #gpu", function()
  it("is made with no GPU in sight, and runs under require", function()
    local device = support.gpu("cuda")
    if not device then
      return pending("needs an NVIDIA GPU")
    end
    local file = support.directory() .. "/b"
    local arch = require("gpulua").context(device).devices[1].arch
    local maker = caches.new { GPULUA_DEVICE = "cuda:" .. arch, CUDA_VISIBLE_DEVICES = "" }
    maker:run(("kernel(1001):build() gpu.cache.export(%q)"):format(file))
    local user = caches.new { GPULUA_DEVICE = device, GPULUA_CACHE = "require" }
    assert.are.equal("disk 1001", user:with({ GPULUA_BUNDLES = file }):run("show(1001)"))
    user:json("import", file)
    assert.are.equal("disk 1001", user:run("show(1001)"))
  end)
end)
