local compilers = require "spec.support.compilers"
local gpu = require "gpulua"
local path = require "pl.path"
local runners = require "spec.support.runners"
local support = require "spec.support"

local KERNEL = 'extern "C" __global__ void k(float *p) { p[0] = p[1] * p[2]; }'

-- The directory that holds a vendor's header: beside the chosen library, or the system's.
local function header_directory(library, header, system)
  local beside = library and path.dirname(library) .. "/../targets/x86_64-linux/include"
  return beside and path.exists(beside .. "/" .. header) and beside or system
end

describe("gpulua's declarations", function()
  local function check(flag)
    local fixture = support.root .. "/spec/fixtures/vendor_abi.cpp"
    local result = support.execute {
      "c++",
      "-std=c++17",
      "-fsyntax-only",
      "-I" .. support.root .. "/src",
      flag,
      fixture,
    }
    assert.are.equal(0, result.status, result.stderr)
  end

  it("agree with the headers of HIP and comgr #hip #tools", function()
    check("-DFOR_HIP")
  end)

  it("agree with the headers of CUDA #cuda", function()
    check("-I" .. header_directory(os.getenv("GPULUA_NVRTC"), "nvrtc.h", "/usr/local/cuda/include"))
  end)
end)

describe("a missing toolchain", function()
  local REPORT = [[
    for _, name in ipairs { "hip", "cuda" } do print(gpu.available(name)) end
    print(select(2, pcall(gpu.context, "hip:gfx90a")).kind)
  ]]

  it("says what to install, and leaves OpenCL working", function()
    local empty = support.directory()
    local code = REPORT
      .. ([[print(gpu.context(%q):program("kernel void k() {}"):build():symbols()[1].name)]]):format(
        support.opencl
      )
    local output = support.script(
      code,
      { env = { GPULUA_HIPRTC = empty, GPULUA_NVRTC = empty .. "/absent.so" } }
    )
    assert.matches("^false\thiprtc is not at GPULUA_HIPRTC=.*install ROCm", output)
    assert.matches("\nfalse\tNVRTC is not at GPULUA_NVRTC=.*No such file.*install the CUDA", output)
    assert.matches("\nunavailable\nk$", output)
  end)

  it("is told from a file that is something else", function()
    local text = support.directory { ["libhiprtc.so.6"] = "text" } .. "/libhiprtc.so.6"
    local output =
      support.script(REPORT, { env = { GPULUA_HIPRTC = text, GPULUA_NVRTC = "libm.so.6" } })
    assert.matches(
      "^false\t.*is not the library of hiprtc.*\nfalse\t.*is not the library of NVRTC",
      output
    )
  end)
end)

for _, target in ipairs(runners.targets) do
  describe("the compiler " .. target.title, function()
    it("is never loaded by the script, and a hit starts no worker", function()
      local code = ([[
        gpu.available("hip") gpu.available("cuda")
        local build = gpu.context(%q):program(%q):build()
        local maps = io.open("/proc/self/maps"):read("a")
        local id = io.open("/proc/self/stat"):read("n")
        local children = io.open(("/proc/%%d/task/%%d/children"):format(id, id)):read("a")
        local loaded = maps:match("nvrtc%%.so") or maps:match("hiprtc%%.so") or maps:match("amdhip64")
        print(build.cache, loaded or maps:match("comgr"), children ~= "")
      ]]):format(target.id, support.unique() .. KERNEL)
      assert.are.equal("miss\tnil\ttrue", (support.script(code)))
      assert.are.equal("disk\tnil\tfalse", (support.script(code)))
    end)
  end)
end

