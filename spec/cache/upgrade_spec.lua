-- Entries of the first release. A stand-in writes them with today's compile, unless FIRST_RELEASE
-- names that release's executable, as scripts/upgrade does.

local compilers = require "spec.support.compilers"
local support = require "spec.support"
local tablex = require "pl.tablex"

local real_release = os.getenv("FIRST_RELEASE")
local first_release = real_release or support.build_dir .. "/gpulua-first-release"

local BUILD = [[
  local source = "#include <gpulua.h>\n%%s\nGPU_KERNEL void k(GPU_GLOBAL float *x) { %%s; }"
  local program = require("gpulua").context(%q):program(source:format(%q, %q))
  local build = program:build()
  print(build.cache, build:explain())]]

local function upgrade(device, statement, preamble)
  local env = { GPULUA_CACHE_DIR = support.directory() .. "/cache" }
  local code = BUILD:format(device, preamble or "", statement)
  local function run(executable, more)
    local result = support.execute(
      { executable, "-e", code },
      { env = tablex.union(env, more or {}) }
    )
    assert.are.equal(0, result.status, result.stderr)
    return result.stdout
  end
  assert.matches("^miss", run(first_release))
  return run
end

-- No worker can start without a temporary directory.
local function still_hits(...)
  local run = upgrade(...)
  for _ = 1, 2 do
    assert.matches("^disk", run(support.executable, { TMPDIR = "/dev/null/absent" }))
  end
  assert.matches("^disk", run(first_release))
end

local function is_outdated(reason, ...)
  local run = upgrade(...)
  assert.matches(
    "^miss\tan earlier gpulua stored this build, and [^\n]*" .. reason,
    run(support.executable)
  )
  assert.matches("^disk", run(support.executable))
end

for _, target in ipairs {
  { title = "on OpenCL #opencl", id = support.opencl },
  { title = "on HIP #hip", id = "hip:gfx90a" },
  { title = "on CUDA #cuda", id = "cuda:sm_90" },
} do
  describe("an entry of the first release, " .. target.title, function()
    it("still answers if no fix touches it, and with no worker #long", function()
      still_hits(target.id, "if (gpu_global_id(0) < 9) x[0] = x[1] * x[2] + x[3] / x[4]")
      still_hits(target.id, "float y = x[1]; x[0] = y > 0 ? y : 0")
    end)

    -- The stand-in's PTX is repaired already, and so shows no fault.
    if real_release or not target.id:find("^cuda") then
      it("is compiled again if it chooses between floats #pocl", function()
        is_outdated("%-0, NaN", target.id, "x[0] = x[1] < 0 ? x[1] : 0")
      end)
    end

    it("is compiled again only if it can tell a link from a copy #long", function()
      local function both(text, second)
        local directory = support.directory { ["a/x.h"] = text, ["b/x.h"] = text }
        local includes = '#include "%s/a/x.h"\n#include "%s/%s/x.h"'
        return includes:format(directory, directory, second or "b")
      end
      still_hits(target.id, "x[0] = 1", both "// Read once.\n#ifndef X\n#define X\n#endif\n")
      still_hits(target.id, "x[0] = 1", both("#pragma once\n", "b/../a"))
      is_outdated("were one file", target.id, "x[0] = 1", both "#pragma once\n")
    end)

    it("is compiled again if a header of the user's passed for Clang's #long", function()
      local header = support.directory { ["lib/clang/a.h"] = "\n" } .. "/lib/clang/a.h"
      is_outdated("headers was taken", target.id, "x[0] = 1", ('#include "%s"'):format(header))
    end)
  end)
end

describe("an entry of the first release", function()
  it("is compiled again if it has inline assembly #cuda", function()
    local divide = 'asm("div.approx.ftz.f32 %0, %0, %1;" : "+f"(x[0]) : "f"(x[1]))'
    is_outdated("inline assembly", "cuda:sm_90", divide)
  end)

  it("is compiled again if it may have a fault that only the audit sees #hip", function()
    is_outdated(
      "audit",
      "hip:gfx90a",
      "x[0] = CAT(f, maf)(x[1], x[2], x[3])",
      "#define CAT(a, b) a##b"
    )
  end)

  it("is compiled again if it computes in bf16 #hip", function()
    if compilers.is_at_least("hip", 6, 2) then
      is_outdated("16%-bit", "hip:gfx90a", "__bf16 a = x[1]; x[0] = a * a + a")
    else
      still_hits("hip:gfx90a", "_Float16 a = x[1]; x[0] = a + a")
    end
  end)

  if real_release then
    it("is compiled again if it divides halves #hip", function()
      local divide = "_Float16 *h = (_Float16 *)x; h[0] = (float)h[1] / (float)h[2]"
      is_outdated("16%-bit", "hip:gfx90a", divide)
    end)

    it("is compiled again if it has excess precision #opencl #pocl", function()
      local sum = "_Float16 a = x[1]; x[0] = a * a + a"
      if require("gpulua").context(support.opencl).device.toolchain:find("^PoCL 3") then
        still_hits(support.opencl, sum)
      else
        is_outdated("16%-bit", support.opencl, sum)
      end
    end)

    it("does not bring back code that was never linked #cuda", function()
      local env = { GPULUA_CACHE_DIR = support.directory() .. "/cache" }
      for _, option in ipairs { "-rdc=true", "-Xptxas=-c" } do
        local code = ([[
          local gpu, option = require "gpulua", %q
          local program = gpu.context("cuda:sm_90"):program "__global__ void k() {}"
          program:build { options = option, policy = gpu.policy { trust = { option } } }
        ]]):format(option)
        assert.are.equal(0, support.execute({ first_release, "-e", code }, { env = env }).status)
        assert.matches("must be linked", support.gpulua({ "-e", code }, { env = env }).stderr)
      end
    end)

    it("is compiled again if it overstates shared memory #cuda", function()
      local copy = "__shared__ float s[64]; s[threadIdx.x] = *x; __syncthreads(); *x = s[9]"
      if compilers.is_at_least("cuda", 12, 8) then
        still_hits("cuda:sm_90", copy)
      else
        is_outdated("shared memory", "cuda:sm_90", copy)
      end
    end)
  end
end)
