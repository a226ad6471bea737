local support = require "spec.support"

-- Prints the states of three rules, and the bits of x * 0 for -1, infinity and NaN.
local multiply = [[
  local ctx = gpu.context { device = "opencl", policy = policy }
  local build = ctx:program("kernel void k(global float *x) { x[get_global_id(0)] *= 0.0f; }"):build()
  local x = ctx:buffer("f32", { -1, math.huge, 0 / 0 })
  build:kernel("k"):launch({ global = 3 }, x)
  local y = x:read()
  print(build.fp.signed_zeros, build.fp.finite_math, build.fp.contraction, ctx.device.tested)
  print(1 / y[1], y[2] ~= y[2], y[3] ~= y[3])
]]

local function lines(output)
  return { (output:gsub("\t", " ")):match("(.-)\n(.*)") }
end

describe("a tested toolchain #pocl", function()
  it("is not probed", function()
    local cache = support.directory() .. "/cache"
    local output, warnings = support.script(multiply, { env = { GPULUA_CACHE_DIR = cache } })
    assert.are.same({ "enforced enforced enforced true", "-inf true true" }, lines(output))
    assert.are.equal("", warnings)
    assert.is_false(require("pl.path").exists(cache .. "/v1/findings"))
  end)
end)

describe("an untested toolchain #rusticl #slow", function()
  local cache, first, first_warnings

  local function on_rusticl(more)
    local env = {
      OCL_ICD_VENDORS = os.getenv("RUSTICL_VENDORS"),
      RUSTICL_ENABLE = "llvmpipe",
      GPULUA_DEVICE = false,
      GPULUA_CACHE_DIR = cache,
    }
    for name, value in pairs(more or {}) do
      env[name] = value
    end
    return { env = env }
  end

  lazy_setup(function()
    cache = support.directory() .. "/cache"
    first, first_warnings = support.script(multiply, on_rusticl())
  end)

  it("is not reproducible without f64, and keeps the vendor's functions", function()
    local code = [[
      local program = gpu.context("opencl"):program "kernel void k(global float *x) { *x = exp(*x); }"
      print(program:build({ policy = { reproducible = true } }).differences[1].name)]]
    assert.are.equal("f64", (support.script(code, on_rusticl())))
  end)

  it("does not claim the rules that its probes break, and says what they showed", function()
    assert.are.same({ "unsupported unsupported enforced false", "inf false false" }, lines(first))
    assert.matches("has not been tested with rusticl", first_warnings)
    assert.matches(
      "finite_math is unsupported on rusticl[^\n]*inf%*0 gave 00000000",
      first_warnings
    )
    assert.matches("signed_zeros is unsupported on rusticl[^\n]*%-1%*0 gave", first_warnings)
  end)

  -- A worker cannot start without a temporary directory, so neither probes nor a compile can run.
  it("is probed once, and then a hit starts no worker", function()
    local output, warnings = support.script(multiply, on_rusticl { TMPDIR = "/dev/null/absent" })
    assert.are.equal(first, output)
    assert.matches("inf*0 gave", warnings, 1, true)
    assert.is_nil(warnings:find("has not been tested"))
  end)

  it("claims nothing if its findings are damaged and the probes cannot run", function()
    local copy = support.directory() .. "/cache"
    support.execute { "cp", "-a", cache, copy }
    local file = require("pl.dir").getfiles(copy .. "/v1/findings")[1]
    support.write(file, (support.read(file):gsub("inf", "INF")))
    local output, warnings =
      support.script(multiply, on_rusticl { TMPDIR = "/dev/null/absent", GPULUA_CACHE_DIR = copy })
    assert.are.equal("unverified unverified unverified false", lines(output)[1])
    assert.matches("its probes leave the rules .*contraction.* unverified: .*TMPDIR", warnings)
    assert.are.equal(first, (support.script(multiply, on_rusticl { GPULUA_CACHE_DIR = copy })))
  end)

  it("fails a policy whose warnings are errors, unless that waives what is broken", function()
    local policy = [[
      policy = gpu.policy { warnings = "error", reason = "Rusticl",
        waive = { "div_sqrt", "denormals", "precision", "signed_zeros", %s } }
      local ok, err = pcall(function() %s end)
      print(ok or err.rule)]]
    assert.are.equal("finite_math", (support.script(policy:format("", multiply), on_rusticl())))
    local waived = support.script(policy:format('"finite_math"', multiply), on_rusticl())
    assert.matches("^waived\twaived\tenforced.*true$", waived)
  end)

  it("can be given the deep check, in the groups that it allows", function()
    local words =
      { "doctor", "--device", "opencl", "--deep", "--count", "100", "--shrink", "0", "--json" }
    local deep =
      require("gpulua.json").decode(support.gpulua(words, on_rusticl()).stdout).devices[1].deep
    assert.are.same({ 0, 100 }, { deep.unchecked, deep.claimed + deep.excused })
  end)

  it("has the same verdict from the doctor, and from the C library", function()
    local doctor = support.gpulua({ "doctor", "--device", "opencl" }, on_rusticl())
    assert.are.equal(0, doctor.status, doctor.stdout)
    assert.matches("untested.*finite_math +unsupported +unsupported[^\n]*inf%*0", doctor.stdout)
    local library = support.build_dir .. "/fixtures/library"
    local result =
      support.execute({ library, "compile", "source", "kernel void k() {}" }, on_rusticl())
    assert.matches("\nreassociation=enforced.*\nfinite_math=unsupported", result.stdout)
  end)
end)