describe("the compiler's identity #cuda", function()
  local function run(words, options)
    local result = support.execute(words, options)
    assert.are.equal(0, result.status, result.stderr)
    return result.stdout
  end

  it("follows its libraries' contents, and not their place", function()
    local real = os.getenv("GPULUA_NVRTC") or "/usr/local/cuda/lib64/libnvrtc.so"
    real = run({ "realpath", real }):match("[^\n]+")
    local pattern = support.quote(path.dirname(real)) .. "/libnvrtc-builtins.so.*"
    local directory = support.directory() .. "/a place"
    run { "mkdir", directory }
    run { "sh", "-c", ('cp "$0" %s "$1"'):format(pattern), real, directory }

    local source, cache = support.unique() .. KERNEL, support.directory() .. "/cache"
    local function cache_word(library)
      local code = ('print(gpu.context("cuda:sm_90"):program(%q):build().cache)'):format(source)
      local env = { GPULUA_NVRTC = library or directory, GPULUA_CACHE_DIR = cache }
      return (support.script(code, { env = env }))
    end
    local function in_builtins(command)
      run(
        { "sh", "-c", "for f in libnvrtc-builtins*; do " .. command .. "; done" },
        { cwd = directory }
      )
    end

    assert.are.same({ "miss", "disk" }, { cache_word(real), cache_word() })
    -- Without a build ID, every byte counts.
    in_builtins(
      [[LC_ALL=C sed -i 's/\x14\x00\x00\x00\x03\x00\x00\x00GNU/\x14\x00\x00\x00\x03\x00\x00\x00XYZ/' $f]]
    )
    assert.are.same({ "miss", "disk" }, { cache_word(), cache_word() })
    -- Once the file has settled its hash is saved, and an edit still shows.
    run { "sleep", "4" }
    assert.are.same({ "disk", "disk" }, { cache_word(), cache_word() })
    assert.is_true(path.isfile(cache .. "/v1/hashes"))
    in_builtins("cp -p $f old; LC_ALL=C sed s/XYZ/XYW/ old >$f; touch -r old $f")
    assert.are.equal("miss", cache_word())
    in_builtins("printf x >>$f")
    assert.are.equal("miss", cache_word())
  end)
end)

describe("an architecture", function()
  local function refused(id, ...)
    return support.raises("usage", function()
      gpu.context(id)
    end, ...)
  end

  local function assert_names_both(from, to)
    local binary = gpu.context(from):program(KERNEL):build():binary()
    local program, reason = gpu.context(to):program_from_binary(binary)
    assert.is_nil(program)
    assert.matches(
      ("for %s, but the device is %s"):format(from:match(":(.*)"), to:match(":(.*)")),
      reason,
      1,
      true
    )
  end

  it("that hiprtc lacks is an error that lists those it has #hip", function()
    refused("hip:gfx9999", "'gfx9999'", "gfx906", "gfx90a", "gfx1030")
    for _, malformed in ipairs { "", "gfx90a:", "gfx90a:xnack", "gfx1030:xnack+", "gfx90a -O1" } do
      refused("hip:" .. malformed, "has no architecture")
    end
  end)

  it("that NVRTC lacks is an error that lists those it has #cuda", function()
    local dropped = compilers.is_at_least("cuda", 12, 0) and "sm_35" or "sm_30"
    for _, arch in ipairs { "sm_9999", dropped, "sm_80a", "compute_90", "sm_090", "gfx90a" } do
      refused("cuda:" .. arch, ("'%s'"):format(arch), "sm_80", "sm_90")
    end
  end)

  it("of AMD may have features, and its code is refused by another #hip", function()
    assert_names_both("hip:gfx90a:xnack+", "hip:gfx90a:xnack-")
    assert_names_both("hip:gfx90a", "hip:gfx1030")
  end)

  it("of NVIDIA may have a suffix, and its code is refused by another #cuda", function()
    if compilers.is_at_least("cuda", 12, 0) then
      assert.matches(
        ".target sm_90a",
        gpu.context("cuda:sm_90a"):program(KERNEL):build():disassemble()
      )
    else
      refused("cuda:sm_90a", "'sm_90a'")
    end
    assert_names_both("cuda:sm_90", "cuda:sm_80")
    assert_names_both(
      "cuda:sm_80",
      compilers.is_at_least("cuda", 12, 8) and "cuda:sm_120" or "cuda:sm_90"
    )
  end)
end)

describe("one script #hip #cuda", function()
  it("builds one source for all three back ends at once, and runs it on OpenCL", function()
    local context <close> = gpu.context { devices = { support.opencl, "hip:gfx90a", "cuda:sm_90" } }
    local builds, failures = context
      :program("#include <gpulua.h>\nGPU_KERNEL void k(GPU_GLOBAL float *p) { p[0] *= p[1]; }")
      :build_devices()
    assert.are.same({}, failures)
    assert.are.same({ "amdgcn", "ptx" }, { builds[2]:audit().format, builds[3]:audit().format })
    local values = context:buffer("f32", { 6, 7 })
    builds[1]:kernel("k"):launch({ global = 1 }, values)
    assert.are.equal(42, values:read()[1])
  end)
end)
