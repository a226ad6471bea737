-- Files that change between builds and during them, in ways that leave little trace.
-- SPEC_STEPS and SPEC_SEED set the length and the seed of the random walk.

local caches = require "spec.support.cache"
local compilers = require "spec.support.compilers"
local lfs = require "lfs"
local support = require "spec.support"
local tablex = require "pl.tablex"

local map =
  assert(package.loadlib(support.build_dir .. "/fixtures/mapping.so", "luaopen_mapping"))()

local function shell(directory, line)
  return os.execute(("cd %s && { %s; } 2>/dev/null"):format(support.quote(directory), line))
end

-- All have one size, so that no edit changes that.
local function header(value, once)
  return (once and "#pragma once" or "// any times") .. ("\nv = %d;\n"):format(value)
end

local ABSENT, SKIPPED = -1, 0
local NAMES = { "a.h", "b.h", "c.h", "d.h" }

-- Its kernel gives a number for each name: the header's value, or one of the two above.
local BUILDER = [[
  local gpu = require "gpulua"
  local events = assert(io.open("events", "r+"))
  local names, source = { %s }, "kernel void k(global int *out) {\nint v;\n"
  for index, name in ipairs(names) do
    source = source .. ("v = 0;\n#if __has_include(<NAME>)\n#include <NAME>\n#else\nv = -1;\n#endif\n")
      :gsub("NAME", name) .. "out[" .. index - 1 .. "] = v;\n"
  end
  local contexts = {}
  for kind in io.lines() do
    local ctx = contexts[kind] or gpu.context { device = %q, cache = kind == "cached" }
    contexts[kind] = ctx
    local program = ctx:program { source = source .. "}", include_dirs = { "first", "second" } }
    local build <close> = program:build()
    local out <close> = ctx:buffer("i32", #names)
    build:kernel("k"):launch({ global = 1 }, out)
    events:write(build.cache, " ", table.concat(out:read():totable(), " "), "\n"):flush()
  end]]

-- A process that builds and launches on request, and stops after each header that it reads.
local Builder = {}
Builder.__index = Builder

local function start_builder(directory, cache, env)
  assert(shell(directory, "rm -f events resume; mkfifo events resume"))
  local code = BUILDER:format('"' .. table.concat(NAMES, '", "') .. '"', support.opencl)
  local builder = {
    events = assert(io.open(directory .. "/events", "r+")),
    resume = assert(io.open(directory .. "/resume", "r+")),
  }
  local line = 'PAUSE_IN=$(pwd -P) LD_PRELOAD=$0 "$@"; echo ended >events'
  builder.process = caches.start(
    { "sh", "-c", line, support.build_dir .. "/fixtures/pauses.so", support.executable, "-e", code },
    { cwd = directory, env = tablex.union(cache.env, env or {}) }
  )
  return setmetatable(builder, Builder)
end

-- Gives the kernel's numbers, and where the build came from. `meddle` gets each header's name.
function Builder:build(kind, meddle)
  self.process:send(kind)
  for line in self.events:lines() do
    assert(line ~= "ended", support.read(self.process.directory .. "/stderr"))
    local name = line:match("^read .*/(.*)")
    if not name then
      local level, numbers = line:match("^(%a+) (.*)")
      return numbers, level
    end
    local ok, err = pcall(meddle or tostring, name)
    assert(self.resume:write("."):flush())
    assert(ok, err)
  end
end

function Builder:__close()
  self.resume:write(("."):rep(1000)):flush()
  self.process:finish()
  self.resume:close()
  self.events:close()
end

for _, compiler in ipairs(compilers.all) do
  describe("a header that is included once " .. compiler.tag, function()
    local text = "#pragma once\n#ifdef NAME\n#undef NAME\n#define NAME twice\n"
      .. "#else\n#define NAME single\n#endif\n"

    it("is compiled again when a link becomes a copy, or a copy a link", function()
      local directory = support.directory { ["a.h"] = text }
      local program = compiler.context():program {
        source = support.unique() .. '#include "a.h"\n#include "b.h"\n' .. compiler.kernel:gsub(
          " k%(",
          " NAME("
        ) .. " {}",
        include_dirs = { directory },
      }
      local function after(command)
        assert(shell(directory, "rm -f b.h; " .. command))
        local build = program:build()
        return build.cache .. " " .. build:symbols()[1].name, build
      end
      assert.are.equal("miss single", (after "ln -s a.h b.h"))
      local outcome, build = after "cp -p a.h b.h"
      assert.are.equal("miss twice", outcome)
      assert.are.same(
        { ("%s/b.h is no longer the same file as %s/a.h"):format(directory, directory) },
        build:explain()
      )
      assert.are.equal("memory single", (after "ln a.h b.h"))
      assert.are.equal("memory twice", (after "cp a.h b.h"))
      assert.are.equal("memory single", (after "mv a.h b.h; ln -s b.h a.h"))
    end)
  end)
end

describe("a build #opencl", function()
  -- To a reader, a file that is renamed and filled again is a new one with a deleted one's inode.
  it("never takes a header for an earlier one whose inode it has", function()
    local directory = support.directory()
    local builder <close> = start_builder(directory, caches.new())
    for _, case in ipairs { { a = 1, b = 2 }, { a = 3, b = 3 } } do
      local a, b = directory .. "/first/a.h", directory .. "/first/b.h"
      support.write(a, header(case.a, true))
      support.write(b, header(case.b, true))
      local numbers = builder:build("uncached", function(name)
        if name == "a.h" then
          assert(os.rename(a, b))
          support.write(b, header(case.b, true))
          support.write(a, header(case.a, true))
        end
      end)
      assert.are.equal(("%d %d -1 -1"):format(case.a, case.b), numbers)
    end
  end)

  it(
    "keeps links where the driver refuses binaries, and compiles in the script #pocl #long",
    function()
      local directory = support.directory { ["first/a.h"] = header(1, true) }
      assert(shell(directory, "ln first/a.h first/b.h; cp first/a.h first/c.h"))
      local env =
        { OPENCL_LAYERS = support.build_dir .. "/fixtures/layer.so", FAULTS = "refuse-all" }
      local builder <close> = start_builder(directory, caches.new(), env)
      assert.are.equal("1 0 1 -1", (builder:build "uncached"))
    end
  )
end)

describe("a cached build #opencl", function()
  it("misses once a link to a header of the toolchain's has become a copy", function()
    local directory = support.directory()
    local program = compilers.opencl.context():program(('#include "%s/a.h"'):format(directory))
    assert(shell(directory, "ln -s /usr/include/linux/magic.h a.h"))
    assert.are.same({ "miss", "memory" }, { program:build().cache, program:build().cache })
    assert(shell(directory, "rm a.h; cp /usr/include/linux/magic.h a.h"))
    assert.matches("a.h is no longer one of the toolchain's", program:build():explain()[1])
  end)
end)

describe("a cached build #rtc", function()
  it("sees a second write through one shared mapping, which moves no time #long", function()
    local files, includes = { ["last.h"] = "#define V 1000\n" }, {}
    for index = 1, 100 do
      files[index .. ".h"], includes[index] = "// " .. index, ('#include "%d.h"\n'):format(index)
    end
    files["v.h"] = table.concat(includes) .. '#include "last.h"\n'
    local directory, cache = support.directory(files), caches.new()
    local write, build = map(directory .. "/last.h"), ("show(0, 'k', %q)"):format(directory)
    write "#define V 1001"
    local session <close> = cache:session()
    session:send(build)
    -- Longer than a step of any file system's clock.
    caches.await("a file to age", function()
      return os.time() > lfs.attributes(directory .. "/last.h").change + 3
    end)
    session:send(build)
    session:await_lines(2)
    assert.are.equal("disk 1001", cache:run(build))
    write "#define V 1002"
    assert.are.equal("miss 1002", cache:run(build))
    session:send(build)
    assert.are.equal("miss 1001\nmemory 1001\ndisk 1002", (session:finish()))
  end)
end)

local function pick(list)
  return list[math.random(#list)]
end

-- The last name is only ever written through its mapping, so that it grows old.
local function any_path()
  return pick { "first", "second", "second", "spare" } .. "/" .. NAMES[math.random(#NAMES - 1)]
end

local function any_header()
  return header(math.random(2), math.random(4) > 1)
end

-- Each $A and $B is a header's path, and $T a header's text. One that fails changes nothing.
local COMMANDS = {
  'printf %s "$T" >$A',
  'touch -r $A time && printf %s "$T" >$A && touch -r time $A',
  'printf %s "$T" >new && mv new $A',
  "rm $A",
  "mv $A $B",
  "cp $A new && mv new $B",
  "test -e $A && ln -sf ../$A $B",
  "ln -fL $A $B",
  "for f in */[abc].h; do cp $f new && mv new $f; done",
  "for f in first/[abc].h second/[abc].h; do cmp -s $f $A && ln -fL $A $f; done",
  "for f in first/[abc].h second/[abc].h; do cmp -s $f $A && ! test $f -ef $A && ln -sf ../$A $f; done",
  "mv first old && mv spare first && mv old spare",
  "rm -rf .saved && mkdir .saved && cp -a first second spare .saved",
  "test -d .saved && rm -rf first second/[abc].h spare && cp -an .saved/* .",
}

local function random_change(directory, mappings)
  local a, b, text = any_path(), any_path(), any_header()
  local choice = math.random(#COMMANDS + 4)
  if COMMANDS[choice] then
    local line = ("A=%s B=%s T='%s'; %s"):format(a, b, text, COMMANDS[choice])
    shell(directory, line)
    return (line:gsub("\n", "\\n"))
  end
  if choice == #COMMANDS + 1 then
    mappings[#mappings + 1] = map(directory .. "/" .. a)
  end
  local index = choice % 2 == 0 and 1 or math.random(#mappings)
  mappings[index](index == 1 and header(math.random(3, 4)) or text)
  return "a write through mapping " .. index
end

-- What the kernel must give, by the rules of C; and for each name, the values in either directory.
local function predict(directory)
  local numbers, values, included = {}, {}, {}
  for index, name in ipairs(NAMES) do
    values[index] = {}
    for _, folder in ipairs { "first", "second" } do
      local path = ("%s/%s/%s"):format(directory, folder, name)
      local inode = lfs.attributes(path, "ino")
      local text = inode and support.read(path) or "v = -1;"
      local value, once = tonumber(text:match("v = (.*);")), text:find("once")
      values[index][value] = true
      if once and index > 1 then
        values[index][SKIPPED] = true
      end
      if inode and not numbers[index] then
        numbers[index] = once and included[inode] and SKIPPED or value
        included[inode] = true
      end
    end
    numbers[index] = numbers[index] or ABSENT
  end
  return table.concat(numbers, " "), values
end

describe("a random walk of file operations #pocl", function()
  it("leaves a cached build equal to an uncached one, and to a model #long", function()
    local seed, steps =
      tonumber(os.getenv("SPEC_SEED")) or 1, tonumber(os.getenv("SPEC_STEPS")) or 40
    math.randomseed(seed)
    local directory = support.directory {
      ["first/a.h"] = header(1, true),
      ["second/b.h"] = header(1, true),
      ["second/c.h"] = header(2, true),
      ["second/d.h"] = header(3),
      ["spare/b.h"] = header(2, true),
    }
    local mappings, log, levels = { map(directory .. "/second/d.h") }, {}, {}
    mappings[1](header(3))
    local cache = caches.new()
    local builder

    local function context()
      return ("seed %d, after:\n%s"):format(seed, table.concat(log, "\n", math.max(#log - 9, 1)))
    end

    -- Each header must have a value that it had at some moment of the build.
    local function build_while_changing()
      local _, allowed = predict(directory)
      local numbers = builder:build("cached", function(name)
        if math.random(4) == 1 then
          log[#log + 1] = ("once %s is read: %s"):format(name, random_change(directory, mappings))
          allowed = tablex.imap2(tablex.union, select(2, predict(directory)), allowed)
        end
      end)
      for index, number in ipairs(require("pl.stringx").split(numbers)) do
        assert.is_truthy(allowed[index][tonumber(number)], numbers .. "; " .. context())
      end
    end

    local function step()
      log[#log + 1] = random_change(directory, mappings)
      if math.random(4) == 1 then
        build_while_changing()
      end
      local cached, level = builder:build "cached"
      levels[level] = true
      assert.are.equal(builder:build "uncached", cached, context())
      assert.are.equal(predict(directory), cached, context())
    end

    -- Each new process starts from what the others left on disk.
    for done = 0, steps - 1, 25 do
      local process <close> = start_builder(directory, cache)
      builder = process
      for _ = 1, math.min(25, steps - done) do
        step()
      end
    end
    assert.are.same({ miss = true, memory = true, disk = true }, levels)
  end)
end)
