-- The entries of a large batch are read on other threads, which must change no result.

local caches = require "spec.support.cache"
local core = require "gpulua.core"
local support = require "spec.support"

-- `batch` builds 40 programs, of which every tenth takes its value from a header. It calls `late`
-- while it prepares the last, and prints those that did not come from disk with their own value.
local BATCH = [[
local function threads()
  return #require("pl.dir").getdirectories("/proc/self/task")
end
-- A thread that has been joined may be listed for a moment longer.
local function await_threads(count)
  for _ = 1, 1000 do if threads() > count then require("gpulua.core").sleep(0.01) end end
  assert(threads() == count)
end
local function batch(late, last)
  local items = {}
  for v = 101, 140 do
    items[v - 100] = kernel(v, "k" .. v, v % 10 == 5 and os.getenv("HEADERS") or nil)
  end
  local rule = { stage = "source", check = function() if late then late() end return true end }
  items[41] = last or { kernel(101, "k101"), policy = { rules = { late = rule } } }
  local builds, words = gpu.build_all(items), {}
  for index = 1, 40 do
    local build, own = builds[index], index % 10 == 5 and 700 or 100 + index
    if build.cache ~= "disk" or value(build) ~= own then
      words[#words + 1] = build.cache .. (value(build) == own and "" or "=" .. value(build))
    end
  end
  print(#words, words[1])
end
]]

describe("a large batch #rtc", function()
  local headers, filled = support.directory { ["v.h"] = "#define V 700\n" }, nil

  setup(function()
    filled = caches.new { HEADERS = headers }
    assert.are.equal("40\tmiss", filled:run(BATCH .. "batch()"))
  end)

  it("is read on threads that end with it, and on none if it is in memory", function()
    local output = filled:copy():run(BATCH .. [[
      local before = threads()
      local function count() print(threads() > before) end
      batch(count)
      await_threads(before)
      batch(count)
    ]])
    assert.are.equal(("%s\n0\tnil\nfalse\n40\tmemory"):format(core.cores() > 1), output)
  end)

  it("sees an edited header, and finds an older entry once the edit is undone", function()
    local edited = support.directory { ["v.h"] = "#define V 800\n" }
    local cache = filled:copy { HEADERS = edited }
    assert.are.equal("4\tmiss=800", cache:run(BATCH .. "batch()"))
    assert.are.equal("0\tnil", cache:with({ HEADERS = headers }):run(BATCH .. "batch()"))
  end)

  it("gets nothing that was removed while it was being prepared", function()
    assert.are.equal("40\tmiss", filled:copy():run(BATCH .. "batch(gpu.cache.clear)"))
  end)

  it("warns once of a damaged entry, and compiles it again", function()
    local cache, damaged = filled:copy(), 0
    for _, file in ipairs(cache:files "%.ldb$") do
      local bytes = support.read(file)
      -- An entry has its version, two digests and the size of its name before the name.
      local at = bytes:find("GLce" .. ("."):rep(72) .. "k112")
      if at then
        support.write(file, caches.flip(bytes, at))
        damaged = damaged + 1
      end
    end
    assert.is_true(damaged > 0)
    local output, warnings = cache:try(BATCH .. "batch()")
    assert.matches("^%d\tmiss$", output)
    caches.one_warning(warnings, "is damaged")
  end)

  it("is stopped as a whole by Ctrl-C in a custom rule", function()
    local output = filled:copy():run(BATCH .. [[
      local _, failure = pcall(batch, function()
        io.popen("kill -INT $PPID"):close()
        require("gpulua.core").sleep(60)
      end)
      print(failure.kind)
    ]])
    assert.are.equal("interrupted", output)
  end)

  it("may be cut short by an error, or by a fork", function()
    local output = filled:copy():run(BATCH .. ([[
      local process = package.loadlib(%q, "luaopen_fork")()
      local before = threads()
      print((pcall(batch, nil, "no program")))
      await_threads(before)
      local child
      batch(function()
        io.stdout:flush()
        child = process.fork()
        if child > 0 then print(process.wait(child)) end
      end)
      if child == 0 then io.stdout:flush() os.exit(true) end
    ]]):format(support.build_dir .. "/fixtures/fork.so"))
    assert.are.equal("false\n0\tnil\n0\n0\tnil", output)
  end)
end)
