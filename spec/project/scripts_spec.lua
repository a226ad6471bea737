-- The checks that CI relies on must be able to fail.

local support = require "spec.support"

describe("the check of the layers", function()
  local function check(files)
    files["src/backends/calls.c"] = "clBuildProgram(); api->compile_program();"
    local words = { support.root .. "/scripts/layers.lua" }
    for name in pairs(files) do
      words[#words + 1] = name
    end
    return support.gpulua(words, { cwd = support.directory(files) })
  end

  it("passes includes that point down, and mentions of a compiler's function", function()
    local text =
      '#include "runtime/build.h"\n#include <lua.h>\n"clBuildProgram()" // clBuildProgram()'
    assert.are.equal(0, check({ ["src/bind/a.c"] = text }).status)
  end)

  it("names each include that points the wrong way, and a second call site", function()
    for file, text in pairs {
      ["src/base/a.c"] = '#include "runtime/build.h"',
      ["src/cache/a.c"] = '#include "compile/pool.h"',
      ["src/runtime/a.c"] = "#include <lauxlib.h>",
      ["src/bind/a.c"] = "#include <CL/cl.h>",
      ["src/backends/a.c"] = "status = clBuildProgram(program);",
    } do
      local result = check { [file] = text }
      assert.are.equal(1, result.status)
      assert.matches(file .. ":1", result.stdout, 1, true)
    end
  end)
end)

describe("the spec runner #slow", function()
  it("counts failures, crashes and skips that are not for want of a GPU", function()
    local directory = support.directory {
      ["a_spec.lua"] = [[
        it("passes", function() assert.is_nil(os.getenv "GPULUA_REMOTE") end)
        it("fails", function() assert(false, "the reason") end)
        it("skips", function() pending("for no reason") end)
        it("skips #gpu", function() pending("needs a GPU") end)]],
      ["b_spec.lua"] = "it('crashes', function() os.exit(0) end)",
    }
    local result = support.execute({
      support.root .. "/scripts/specs",
      "--build",
      support.build_dir,
      directory .. "/a_spec.lua",
      directory .. "/b_spec.lua",
    }, { env = { GPULUA_REMOTE = "not for the specs" } })
    assert.are.equal(1, result.status)
    assert.matches("the reason", result.stdout)
    assert.matches("\n1 passed, 3 failed, 1 skipped\n$", result.stdout)
  end)
end)
