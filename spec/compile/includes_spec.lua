-- What the watch records of a compile, seen through what then hits and misses.

local compilers = require "spec.support.compilers"
local lfs = require "lfs"
local support = require "spec.support"

local function shell(...)
  local result = support.execute { ... }
  assert.are.equal(0, result.status, result.stderr)
end

for _, compiler in ipairs(compilers.all) do
  describe("the watch " .. compiler.tag, function()
    -- The kernel's name tells what the compiler read, without a launch.
    local kernel = compiler.kernel:gsub(" k%(", " NAME(") .. " { x[0] = 1; }\n"

    local function project(files)
      files["src/k.src"] = support.unique() .. files["src/k.src"] .. "\n" .. kernel
      return support.directory(files)
    end

    local function build(directory, settings)
      local include_dirs = { directory .. "/space test/inc", directory .. "/dir-g" }
      return compiler
        .context()
        :program({ file = directory .. "/src/k.src", include_dirs = include_dirs })
        :build(settings or {})
    end

    local function expect(cache, name, directory, settings)
      local result = build(directory, settings)
      assert.are.same({ cache, name }, { result.cache, result:symbols()[1].name })
      return result
    end

    it("sees every kind of include, and nothing else #long", function()
      local outside = support.directory {
        ["absolute.h"] = "#define A a1\n",
        ["shared.h"] = "#pragma once\nstruct shared_once { int i; };\n",
      }
      local directory = project {
        ["src/k.src"] = ([[
#include "%s/absolute.h"
#include "../up.h" // note
#define HEADER <computed.h>
#include HEADER
#include "once.h"
#include "../src/once.h"
#include "linked.h"
#include "%s/shared.h"
#include "shared.h"
#if __has_include("later/optional.h")
#define O o2
#else
#define O o1
#endif
#define JOIN(a, b, c, d, e) a##b##c##d##e
#define EXPAND(a, b, c, d, e) JOIN(a, b, c, d, e)
#define NAME EXPAND(A, U, C, N, O)]]):format(outside, outside),
        ["src/once.h"] = "#pragma once\nstruct defined_once { int i; };\n",
        ["up.h"] = "#define U u1\n",
        ["dir-g/computed.h"] = '#define C c1\n#include "sub/outer.h"\n',
        ["dir-g/sub/outer.h"] = '#include "../../nested.h"\n',
        ["nested.h"] = "#define N n1\n",
      }
      assert(lfs.link(outside .. "/shared.h", directory .. "/src/shared.h", true))
      assert(lfs.link("once.h", directory .. "/src/linked.h", true))
      assert.are.equal("enforced", expect("miss", "a1u1c1n1o1", directory).fp.contraction)

      assert(lfs.touch(directory .. "/up.h", 1, 1))
      support.write(directory .. "/src/unrelated.h", "")
      expect("memory", "a1u1c1n1o1", directory)
      local moved = support.directory() .. "/é moved"
      shell("cp", "-a", directory, moved)
      shell("rm", "-r", directory)
      expect("memory", "a1u1c1n1o1", moved)

      support.write(outside .. "/absolute.h", "#define A a2\n")
      expect("miss", "a2u1c1n1o1", moved)
      support.write(moved .. "/up.h", "#define U u2\n")
      expect("miss", "a2u2c1n1o1", moved)
      support.write(moved .. "/nested.h", "#define N n2\n")
      expect("miss", "a2u2c1n2o1", moved)
      support.write(moved .. "/space test/inc/computed.h", "#define C c2\n#define N n3\n")
      expect("miss", "a2u2c2n3o1", moved)
      support.write(moved .. "/src/later/optional.h", "")
      expect("miss", "a2u2c2n3o2", moved)

      os.remove(moved .. "/up.h")
      support.raises("compile", function()
        build(moved)
      end, "k.src:3: ", "up.h")
    end)

    it("prefers the header map, whose headers can include each other", function()
      local directory = project { ["src/k.src"] = '#include "a.h"', ["src/a.h"] = "#error disk" }
      local headers = {
        ["a.h"] = "#include <lib/b.h>",
        ["lib/b.h"] = '#include "../c.h"\n#include "c.h"',
        ["c.h"] = "#pragma once\nstruct defined_once { int i; };\n#define NAME mapped",
      }
      expect("miss", "mapped", directory, { headers = headers })
    end)

    it("names the user's file in __FILE__, and then depends on the place", function()
      local directory = project {
        ["src/k.src"] = '#include "a.h"',
        ["src/a.h"] = "#define NAME k\ntypedef char named[sizeof(__FILE__) == SIZE ? 1 : -1];",
      }
      local settings = { defines = { SIZE = #(directory .. "/src/a.h") + 1 } }
      expect("miss", "k", directory, settings)
      expect("memory", "k", directory, settings)
      shell("mv", directory, directory .. "-moved")
      local err = support.raises("compile", function()
        build(directory .. "-moved", settings)
      end)
      assert.are.same({ directory .. "-moved/src/a.h", 2 }, { err.file, err.line })
    end)

    for name, text in pairs {
      ["itself"] = '#include "a.h"',
      ["itself twice"] = '#include "b.h"\n#include "b.h"',
    } do
      it("stops a header that includes " .. name, function()
        local directory = project {
          ["src/k.src"] = '#include "a.h"',
          ["src/a.h"] = text,
          ["src/b.h"] = '#include "a.h"',
        }
        support.raises("limit", function()
          build(directory, { timeout = 60 })
        end, "cycle", directory .. "/src/")
      end)
    end

    it("reads no device and no pipe", function()
      local directory = project { ["src/k.src"] = "#include HEADER" }
      shell("mkfifo", directory .. "/src/pipe.h")
      for _, header in ipairs { "/dev/zero", "pipe.h" } do
        support.raises("usage", function()
          build(directory, { defines = { HEADER = '"' .. header .. '"' }, timeout = 60 })
        end, header, "not a regular file")
      end
    end)
  end)
end

describe("the watch", function()
  local context = compilers.opencl.context
  local writes_v = "\nkernel void k(global int *x) { x[0] = V; }\n"

  local function expect(cache, value, program, settings)
    local build = program:build(settings or {})
    local buffer = context():buffer("i32", 1)
    build:kernel("k"):launch({ global = 1 }, buffer)
    assert.are.same({ cache, value }, { build.cache, buffer:read()[1] })
  end

  local function program_in(files, settings)
    files["k.cl"] = support.unique() .. files["k.cl"] .. writes_v
    local directory = support.directory(files)
    settings = settings or {}
    settings.file = directory .. "/k.cl"
    return context():program(settings), directory
  end

  for _, include in ipairs { '#include "a.h" // note', "#include HEADER" } do
    it("runs the new value after an edit behind " .. include:sub(2), function()
      local program, directory = program_in(
        { ["k.cl"] = include, ["a.h"] = "#define V 1\n" },
        { defines = { HEADER = '"a.h"' } }
      )
      expect("miss", 1, program)
      support.write(directory .. "/a.h", "#define V 2\n")
      expect("miss", 2, program)
    end)
  end

  it("passes on defines with braces, commas, quotes and spaces", function()
    local program = program_in(
      { ["k.cl"] = "constant int a[] = A;\n#define V (10 * a[1] + sizeof(S))" },
      { defines = { A = "{0,1}", S = '"H H"' } }
    )
    expect("miss", 14, program)
  end)

  it("notices a nested header's edit that keeps its size and time", function()
    local program, directory = program_in {
      ["k.cl"] = '#include "a.h"',
      ["a.h"] = '#include "b.h"',
      ["b.h"] = "#define V 1\n",
    }
    assert(lfs.touch(directory .. "/b.h", 1000, 1000))
    expect("miss", 1, program)
    support.write(directory .. "/b.h", "#define V 2\n")
    assert(lfs.touch(directory .. "/b.h", 1000, 1000))
    expect("miss", 2, program)
  end)

  it("asks about each include directory, even while two are the same", function()
    local directory = support.directory { ["one/other.h"] = "", ["three/a.h"] = "" }
    assert(lfs.link("one", directory .. "/two", true))
    local program = program_in(
      { ["k.cl"] = "#if __has_include(<a.h>)\n#define V 2\n#else\n#define V 1\n#endif" },
      { include_dirs = { directory .. "/one", directory .. "/two" } }
    )
    expect("miss", 1, program)
    os.remove(directory .. "/two")
    assert(lfs.link("three", directory .. "/two", true))
    expect("miss", 2, program)
  end)

  it("finds nothing in the current directory that the source did not ask for", function()
    local directory = support.directory { ["a.h"] = "#define V 1\n" }
    local printed = support.script(
      ([[local _, err = pcall(function() gpu.context(%q):program('#include "a.h"'):build() end)
        print(err.kind)]]):format(support.opencl),
      { cwd = directory }
    )
    assert.are.equal("compile", printed)
  end)

  it("builds uncached, and says why, when a header tells the time", function()
    local program =
      program_in { ["k.cl"] = '#include "a.h"', ["a.h"] = "#define V sizeof(__TIME__)" }
    program:build()
    local build = program:build()
    assert.are.equal("off", build.cache)
    assert.matches("__TIME__", table.concat(build.warnings))
  end)

  it("refuses a header that is too large, or saved as UTF-16", function()
    local program, directory =
      program_in { ["k.cl"] = '#include "a.h"', ["a.h"] = "\255\254/\0/\0" }
    support.raises("usage", function()
      program:build()
    end, directory .. "/a.h", "UTF-16")
    shell("truncate", "--size=1G", directory .. "/a.h")
    support.raises("limit", function()
      program:build()
    end, directory .. "/a.h")
  end)

  it("refuses too many headers #slow", function()
    local files, includes = {}, {}
    for i = 1, 16400 do
      files[i .. ".h"], includes[i] = "", ('#include "%d.h"\n'):format(i)
    end
    files["k.cl"] = table.concat(includes)
    support.raises("limit", function()
      program_in(files):build()
    end, "more than 16384 files")
  end)
end)

describe("the watch, on a C++ compiler #hip", function()
  it("sees a forced header, and a directory from the environment #long", function()
    local directory = support.directory {
      ["forced.h"] = "#include <found.h>\n#define NAME FOUND\n",
      ["path/found.h"] = "#define FOUND first\n",
      ["k.hip"] = support.unique() .. 'extern "C" __global__ void NAME() {}',
    }
    local function build()
      return (
        support.script(
          [[local program = gpu.context("hip:gfx90a"):program { file = "k.hip" }
            local build = program:build { options = { "-include", "forced.h" } }
            print(build.cache, build:symbols()[1].name)]],
          { cwd = directory, env = { CPATH = "path" } }
        )
      )
    end
    assert.are.equal("miss\tfirst", build())
    assert.are.equal("disk\tfirst", build())
    support.write(directory .. "/path/found.h", "#define FOUND second\n")
    assert.are.equal("miss\tsecond", build())
    support.write(directory .. "/forced.h", "#define NAME third\n")
    assert.are.equal("miss\tthird", build())
  end)
end)
