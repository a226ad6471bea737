-- Files with host code, which nvcc and hipcc build.

local gpu = require "gpulua"
local support = require "spec.support"

local APPLICATION = [[
#ifdef __HIP__
#include <hip/hip_runtime.h>
#endif
#include <cstdio>
#include <scale.h>
namespace app {
template <class T> __global__ void fill(T *x, T value) { x[threadIdx.x] = value; }
__global__ void axpy(const float *x, float *y, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] = (x[i] * x[i] + y[i]) / SCALE;
}
}
int main() {
  app::axpy<<<1, 32>>>(nullptr, nullptr, 0);
  app::fill<float><<<1, 32>>>(nullptr, 1.0f);
  std::printf("%s\n", __FILE__);
}
]]

local function application(device, header)
  local directory = support.directory() .. "/à b"
  assert(require("lfs").mkdir(directory))
  assert(require("lfs").mkdir(directory .. "/first"))
  support.write(directory .. "/main.cu", "\xEF\xBB\xBF" .. APPLICATION:gsub("\n", "\r\n"))
  support.write(directory .. "/scale.h", header or "#define SCALE 3.0f\n")
  local include_dirs = { directory .. "/first", directory }
  return gpu.context(device):program { file = directory .. "/main.cu", include_dirs = include_dirs },
    directory
end

local function names_of(build)
  local names = {}
  for index, symbol in ipairs(build:symbols()) do
    names[index] = symbol.name
  end
  table.sort(names)
  return names
end

local compilers = {
  {
    name = "nvcc",
    own = "nvrtc",
    device = "cuda:sm_90",
    fused = "fma%.rn%.f32",
    appended = "NVCC_APPEND_FLAGS",
  },
  {
    name = "hipcc",
    own = "hiprtc",
    device = "hip:gfx90a",
    fused = "v_fmac?_f32",
    appended = "HIPCC_COMPILE_FLAGS_APPEND",
  },
}

