local gpu = require "gpulua"
local support = require "spec.support"

local kernel = "__kernel void k(__global float *x) { x[0] = x[0] * x[1] + x[2]; }\n"
local program = support.build_dir .. "/fixtures/library"

-- A field that is printed several times has its values joined by spaces.
local function fields_of(words, options)
  local result = support.execute(words, options)
  assert.are.equal("", result.stderr)
  assert.are.equal(0, result.status, result.stdout)
  local fields = { all = result.stdout }
  for name, value in ("\n" .. result.stdout):gmatch("\n([%l_]+)=([^\n]*)") do
    fields[name] = fields[name] and fields[name] .. " " .. value or value
  end
  return fields
end

local function compile(settings, options)
  return fields_of(
    { program, "compile", "device", support.opencl, table.unpack(settings) },
    options
  )
end

local function refuses(kind, fragment, settings, options)
  local result = compile(settings, options)
  assert.are.equal(kind, result.error, result.all)
  assert.matches(fragment, result.message, 1, true)
  assert.are.equal("0", result.bytes)
  return result
end

local function under(policy)
  local directory = support.directory { ["our pölicy.lua"] = policy }
  return { cwd = directory, env = { GPULUA_POLICY = "our pölicy.lua" } }
end

describe("the C library", function()
  it("gives what a script gets, through the same cache #opencl", function()
    local source = support.unique() .. '#include "scale.h"\n' .. kernel
    local result = compile {
      "source",
      source,
      "define:N",
      "4",
      "header:scale.h",
      "#define M N",
      "options",
      "-DA=1 -w",
    }
    assert.are.same({ "miss", "k" }, { result.cache, result.kernels })
    local build = gpu
      .context(support.opencl)
      :program({ source = source, defines = { N = 4 }, headers = { ["scale.h"] = "#define M N" } })
      :build { options = "-DA=1 -w" }
    assert.are.same({ "disk", result.key }, { build.cache, build.key })
    assert.are.equal(#build:binary(), tonumber(result.bytes))
    assert.are.equal(table.concat(build.options, " "), result.options)
    assert.are.equal(build.conformant, result.conformant == "1")
    for rule, state in pairs(build.fp) do
      assert.are.equal(state, result[rule])
    end
  end)

  it("reads files and searches directories, and can leave the cache out", function()
    local directory = support.directory { ["k.cl"] = "#include <a.h>", ["inc/a.h"] = kernel }
    local result = compile(
      { "file", "k.cl", "include", "inc", "cache", "off" },
      { cwd = directory }
    )
    assert.are.same({ "k", "off" }, { result.kernels, result.cache })
  end)

  it("instantiates a template #hip", function()
    local source = "template <class T> __global__ void k(T *x) { *x = 1; }"
    local result = compile { "device", "hip:gfx90a", "source", source, "kernel", "k<float>" }
    assert.are.equal("k<float>", result.kernels)
    local bare = { "device", "hip:gfx90a", "source", source }
    assert.matches("k was never instantiated", compile(bare).warnings)
    refuses("fp_policy", "k was never instantiated", { "warnings", "error", table.unpack(bare) })
  end)

  it("takes the name of a compiler #hip", function()
    local settings = { "device", "hip:gfx90a", "source", "", "compiler", "nvcc" }
    refuses("usage", "hiprtc or hipcc, not with 'nvcc'", settings)
  end)

  it("refuses, overrides or waives what relaxes #long", function()
    local fast = { "source", kernel, "options", "-cl-mad-enable" }
    local refusal = refuses("fp_policy", "-cl-mad-enable", fast)
    assert.are.same({ "contraction", "-cl-mad-enable" }, { refusal.rule, refusal.option })

    local overridden = compile { "on_conflict", "override", table.unpack(fast) }
    assert.are.equal("enforced", overridden.contraction)
    assert.matches("-cl-mad-enable", overridden.warnings, 1, true)
    assert.are.equal(overridden.warnings, overridden.reported)

    local waived = compile { "waive", "contraction", "reason", "a control", table.unpack(fast) }
    assert.are.same({ "waived", "0" }, { waived.contraction, waived.conformant })
    assert.are.equal("enforced", waived.denormals)
  end)

  it("asks for reproducible math, and reads the answer #long", function()
    local function answer(name, wanted)
      local source = ("kernel void k(global float *x) { *x = %s(*x); }"):format(name)
      return compile { "name", "k.cl", "source", source, "reproducible", wanted }
    end
    assert.are.equal("1", answer("sqrt", "true").reproducible)
    assert.are.equal("0", answer("sqrt", "false").reproducible)
    assert.matches("^k.cl:1: acospi", answer("acospi", "true").differences)
  end)

  it("reports a compiler's error with its place and log", function()
    local result = refuses("compile", "oops", { "name", "mine.cl", "source", "\n\noops x;" })
    assert.are.same({ "mine.cl", "3" }, { result.file, result.line })
    assert.matches("mine.cl:3", result.all, 1, true)
  end)

  it("names the fault in a bad request", function()
    refuses("usage", "needs a source", {})
    refuses("usage", "no setting 'sorce'", { "sorce", kernel })
    refuses("usage", "no rule called 'speed'", { "source", kernel, "waive", "speed" })
    refuses("usage", "needs a reason", { "source", kernel, "waive", "all" })
    refuses("usage", "must be warn or error", { "source", kernel, "warnings", "no" })
    refuses("usage", "timeout", { "source", kernel, "timeout", "soon" })
    refuses("usage", "metal", { "source", kernel, "device", "metal" })
    refuses("usage", "absent.cl", { "file", "absent.cl" })
    refuses("usage", "GPULUA_CACHE", { "source", kernel }, { env = { GPULUA_CACHE = "maybe" } })
  end)

  it("checks options with no compiler", function()
    local options = { env = { GPULUA_NVRTC = "/absent" } }
    local function check(line)
      return fields_of({ program, "check", "device", "cuda:sm_90", "options", line }, options)
    end
    assert.are.equal("--use_fast_math", check("--use_fast_math").option)
    assert.is_nil(check("-lineinfo").error)
    assert.matches("--fmad=false", check("-lineinfo").options, 1, true)
  end)
end)

describe("a project's policy, in the C library", function()
  local waiver = { "source", kernel, "waive", "contraction", "reason", "speed" }

  it("is the default and the ceiling #long", function()
    local project = under [[print "noise" return { waive = { "denormals" }, reason = "it's ours" }]]
    assert.are.equal("waived", compile({ "source", kernel }, project).denormals)
    assert.are.equal("1", compile({ "source", kernel, "warnings", "warn" }, project).conformant)
    local refusal = refuses("fp_policy", "our pölicy.lua", waiver, project)
    assert.are.equal("contraction", refusal.rule)
    assert.are.equal("waived", compile(waiver).contraction)
  end)

  it("keeps its refusals and its trust", function()
    local project = under [[return { intrinsics = "refuse", trust = { "-ours" } }]]
    local fast = "__kernel void k(__global float *x) { x[0] = native_sin(x[0]); }"
    refuses("fp_policy", "native_sin", { "source", fast, "on_conflict", "override" }, project)
    refuses("fp_policy", "intrinsics", { "source", fast, "intrinsics", "allow" }, project)
    local check = { program, "check", "device", "opencl", "options", "-ours" }
    assert.is_nil(fields_of(check, project).error)
    assert.are.equal("fp_policy", fields_of(check).error)
  end)

  it("has its custom rules checked #long", function()
    local project = under [[return { waive = { "contraction" }, reason = "ours", rules = {
      no_double = { stage = "source", check = function(s) return not s.source:find "double" end },
      small = { stage = "build", check = function(b) return #b:symbols() < 2, "too many" end },
    } }]]
    local settings = {
      "source",
      support.unique() .. '#include "a.h"\n',
      "source",
      kernel,
      "name",
      "mine.cl",
      "header:a.h",
      "#define M N",
      "define:N",
      "4",
      "options",
      "-w '-DB=a b' -cl-mad-enable",
      "on_conflict",
      "override",
      "timeout",
      "60",
    }
    local checked, plain = compile(settings, project), compile(settings)
    assert.are.same({ "miss", "disk" }, { checked.cache, plain.cache })
    assert.are.equal(plain.all:gsub("cache=disk", "cache=miss"), checked.all)
    assert.are.equal("waived", compile(waiver, project).contraction)

    local wide = refuses("fp_policy", "no_double", { "source", "// double\n" .. kernel }, project)
    assert.are.equal("no_double", wide.rule)
    local header = support.write(support.directory() .. "/real.h", "\ntypedef double real;")
    wide =
      refuses("fp_policy", "no_double", { "source", ('#include "%s"'):format(header) }, project)
    assert.are.same({ header, "2" }, { wide.file, wide.line })
    refuses("fp_policy", "too many", { "source", kernel .. kernel:gsub(" k", " j") }, project)
    assert.are.equal("3", refuses("compile", "oops", { "source", "\n\noops x;" }, project).line)
  end)

  it("has a custom rule checked whatever its name", function()
    local project = under [[return { rules = { [""] = { stage = "build", check = tostring } } }]]
    refuses("fp_policy", "is broken", { "source", kernel }, project)
  end)

  it("lets nothing build if it cannot be loaded", function()
    refuses("usage", "cannot load the project's policy", { "source", kernel }, under "return 1 +")
    refuses("crash", "pölicy.lua", { "source", kernel }, under "os.exit(0)")
    refuses(
      "usage",
      "/absent.lua",
      { "source", kernel },
      { env = { GPULUA_POLICY = "/absent.lua" } }
    )
  end)
end)

describe("a session of the C library", function()
  local function compiles_each_key_once(...)
    local env = { GPULUA_CACHE_DIR = support.directory() .. "/cache" }
    assert.are.equal("1 1 1 1 1", fields_of({ ... }, { env = env }).compiles)
  end

  it("serves eight threads, and compiles each key once #long", function()
    compiles_each_key_once(program, "threads", support.opencl)
  end)

  -- AddressSanitizer's allocator can stay locked in the fork of a process that has threads.
  it("works in a fork, even while other threads use it #slow", function()
    compiles_each_key_once(program, "forks", support.opencl)
  end)

  it("has no data race that ThreadSanitizer sees #tools #slow", function()
    local built = support.execute { "cmake", "--build", support.build_dir, "-t", "library-tsan" }
    assert.are.equal(0, built.status, built.stdout)
    -- The sanitizer cannot start under the widest address randomisation, which setarch turns off.
    for _, device in ipairs { support.opencl, gpu.available("hip") and "hip:gfx90a" or nil } do
      compiles_each_key_once(
        "setarch",
        "-R",
        support.build_dir .. "/library-tsan",
        "threads",
        device
      )
    end
  end)
end)
