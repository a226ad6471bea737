-- The versions and layouts of NVRTC that people have, with GPUs from the stand-in driver.

local compilers = require "spec.support.compilers"
local gpu = require "gpulua"
local lfs = require "lfs"
local path = require "pl.path"
local support = require "spec.support"

-- scripts/specs sets these to prefixes. That NVRTC 12 has sm_50 to sm_90.
local NVRTC_12, NVRTC_13 = os.getenv "SPEC_NVRTC_12", os.getenv "SPEC_NVRTC_13"

local HALVES = [[
#include <cuda_fp16.h>
extern "C" __global__ void k(__half *p) { p[0] = p[1] * p[2] + p[3]; }
]]

local function run(words)
  local result = support.execute(words)
  assert.are.equal(0, result.status, result.stderr)
  return result.stdout:match("[^\n]*")
end

-- Runs code in a process that has only these settings, and a GPU of that capability if one is given.
local function script(code, settings)
  local env = { LD_LIBRARY_PATH = support.build_dir .. "/fixtures/cuda" }
  for name in ("GPULUA_NVRTC CUDA_HOME CUDA_PATH CONDA_PREFIX VIRTUAL_ENV"):gmatch("%S+") do
    env[name] = false
  end
  for name, value in pairs(settings) do
    env[name] = name == "LD_LIBRARY_PATH" and env[name] .. ":" .. value or tostring(value)
  end
  local output, warnings = support.script(code, { env = env })
  return (output:gsub("set context\n", "")), warnings
end