for _, compiler in ipairs(compilers) do
  local name, device = compiler.name, compiler.device
  local variable = "GPULUA_" .. name:upper()

  local function build(source, settings)
    return gpu.context(device):program({ source = source, compiler = name }):build(settings)
  end

  describe(("%s #%s"):format(name, name), function()
    it("builds a file with a main, and caches it for as long as its headers stay", function()
      local program, directory = application(device)
      local made = program:build { kernels = { "app::fill<unsigned>" } }
      assert.matches("^" .. name .. " %d", made.device.toolchain)
      assert.are.same({ "app::axpy", "app::fill<float>", "app::fill<unsigned>" }, names_of(made))
      assert.is_true(made.conformant)
      assert.are.same({}, made:audit().violations)

      local function run(command)
        local words = { "--device", device, "--kernel", "app::fill<unsigned>" }
        table.move({ "-I", directory .. "/first", "-I", directory }, 1, 4, 5, words)
        table.insert(words, directory .. "/main.cu")
        table.move(words, 1, #words, #command + 1, command)
        return support.gpulua(command, { env = { GPULUA_CACHE = "require" } })
      end
      assert.matches("cache disk, conformant", run({ "build" }).stdout)
      support.write(directory .. "/first/cstdio", "")
      assert.matches("first/cstdio appeared", run({ "cache", "explain" }).stdout)
      os.remove(directory .. "/first/cstdio")
      support.write(directory .. "/scale.h", "#define SCALE 5.0f\n")
      assert.matches("scale.h changed", run({ "cache", "explain" }).stdout)
      assert.matches("is not in the cache", run({ "build" }).stderr)
    end)

    it("says what to install if it is missing", function()
      local _, directory = application(device)
      local result = support.gpulua(
        { "build", "--device", device, "-I", directory, directory .. "/main.cu" },
        { env = { [variable] = directory .. "/absent" } }
      )
      assert.matches("main.cu has host code, which %a+ cannot build, and " .. name, result.stderr)
      assert.matches("unavailable error: .*install .*Debian's", result.stderr)
    end)

    it("leaves a main that is hidden from " .. compiler.own .. " to that", function()
      local source = "__global__ void k() {}\n#ifdef TEST\nint main() { k<<<1, 1>>>(); }\n#endif\n"
      local context = gpu.context(device)
      local chosen = context:program(source):build()
      assert.are.equal(context.device, chosen.device)
      local named = context:program { source = source, compiler = compiler.own }
      assert.are.equal(chosen.key, named:build().key)
    end)

    it("sees a header appear in a directory that its variable names #slow", function()
      local source = "#if __has_include(<late.h>)\n#error found\n#endif\n__global__ void k() {}"
      local directory = support.directory { ["k.cu"] = source }
      local function run()
        local words = { "build", "--device", device, "--compiler", name, directory .. "/k.cu" }
        return support.gpulua(
          words,
          { env = { [compiler.appended] = "-I" .. directory .. "/new" } }
        )
      end
      assert.are.equal(0, run().status)
      assert(require("lfs").mkdir(directory .. "/new"))
      support.write(directory .. "/new/late.h", "")
      assert.matches("found", run().stderr)
    end)

    it("fuses only where that is waived #slow", function()
      local source = "__global__ void k(float *x) { x[0] = x[1] * x[2] + x[3]; }"
      assert.not_matches(compiler.fused, build(source):disassemble())
      local waived = build(source, { policy = support.waive "contraction" })
      assert.matches(compiler.fused, waived:disassemble())
    end)

    it("screens headers, and names the line #slow", function()
      local program, directory = application(device, "\n#define SCALE __expf(1.0f * n)\n")
      local err = support.raises("fp_policy", function()
        program:build { policy = gpu.policy { intrinsics = "refuse" } }
      end, "__expf")
      assert.matches(directory, err.file, 1, true)
      support.write(directory .. "/scale.h", "\n#pragma STDC FP_CONTRACT ON\n#define SCALE 1\n")
      err = support.raises("fp_policy", function()
        program:build()
      end, "FP_CONTRACT")
      assert.are.same({ directory .. "/scale.h", 2 }, { err.file, err.line })
    end)

    it("takes over the math functions of device code, beside host code #slow", function()
      local source = [[
        #include <cmath>
        #include <limits>
        #include <vector>
        __global__ void exact(float *x) { x[0] = expf(x[1]); }
        float host(std::vector<float> &v) {
          return std::min(expf(v[0]), std::numeric_limits<float>::max());
        }]]
      local estimate = name == "nvcc" and "ex2%.approx" or "v_exp_f32"
      local made = build(source, { policy = gpu.policy { reproducible = true } })
      assert.is_true(made.reproducible)
      assert.not_matches(estimate, made:disassemble())
      assert.matches(estimate, build(source):disassemble())
    end)
  end)
end

describe("a program's compiler", function()
  it("must be one of its device's #cuda", function()
    support.raises("usage", function()
      gpu.context("cuda:sm_90"):program({ source = "", compiler = "hipcc" }):build()
    end, "cuda:sm_90 compiles with nvrtc or nvcc, not with 'hipcc'")
    support.raises("usage", function()
      gpu.context(support.opencl):program({ source = "", compiler = "nvcc" }):build()
    end, "leave out compiler")
  end)
end)

describe("nvcc alone #nvcc", function()
  local function program(source)
    return gpu.context("cuda:sm_90"):program { source = source, compiler = "nvcc" }
  end

  it("refuses relaxing options, wherever they are", function()
    local file = support.directory { flags = "-O3 --ftz=true" } .. "/flags"
    for _, options in ipairs { "--use_fast_math", "-Xptxas -v,--fmad=true", "-optf " .. file } do
      support.raises("fp_policy", function()
        program(""):build { options = options }
      end)
    end
    local result = support.gpulua(
      { "build", "--device", "cuda:sm_90", "--compiler", "nvcc", file },
      { env = { NVCC_APPEND_FLAGS = "--use_fast_math" } }
    )
    assert.are.equal(3, result.status)
    assert.matches("NVCC_APPEND_FLAGS", result.stderr)
    support.raises("usage", function()
      program(""):build { options = { "--std=c++17;true" } }
    end, "to a shell")
  end)

  it("finds each option of an item that has several", function()
    for _, item in ipairs { "-ftz true", "-O3 --use_fast_math", "-gencode=code=sm_90 -fmad=true" } do
      support.raises("fp_policy", function()
        program(""):build { options = { item } }
      end)
    end
  end)

  local function run(source, env, ...)
    local file = support.directory { ["k.cu"] = source } .. "/k.cu"
    return support.gpulua({ "build", "--device", "cuda:sm_90", file, ... }, { env = env })
  end

  it("lets no variable slip a macro or a header in through the host's compiler #slow", function()
    local source = "__global__ void k() {}\nint main() { k<<<1, 1>>>(); }"
    local result = run(source, { NVCC_APPEND_FLAGS = "-Xcompiler=-Wp,-D__USE_FAST_MATH__" })
    assert.are.equal(3, result.status)
    local header = support.directory { ["h.h"] = "#error unwatched" } .. "/h.h"
    result = run(source, { NVCC_PREPEND_FLAGS = "-Xcompiler -include," .. header })
    assert.are.same({ 0, "" }, { result.status, result.stderr })
  end)

  it("keeps TMPDIR from its shell", function()
    local directory = support.directory() .. "/$(true)"
    assert(require("lfs").mkdir(directory))
    local result = run("", { TMPDIR = directory }, "--compiler", "nvcc")
    assert.matches("set TMPDIR to another directory", result.stderr)
  end)

  it("takes over a kernel that counts on the headers that it includes unasked #slow", function()
    local source = "__global__ void k(float *x, uint n) { x[n] = INFINITY; }"
    local lacking = run(source, { GPULUA_NVCC = "/absent" })
    assert.matches('compile error: .*"uint" is undefined', lacking.stderr)
    assert.matches("conformant", run(source).stdout)
  end)

  it("misses if one of the toolkit's headers is edited, with its size kept #slow", function()
    local directory = support.directory() .. "/include/c++/1"
    assert(require("pl.dir").makepath(directory))
    support.write(directory .. "/initializer_list", "// 1")
    local made = program(('#include "%s/initializer_list"\n'):format(directory))
    assert.are.same({ "miss", "memory" }, { made:build().cache, made:build().cache })
    support.write(directory .. "/initializer_list", "bad;")
    support.raises("compile", function()
      made:build()
    end)
  end)

  it("takes the host's compiler from its variables", function()
    local directory = support.directory { ["k.cu"] = "__global__ void k() {}" }
    local function build(env)
      local words = { "build", "--device", "cuda:sm_90", "--compiler", "nvcc" }
      table.insert(words, directory .. "/k.cu")
      return support.gpulua(words, { env = env })
    end
    for _, variable in ipairs { "NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS" } do
      assert.matches("absent was not found", build({ [variable] = "-ccbin absent" }).stderr)
    end
    local result = build { NVCC_PREPEND_FLAGS = " -ccbin=g++", NVCC_CCBIN = "absent" }
    assert.are.same({ 0, "" }, { result.status, result.stderr })
  end)

  it("takes a project's options, keeps defines as text, and repairs std::min #slow", function()
    local source = program [[
      #include <algorithm>
      #include <cstdio>
      static_assert(sizeof(TEXT) == sizeof("a,b $(c) `d`"), "");
      __global__ void k(float *x) { x[0] = std::min(0.0f, x[1]); }
      #define CHECK(condition) if (!(condition)) puts(#condition)
      void run(float *x) {
        k << <1, 1 >> > (x);
        for (int i = 0; i < 2; i++) { CHECK(x[i] < 1.0f); }
      }]]
    local options = {
      "-gencode=arch=compute_90,code=sm_90",
      "-Xcompiler=-fPIC,-Wall",
      "--expt-relaxed-constexpr",
      "--extended-lambda",
      '-DTEXT="a,b $(c) `d`"',
    }
    local strict = source:build { options = options }
    assert.are.same({ true, {} }, { strict.conformant, strict.warnings })
    local minimum_with_zero = "min%.f32[^\n]*0f00000000"
    assert.not_matches(minimum_with_zero, strict:disassemble())
    local policy = support.waive("signed_zeros", "finite_math")
    local waived = source:build { options = options, policy = policy }
    assert.matches(minimum_with_zero, waived:disassemble())
  end)

  it("doubts a comparison that it cannot repair, if that is in device code #slow", function()
    local made = program([[
      #define PICK(condition, a, b) (sizeof #condition && (condition) ? a : b)
      KERNEL void k(float *x) { x[0] = PICK(x[1] < 0.0f, x[1], 0.0f);
      #ifdef NESTED
        k<<<1, 1>>>(x);
      #endif
      }
      int main() { k<<<1, 1>>>(nullptr); }]]):build { defines = { KERNEL = "__global__" } }
    assert.are.equal("unverified", made.fp.signed_zeros)
    assert.matches(":2: .*PICK makes a string", made.warnings[1])
  end)

  it("gives its builds to a driver, and to an experiment's process #slow", function()
    local _, directory = application "cuda:sm_90"
    local code = [[
      local core = require "gpulua.core"
      local context = gpu.context("cuda:0")
      local build = context:program({ file = "main.cu", include_dirs = { "." } }):build()
      local copy = core.import_build(context, core.export_build(build))
      copy:kernel("app::axpy"):launch({ grid = 1, block = 1 }, gpu.null, gpu.null, 0)
      print(copy.key == build.key, copy.device.toolchain)]]
    local env = { LD_LIBRARY_PATH = support.build_dir .. "/fixtures/cuda" }
    assert.matches("launch.*true\tnvcc", (support.script(code, { env = env, cwd = directory })))
  end)
end)

describe("hipcc alone #hipcc", function()
  it("repairs AMD's code, and leaves the host's square roots alone #slow", function()
    local program = gpu.context("hip:gfx90a"):program {
      compiler = "hipcc",
      source = [[
        __global__ void k(_Float16 *x) { x[0] = x[1] / x[2]; }
        double on_host(float x) { return __builtin_sqrtf(x) + __builtin_sqrt(x); }]],
    }
    local strict = program:build()
    assert.is_true(strict.conformant)
    assert.matches("v_div_fixup_f32", strict:disassemble())
    local waived = program:build { policy = support.waive "div_sqrt" }
    assert.not_matches("v_div_fixup_f32", waived:disassemble())
  end)
end)

describe("a file with a main, on a GPU #gpu #nvcc", function()
  local n = 1 << 16
  local function f32(value)
    return (string.unpack("f", string.pack("f", value)))
  end

  it("has kernels that Lua can launch, and that round as the host does", function()
    local cuda = support.gpu "cuda"
    if not cuda then
      return pending "needs an NVIDIA GPU"
    end
    local program = application(cuda)
    local context, build = program.context, program:build()
    local x, y = gpu.array("f32", n):random(1), gpu.array("f32", n):random(2)
    local expected = gpu.array("f32", n)
    for i = 1, n do
      expected[i] = f32(f32(x[i] * x[i]) + y[i]) / 3
    end
    local function mismatches(made)
      local output = context:buffer("f32", y)
      made
        :kernel("app::axpy")
        :launch({ grid = n // 256, block = 256 }, context:buffer("f32", x), output, n)
      return gpu.compare(output:read(), expected).mismatches
    end
    assert.are.equal(0, mismatches(build))
    assert.is_true(mismatches(program:build { policy = support.waive "contraction" }) > 0)

    local filled = context:buffer("f64", 2)
    build:kernel("app::fill<double>"):launch({ grid = 1, block = 2 }, filled, 2.5)
    assert.are.equal(2.5, filled:read()[2])
  end)

  it("shows the error and the time of --use_fast_math in an experiment", function()
    local cuda = support.gpu "cuda"
    if not cuda then
      return pending "needs an NVIDIA GPU"
    end
    local result = gpu.experiment {
      program = application(cuda),
      kernel = "app::axpy",
      launch = { grid = n // 256, block = 256 },
      args = { gpu.array("f32", n):random(1), gpu.out(gpu.array("f32", n):random(2)), n },
      variants = { { name = "fast", options = "--use_fast_math" } },
      waive = true,
    }
    local strict, fast = result.rows[1], result.rows[2]
    assert.are.same({ "ok", "ok" }, { strict.status, fast.status }, fast.message)
    assert.are.same({ 0, true, false }, { strict.mismatches, strict.conformant, fast.conformant })
    assert.is_true(fast.mismatches > 0 and fast.max_ulp >= 1 and fast.seconds > 0)
    assert.matches("^nvcc", result.devices[1].toolchain)
  end)

  it("passes the doctor's probes", function()
    local cuda = support.gpu "cuda"
    if not cuda then
      return pending "needs an NVIDIA GPU"
    end
    for _, check in ipairs(require "gpulua.doctor.device"(gpu.context(cuda), "nvcc")) do
      assert.are.equal("holds", check.result, check.rule)
    end
  end)
end)
