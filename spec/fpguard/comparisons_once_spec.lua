-- On PoCL, a worker guesses a program's files so as to compile it once, with its repairs.

local json = require "gpulua.json"
local support = require "spec.support"

-- Sets x[0] to 2 from NaN, and to NaN if it is not repaired.
local CLAMP = "x[0] = x[0] > 2 ? 2 : x[0]; x[0] = x[0] < 2 ? x[0] : 2;"
local WAIVED = "{ waive = { 'signed_zeros', 'finite_math' }, reason = 'a control' }"

local function kernel(statements)
  return ("kernel void k(global float *x) {\n%s\n}\n"):format(statements)
end

-- Builds k.cl and runs it on NaN. A worker makes one of `programs` for each compile.
local function build(files, policy)
  local directory = support.directory(files)
  local log = support.directory { log = "" } .. "/log"
  local code = ([[
    local ctx = gpu.context { device = %q, cache = false, policy = %s }
    local program = ctx:program { file = "k.cl", include_dirs = { "lib" } }
    local ok, build = pcall(program.build, program)
    local facts = { message = not ok and build.message or nil, log = build.log }
    if ok then
      local x = ctx:buffer("f32", { 0 / 0, 0 })
      build:kernel("k"):launch({ global = 1 }, x)
      facts.repaired, facts.state = x:read()[1] == 2, build.fp.finite_math
    end
    print(require("gpulua.json").encode(facts))
  ]]):format(support.opencl, policy or "{}")
  support.write(directory .. "/lib/unused.h", "")
  local env = {
    OPENCL_LAYERS = support.build_dir .. "/fixtures/layer.so",
    FAULT_LOG = log,
  }
  local facts = json.decode((support.script(code, { cwd = directory, env = env })))
  facts.programs = select(2, support.read(log):gsub("source in worker", ""))
  return facts
end

local function repaired(programs)
  return { programs = programs, repaired = true, state = "enforced", log = "" }
end

describe("the repair of comparisons in one compile #opencl #pocl", function()
  it("reaches headers beside the source and on the path #long", function()
    local files = {
      ["k.cl"] = '#include "sub/a.h"\n' .. kernel "limit(x);",
      ["sub/a.h"] = '#pragma once\n#include "a.h"\n#include <b.h>\n',
      ["lib/b.h"] = "void limit(global float *x) { " .. CLAMP .. " }",
    }
    assert.are.same(repaired(1), build(files))
    assert.is_false(build(files, WAIVED).repaired)
  end)

  it("is not tried if a macro names a header", function()
    local source = '#define NAME "a.h"\n#include NAME\n' .. kernel(CLAMP)
    assert.are.same(repaired(2), build { ["k.cl"] = source, ["a.h"] = "" })
  end)

  it("is dropped if a header that is never read hid a comparison #long", function()
    local source = '#if 0\n#include "a.h"\n#endif\n#define SAME(e) e\n'
      .. kernel(("SAME(%s) x[1] = x[1] < 0;"):format(CLAMP))
    assert.are.same(repaired(3), build { ["k.cl"] = source, ["a.h"] = "#define SAME(e) #e\n" })
  end)

  it("is dropped if it missed a header", function()
    local source = '#include_next "a.h"\n' .. kernel "limit(x); x[1] = x[1] < 0;"
    local made =
      build { ["k.cl"] = source, ["lib/a.h"] = "void limit(global float *x) { " .. CLAMP .. " }" }
    assert.are.same({ 3, true }, { made.programs, made.repaired })
  end)

  it("forgets a pragma that only the edited text reached", function()
    local made = build {
      ["k.cl"] = "#define LEAST(a, b) (a < b ? a : b)\n#if !LEAST(1, 2)\n#error\n#endif\n"
        .. "#if LEAST(1, 2)\n#else\n#pragma OPENCL FP_CONTRACT ON\n#endif\n"
        .. kernel "x[0] = LEAST(x[0], 0);",
    }
    assert.are.same({ 3, "unverified" }, { made.programs, made.state })
  end)

  it("is never lost where a driver refuses binaries and reads a header from disk #long", function()
    local header = support.directory { ["a.h"] = kernel(CLAMP) } .. "/a.h"
    local code = ([[
      local build = gpu.context { device = %q, cache = false }:program(%q):build()
      print((pcall(build.kernel, build, "k")))
    ]]):format(support.opencl, ('#include "%s"'):format(header))
    local env = { OPENCL_LAYERS = support.build_dir .. "/fixtures/layer.so", FAULTS = "refuse-all" }
    assert.are.equal("false", (support.script(code, { env = env })))
    support.write(header, kernel "")
    assert.are.equal("true", (support.script(code, { env = env })))
  end)

  for what, case in pairs {
    ["a warning about a constant"] = { "x[1] = x[1] < 2147483647;", 2 },
    ["a warning about a range"] = { "x[1] = (uchar)x[1] < 300;", 2 },
    ["a warning about brackets"] = { "x[1] = !x[1] < x[0];", 2 },
    ["a comparison that a directive cuts"] = {
      "x[1] = 2147483647\n#if 1\n< x[1];\n#endif",
      2,
    },
    ["an error"] = { "x[1] = x[1] < missing;", 2 },
    ["an error that the edit would hide"] = { "if (< x[1]) return;", 1 },
  } do
    it("gives the source's own log for " .. what .. " #long", function()
      local files = { ["k.cl"] = kernel(CLAMP .. case[1]) }
      local made, control = build(files), build(files, WAIVED)
      assert.matches("k.cl:%d", control.log)
      assert.are.same({ control.log, control.message }, { made.log, made.message })
      assert.are.equal(case[2], made.programs)
      assert.is_true(made.repaired or made.message ~= nil)
    end)
  end
end)