describe("a GPU that is newer than NVRTC #nvrtcs", function()
  local function on_sm_120(source, code, cache)
    local prelude = ([[
      local context = gpu.context("cuda:0")
      local program = context:program(%q)
    ]]):format(source)
    return script(
      prelude .. code,
      { GPULUA_NVRTC = NVRTC_12, GPU_CAPABILITY = 120, GPULUA_CACHE_DIR = cache }
    )
  end

  it("gets PTX for the newest architecture, with its kernels and their parameters", function()
    local output = on_sm_120(
      [[
        extern "C" __global__ void plain(float *p, double x) { *p = x; }
        template <class T> __global__ void generic(T *p, T x) { *p = x; }
      ]],
      [[
        local build = program:build()
        print(context.device.arch, build.conformant, build:binary():match("%.target (%S+)"))
        print(build.log:match("no sm_120.*compute_90") ~= nil, build:binary() == build:disassemble())
        build:kernel("plain"):launch({ global = 1 }, gpu.null, 0.5)
        local generic = build:kernel("generic<short>")
        print(select(2, pcall(generic.launch, generic, { global = 1 }, gpu.null, gpu.f64(1))).kind)
        print(context:program_from_binary(build:binary()):build():symbols()[1].name)
      ]]
    )
    assert.matches("^sm_120\ttrue\tsm_90\ntrue\ttrue\ncompile PTX\nlaunch 1x1x1", output)
    assert.matches("\ncompile PTX\nusage\n.*plain$", output)
  end)

  it("has entries of its own, whose hits start no worker", function()
    local cache = support.directory() .. "/cache"
    local code = [[
      local build = program:build()
      local id = io.open("/proc/self/stat"):read("n")
      local children = io.open(("/proc/%d/task/%d/children"):format(id, id)):read("a")
      local older = gpu.context("cuda:sm_90"):program(%q):build()
      print(build.cache, children ~= "", build:binary():sub(1, 2), older.cache, older:binary():sub(2, 4))
    ]]
    code = code:gsub("%%q", "[=[" .. HALVES .. "]=]")
    assert.are.equal("miss\ttrue\t//\tmiss\tELF", (on_sm_120(HALVES, code, cache)))
    assert.are.equal("disk\tfalse\t//\tdisk\tELF", (on_sm_120(HALVES, code, cache)))
  end)

  it("leaves the driver nothing to fuse or flush, unless the rules are waived", function()
    local source = HALVES
      .. [[
      #include <cuda_bf16.h>
      __global__ void pairs(__half2 *p) { p[0] = p[1] * p[2] - p[3]; }
      __global__ void brains(__nv_bfloat16 *p) { p[0] = p[1] * p[2] + p[3]; }
      __global__ void floats(float *p) { p[0] = p[1] * p[2] + p[3] / 4; }
      __global__ void meant(float *p) { p[0] = fmaf(p[1], 4, p[2]); }
      __global__ void assembly(float *p) {
        asm("{.reg .pred q; setp.gt.f32 q,%1,%0; @q mul.f32 %0,%0,%1;add.f32 %0,%0,%1;}" : "+f"(*p) : "f"(p[1]));
      }
    ]]
    local function counts(settings)
      local code = [[
        local build, lines = program:build(%s), {}
        for _, kernel in ipairs(build:audit().kernels) do
          lines[#lines + 1] = ("%%s %%d %%d %%s"):format(kernel.name, #kernel.fusable, #kernel.fused, kernel.denormals)
        end
        table.sort(lines)
        print(build.conformant, #build:audit().violations, table.concat(lines, ", "))
      ]]
      return (on_sm_120(source, code:format(settings)))
    end
    assert.are.equal(
      "true\t0\tassembly 0 0 kept, brains 0 0 kept, floats 0 0 kept, k 0 0 kept, meant 0 1 kept, pairs 0 0 kept",
      counts "{}"
    )
    assert.matches(
      "^false\t0\tassembly 2 0 kept, brains 2 0 kept, floats %d 1 flushed, k 2 0 kept, .* pairs 2 0",
      counts '{ options = "--ftz=true", policy = { waive = { "contraction", "denormals" }, reason = "a control" } }'
    )
  end)

  it("leaves contraction unverified where the PTX cannot be repaired", function()
    local output, warnings = on_sm_120(
      [[__global__ void k(float *p) { asm("mul .f32 %0, %0, %0;" : "+f"(*p)); }]],
      "print(program:build().fp.contraction)"
    )
    assert.are.equal("unverified", output)
    assert.matches("rounding mode", warnings)
  end)
end)

describe("of several NVRTCs #nvrtcs", function()
  local CODE = [[
    local context = gpu.context("cuda:0")
    local build = context:program('extern "C" __global__ void k() {}'):build()
    print(context.device.toolchain:match("%d+"), build:binary():sub(2, 4), build:disassemble():match("%.target (%S+)"))
  ]]

  local function with(first, second, capability, driver, code)
    local env = { LD_LIBRARY_PATH = first .. "/lib", CUDA_HOME = second }
    env.GPU_CAPABILITY, env.GPU_DRIVER_VERSION = capability, driver
    return (script(code or CODE, env))
  end

  it("a GPU gets the first that knows it", function()
    assert.are.equal("12\tELF\tsm_70", with(NVRTC_13, NVRTC_12, 70))
    assert.are.equal("13\tELF\tsm_120", with(NVRTC_12, NVRTC_13, 120))
    assert.are.equal("12\tELF\tsm_90", with(NVRTC_12, NVRTC_13, 90))
    assert.are.equal("13\tELF\tsm_90", with(NVRTC_13, NVRTC_12, 90))
  end)

  it("a GPU gets one whose code its driver loads", function()
    assert.are.equal("12\tELF\tsm_90", with(NVRTC_13, NVRTC_12, 90, 12020))
  end)

  it("each target of one script gets its own, also from one directory", function()
    local both = support.directory()
    run {
      "sh",
      "-c",
      'ln -s "$1"/lib/libnvrtc*.so.* "$2"/lib/libnvrtc*.so.* "$0"',
      both,
      NVRTC_12,
      NVRTC_13,
    }
    local code = [[
      for _, arch in ipairs { "sm_70", "sm_90", "sm_120" } do
        local context = gpu.context("cuda:" .. arch)
        local listing = context:program("__global__ void k() {}"):build():disassemble()
        io.write(context.device.toolchain:match("%d+"), "=", listing:match("release (%d+)"), " ")
      end
    ]]
    assert.are.equal("12=12 13=13 13=13 ", (script(code, { GPULUA_NVRTC = both })))
  end)

  it(
    "the one that is named is the only one, and says what to do for a GPU that it has dropped",
    function()
      local code = [[
      local program = gpu.context("cuda:0"):program("")
      print(select(2, pcall(program.build, program)))
    ]]
      local output =
        script(code, { GPULUA_NVRTC = NVRTC_13, CUDA_HOME = NVRTC_12, GPU_CAPABILITY = 70 })
      assert.matches(
        "^unavailable.*NVRTC 13 no longer compiles for sm_70: install an earlier",
        output
      )
    end
  )
end)

-- Lays out the NVRTC at `library` as pip does, in a new virtual environment. Gives that, and the
-- directory of the library. Files that gpulua resolves are hard links, or it would leave the layout.
local function pip_install(library, with_cccl)
  library = run { "realpath", library }
  local directory = path.dirname(library)
  local builtins = run { "sh", "-c", 'ls "$0"/libnvrtc-builtins.so.*', directory }
  local major, minor = builtins:match("%.so%.(%d+)%.(%d+)[.%d]*$")
  local include = directory .. "/../include"
  include = path.exists(include .. "/cuda_fp16.h") and include or directory .. "/../../include"

  local environment = support.directory() .. "/a [virtual] environment"
  local function place(package, folder)
    package = tonumber(major) >= 13 and "cu" .. major or package
    local made = ("%s/lib/python3.12/site-packages/nvidia/%s/%s"):format(
      environment,
      package,
      folder
    )
    run { "mkdir", "-p", made }
    return made
  end
  local function hard_link(from, to)
    run { "sh", "-c", 'ln -L "$0" "$1" 2>/dev/null || cp "$0" "$1"', from, to }
  end

  local lib = place("cuda_nvrtc", "lib")
  hard_link(library, lib .. "/libnvrtc.so." .. (major == "11" and "11.2" or major))
  hard_link(builtins, ("%s/libnvrtc-builtins.so.%s.%s"):format(lib, major, minor))
  local runtime, cccl = place("cuda_runtime", "include"), place("cuda_cccl", "include")
  hard_link(include .. "/cuda_fp16.h", runtime .. "/cuda_fp16.h")
  local packages = { crt = false }
  for name in ("cccl cub cuda nv thrust"):gmatch("%S+") do
    packages[name] = with_cccl and cccl or false
  end
  for name in lfs.dir(include) do
    if packages[name] ~= false then
      lfs.link(include .. "/" .. name, (packages[name] or runtime) .. "/" .. name, true)
    end
  end
  return environment, lib
end

describe("pip's NVRTC", function()
  local BUILD = [[
    local context = gpu.context("cuda:%s")
    print(context.device.toolchain, context:program(%q):build { options = "--std=c++17" }.conformant)
  ]]

  local function under_test()
    local expected = gpu.context("cuda:sm_90").device.toolchain .. "\ttrue"
    return os.getenv "GPULUA_NVRTC" or "/usr/local/cuda/lib64/libnvrtc.so", expected
  end

  it(
    "builds with cuda_fp16.h from the packages that are advised, however it is named #cuda",
    function()
      local library, expected = under_test()
      local environment, lib = pip_install(library)
      local file = run { "sh", "-c", 'ls "$0"/libnvrtc.so.*', lib }
      local code, cache = BUILD:format("sm_90", HALVES), support.directory() .. "/cache"
      for _, name in ipairs {
        file,
        lib,
        lib .. "/..",
        lib .. "/../..",
        lib .. "/../../..",
        environment,
      } do
        assert.are.equal(
          expected,
          script(code, { GPULUA_NVRTC = name, GPULUA_CACHE_DIR = cache }),
          name
        )
      end
    end
  )

  it("has libcu++ once its package is there #cuda", function()
    local library, expected = under_test()
    local code = BUILD:format("sm_90", support.unique() .. "#include <cuda/std/cstdint>")
    assert.are.equal(expected, (script(code, { GPULUA_NVRTC = pip_install(library, true) })))
  end)

  it("names the package that a C++ header needs, and needs none for C's #cuda", function()
    local library = under_test()
    local printed = script(
      [[
      local context = gpu.context "cuda:sm_90"
      context:program("#include <cstdint>\n#include <limits>\n__global__ void k() {}"):build()
      local program = context:program "#include <type_traits>"
      print(select(2, pcall(program.build, program)).message)]],
      { GPULUA_NVRTC = pip_install(library) }
    )
    assert.matches("<type_traits> needs libcu++: install conda-forge's cuda-cccl", printed, 1, true)
  end)

  it("is found in the active virtual environment #nvrtcs", function()
    -- Any NVRTC of the system's comes first, but version 13 has no sm_70.
    local environment = pip_install(NVRTC_12 .. "/lib/libnvrtc.so.12")
    local output = script(BUILD:format("sm_70", HALVES), { VIRTUAL_ENV = environment })
    assert.matches("^NVRTC 12.%d+\ttrue$", output)
  end)

  it("of CUDA 11 takes its version from the built-ins", function()
    local directory = support.directory { ["empty.c"] = "" }
    for _, name in ipairs { "libnvrtc.so.11.2", "libnvrtc-builtins.so.11.8" } do
      run {
        "cc",
        "-shared",
        "-Wl,-soname," .. name,
        "-o",
        directory .. "/" .. name,
        directory .. "/empty.c",
      }
    end
    local code = 'print(gpu.context("cuda:sm_90").device.toolchain)'
    assert.are.equal("NVRTC 11.8", (script(code, { GPULUA_NVRTC = directory })))
  end)
end)

describe("options that come twice #cuda", function()
  it("are accepted, and the last one counts", function()
    local program =
      gpu.context("cuda:sm_90"):program "__global__ void k(float *p) { p[0] = p[1] * p[2] + p[3]; }"
    local function fused(options, policy)
      return #program:build({ options = options, policy = policy }):audit().kernels[1].fused
    end
    assert.are.equal(0, fused "-fmad=false --ftz false --prec-div=true --prec-sqrt=true -w -w")
    assert.are.equal(0, fused("--fmad=true -fmad=false", support.waive "contraction"))
    assert.are.equal(1, fused("--fmad=false -fmad=true", support.waive "contraction"))
  end)
end)

describe("a kernel's shared memory #cuda", function()
  local SOURCE = [[
    #define KERNEL(name, declaration) \
      __global__ void name(float *p) { declaration; s[threadIdx.x] = *p; __syncthreads(); *p = s[1]; }
    KERNEL(small, __shared__ float s[64])
    KERNEL(large, __shared__ float s[512])
    KERNEL(dynamic, extern __shared__ float s[])
    __global__ void none() {}
  ]]

  it("leaves out what the driver reserves", function()
    local newest = compilers.is_at_least("cuda", 12, 8) and "sm_120" or nil
    for _, arch in ipairs { "sm_80", "sm_90", newest } do
      for _, options in ipairs { "", "-G" } do
        local sizes = {}
        local build = gpu.context("cuda:" .. arch):program(SOURCE):build { options = options }
        for _, kernel in ipairs(build:audit().kernels) do
          sizes[kernel.name] = kernel.shared_bytes
        end
        assert.are.same(
          { small = 256, large = 2048, dynamic = 0, none = 0 },
          sizes,
          arch .. options
        )
      end
    end
  end)
end)
