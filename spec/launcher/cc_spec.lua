local path = require "pl.path"
local split = require("gpulua.core").split_options
local support = require "spec.support"

local AXPY = "__global__ void k(float *x) { x[0] = x[1] * x[2] + x[3] / x[4]; }\n"

local function cc(directory, line, env, stdin)
  local options = { cwd = directory, env = env, stdin = stdin }
  return support.gpulua({ "cc", table.unpack(split(line)) }, options)
end

local function succeeds(directory, line, env)
  local result = cc(directory, line, env)
  assert.are.equal(0, result.status, result.stderr)
  return result.stderr
end

local function fails(status, result, ...)
  assert.are.equal(status, result.status, result.stderr)
  for _, fragment in ipairs { ... } do
    assert.matches(fragment, result.stderr, 1, true)
  end
end

local function count(text, fragment)
  return select(2, text:gsub(fragment:gsub("%p", "%%%0"), ""))
end

local function executable(directory, name, script)
  support.execute { "chmod", "+x", support.write(directory .. "/" .. name, "#!/bin/sh\n" .. script) }
end

describe("gpulua cc", function()
  it("says what is wrong with its own command line", function()
    local directory = support.directory()
    fails(2, cc(directory, ""), "needs a command of nvcc, hipcc or Clang")
    fails(2, cc(directory, "g++ -c a.cpp"), "not 'g++ -c'")
    fails(2, cc(directory, "--waive contraction nvcc"), "--waive needs a --reason")
    fails(2, cc(directory, "--overide nvcc"), "--override")
    fails(2, cc(directory, "nvcc -optf absent k.cu"), "absent")
    fails(1, cc(directory, "./nvcc a.o"), "cannot run ./nvcc: No such file")
  end)

  it("leaves a script called cc to run, unless a compiler is named", function()
    local directory = support.directory { cc = "print('script', ...)" }
    assert.are.equal("script\n", cc(directory, "").stdout)
    assert.are.equal("script\t--help\tx\n", cc(directory, "--help x").stdout)
    fails(3, cc(directory, "nvcc --ftz=true k.cu"), "denormals")
  end)

  it("refuses each option that relaxes device code, wherever it is", function()
    local directory = support.directory { flags = "-O2\r\n-prec-div false\r\n" }
    local env = { NVCC_APPEND_FLAGS = "-arch=sm_90 --fmad=true", PTXAS_FLAGS = "-z" }
    local result = cc(directory, "nvcc -Xcompiler -Ofast -optf flags -Xptxas -v,-y k.cu", env)
    fails(
      3,
      result,
      "option -prec-div false in flags breaks the rule div_sqrt",
      "option -Xptxas=-y breaks the rule known_options",
      "option --fmad=true in the environment variable NVCC_APPEND_FLAGS breaks",
      "option -z in the environment variable PTXAS_FLAGS",
      "gpulua cc --waive div_sqrt"
    )
    assert.are.equal(4, count(result.stderr, " breaks "))
  end)

  it("finds device code that no name on the command line shows", function()
    local directory = support.directory { ["p.lua"] = "return { warnings = 'error' }" }
    for _, added in ipairs { "-x cu", "k.cu" } do
      fails(3, cc(directory, "nvcc --ftz=true k.cpp", { NVCC_APPEND_FLAGS = added }), "denormals")
    end
    for _, line in ipairs { "nvcc k.cup", "nvcc k.cu k.ptx", "hipcc k.cui" } do
      local message = ("all rules are unverified: %s is a compiler's"):format(line:match("%S+$"))
      fails(3, cc(directory, "--policy p.lua " .. line), message)
    end
  end)

  it("holds its options to the project's policy", function()
    local directory = support.directory { ["p.lua"] = "return {}" }
    fails(3, cc(directory, "--policy p.lua --waive all --reason r nvcc k.cu"), "p.lua")
    local result = cc(directory, "nvcc --ftz=true k.cu", { GPULUA_POLICY = "p.lua" })
    fails(3, result, "denormals")
    assert.are.equal(0, count(result.stderr, "--waive"))
  end)

  it("hands a link step every word, and gives its status", function()
    local directory = support.directory()
    executable(directory, "nvcc", 'printf "[%s]" "$@"; exit 42')
    local result =
      cc(directory, "./nvcc --use_fast_math 'a b.o' --policy '' -o x" .. (" o.o"):rep(5000))
    assert.are.equal(42, result.status)
    assert.are.equal(
      "[--use_fast_math][a b.o][--policy][][-o][x]" .. ("[o.o]"):rep(5000),
      result.stdout
    )
  end)

  it("passes a signal on, dies of the compiler's, and leaves no files", function()
    local directory, temporary = support.directory(), support.directory()
    local script =
      "trap 'kill $!; touch told; trap - TERM; kill $$' TERM; sleep 60 & kill $PPID; wait"
    executable(directory, "nvcc", script)
    assert.are.equal(128 + 15, cc(directory, "./nvcc k.cu", { TMPDIR = temporary }).status)
    assert.is_true(path.isfile(directory .. "/told"))
    assert.is_true(require("lfs").rmdir(temporary))
  end)
end)

describe("gpulua cc nvcc #nvcc", function()
  local function ptx(directory, policy, options, env)
    local messages =
      succeeds(directory, ("%s nvcc -ptx k.cu %s"):format(policy, options or ""), env)
    return support.read(directory .. "/k.ptx"), messages
  end

  it("overrides options, in files and variables too, and repairs comparisons", function()
    local directory = support.directory {
      ["k.cu"] = "#include <cfloat>\n" .. AXPY .. [[
        __global__ void least(float *x) { x[0] = x[1] < ZERO * FLT_MIN ? x[1] : 0; }]],
      flags = "-DZERO=0 --use_fast_math",
    }
    local env = { NVCC_APPEND_FLAGS = "--fmad=true" }
    local code, messages = ptx(directory, "--override", "-optf flags", env)
    assert.are.equal(2, count(messages, "is overridden and dropped"), messages)
    assert.are.equal(2, count(messages, "\n"), messages)
    local control = ptx(directory, "--waive all --reason control", "-optf flags", env)
    for _, instruction in ipairs { "fma.", ".ftz", "div.approx", "min." } do
      assert.are.equal(0, count(code, instruction), instruction)
      assert.is_true(count(control, instruction) > 0, instruction)
    end
  end)

  it("compiles from standard input to a stream, and quotes lines as they were", function()
    local source = "__global__ void k(float *x) { x[0] = x[1] < 0 ? x[1] : 0; int unused; }\n"
    local directory, line = support.directory(), "nvcc -x cu -ptx - -o /dev/stdout"
    local result = cc(directory, line, nil, source)
    assert.are.same({ 1, 0 }, { count(result.stdout, ".entry"), count(result.stdout, "min.") })
    local control = support.execute(split(line), { cwd = directory, stdin = source })
    assert.are.equal(1, count(control.stdout, "min."))
    local quotation = "\n[^\n]*int unused[^\n]*\n +^\n"
    assert.are.equal(assert(control.stderr:match(quotation)), result.stderr:match(quotation))
    assert.are.equal(0, count(result.stderr, "gpulua"), result.stderr)
  end)

  it("links files that each have expf, beside a full constant memory #slow", function()
    local directory = support.directory {
      ["a.cu"] = [[__constant__ float full[16384]; __device__ float other(float);
        __global__ void k(float *x, int i) { x[0] = expf(full[i]) + other(x[1]); } int main() {}]],
      ["b.cu"] = "__device__ float other(float x) { return expf(x); }",
    }
    assert.are.equal("", succeeds(directory, "--reproducible nvcc -rdc=true a.cu b.cu"))
  end)

  it("leaves host code, its options and the dependency file as they were #slow", function()
    local directory = support.directory {
      ["é h.h"] = AXPY,
      ["k.cu"] = '\xEF\xBB\xBF#include "é h.h"\r\n#include <cstdio>\r\n' .. [[
        int main(int count, char **) { printf("%d %g", __FAST_MATH__, expf(count - 1.0f)); }]],
    }
    local line = "nvcc -Xcompiler -ffast-math k.cu -MD -MP -MF k.d -o k"
    assert.are.equal("", succeeds(directory, "--reproducible " .. line))
    assert.are.equal("1 1", support.execute({ directory .. "/k" }).stdout)
    local dependencies = support.read(directory .. "/k.d")
    support.execute(
      split("nvcc -Xcompiler -ffast-math k.cu -M -MP -MF k.d -MT k"),
      { cwd = directory }
    )
    assert.are.equal(support.read(directory .. "/k.d"), dependencies)
  end)

  it("refuses pragmas and intrinsics in a header, at their lines and once #slow", function()
    local directory = support.directory {
      ["p.lua"] = "return { intrinsics = 'refuse' }",
      ["lib/h.h"] = [[
        #if 0
        #pragma STDC FP_CONTRACT ON
        #endif
        #define FAST(f) __##f
        #pragma STDC FP_CONTRACT ON
        __device__ float f(float x) { return x + HUGE_VALF * FAST(expf)(x); }
        __device__ float g(float x) { return __sinf(x); }]],
      ["k.cu"] = "#include <h.h>\n",
    }
    local result = cc(
      directory,
      "--policy p.lua nvcc -isystem lib -t2 -arch=compute_80 -code=sm_80 -gencode arch=compute_90,code=sm_90 -fatbin k.cu"
    )
    fails(3, result, "h.h:5: #pragma STDC", "h.h:6: __expf is an approx", "h.h:7: __sinf is")
    assert.are.equal(3, count(result.stderr, "gpulua: "), result.stderr)
    assert.is_false(path.isfile(directory .. "/k.fatbin"))
  end)

  it("runs the custom rules on the source and its headers #slow", function()
    local directory = support.directory {
      ["p.lua"] = [[return { rules = { floats = { stage = "source", check = function(program)
        return not program.source:find("double"), "it has a double" end } } }]],
      ["h.h"] = "\ntypedef double real;\n",
      ["k.cu"] = '#include "h.h"\n',
    }
    fails(3, cc(directory, "--policy p.lua nvcc -ptx k.cu"), "h.h:2: the custom rule floats")
  end)

  it("refuses what a wrapper adds, and gives the compiler's own errors #slow", function()
    local directory = support.directory { ["k.cu"] = AXPY, ["bad.cu"] = "\n__device__ int x = y;" }
    executable(directory, "nvcc_wrapper", 'exec nvcc "$@" --use_fast_math')
    fails(
      3,
      cc(directory, "./nvcc_wrapper -ptx k.cu"),
      "option -fast-math, which the compiler hands"
    )
    for _, line in ipairs { "nvcc -ptx bad.cu", "nvcc -arch=sm_1 k.cu" } do
      assert.are.same(support.execute(split(line), { cwd = directory }), cc(directory, line))
    end
  end)

  it("replaces math functions in any spelling, and names those that it cannot #slow", function()
    local directory = support.directory {
      ["k.cu"] = [[#include <cmath>
        #include "h.h"
        __global__ void k(float *x) { x[0] = expf(x[1]) + std::exp(x[2]) + __expf(x[3]); }
        __global__ void more(float *x) { x[0] = unseen(x[1]) + ilogbf(x[2]); }
        __global__ void built_in(double *x) { x[0] = __builtin_ilogb(x[1]); }
        __global__ void unnamed_parameters(double *x) { x[0] = fmax(x[1], x[2]); }]],
      -- As in the C++ library, no file of the user's names this function.
      ["system/s.h"] = "__device__ inline float unseen(float x) { return __builtin_exp2f(x); }",
      ["h.h"] = "#include <s.h>",
    }
    local env = { CPLUS_INCLUDE_PATH = directory .. "/system" }
    local code, messages = ptx(directory, "--reproducible", "", env)
    assert.are.same({ 0, 0 }, { count(code, "ex2."), count(code, "gpulua lacks") })
    local warning = "gpulua: warning: (%S+) has results [^\n]* not reproducible\n"
    assert.are.equal("__builtin_ilogb ilogbf ", (messages:gsub(warning, "%1 ")))
    assert.are.equal(4, count(ptx(directory, "", "", env), "ex2."))
  end)

  it("says what it cannot verify, and fails there if warnings are errors #slow", function()
    local directory =
      support.directory { ["k.cu"] = AXPY, ["p.lua"] = "return { warnings = 'error' }" }
    local line = "nvcc -dc -dlto -arch=sm_80 k.cu"
    fails(3, cc(directory, "--policy p.lua " .. line), "all rules are unverified: the linker will")
  end)

  for _, order in ipairs { "gpulua cc ccache nvcc", "ccache gpulua cc nvcc" } do
    it("gets from ccache only what the same policy built, as " .. order .. " #slow", function()
      local directory = support.directory {
        ["k.cu"] = "__global__ void k(float *x) { x[0] = __expf(x[1]); }",
        ["p.lua"] = "return {}",
      }
      local env = { CCACHE_DIR = directory .. "/cache", GPULUA_POLICY = directory .. "/p.lua" }
      support.execute { "touch", "-d", "1 hour ago", directory .. "/k.cu" }
      local function compile()
        local words = split(order .. " -c k.cu -o k.o")
        words[words[1] == "gpulua" and 1 or 2] = support.executable
        return support.execute(words, { cwd = directory, env = env })
      end
      fails(0, compile())
      fails(0, compile())
      local counters = support.execute({ "ccache", "--print-stats" }, { env = env }).stdout
      assert.matches("_cache_hit\t1\n", counters)
      support.write(env.GPULUA_POLICY, "return { intrinsics = 'refuse' }")
      fails(3, compile(), "k.cu:1: __expf is an approximate function")
    end)
  end
end)

describe("gpulua cc hipcc #hipcc", function()
  -- Without HIP's headers, a compile takes a tenth of the time.
  local BARE = " --offload-arch=gfx90a -nogpuinc -nogpulib "
  local KERNEL = "__attribute__((global)) void k(float *x) {\n%s\nx[0] = x[1] * x[2] + x[3]; }"

  it("refuses or drops a pragma, and refuses an option only where there is device code", function()
    local source = KERNEL:format("#pragma clang fp contract(fast)")
    local directory = support.directory { ["k.hip"] = source, ["host.cpp"] = "int x;" }
    local line = "hipcc --cuda-device-only -S k.hip -o k.s" .. BARE
    fails(3, cc(directory, line), "k.hip:2: #pragma clang fp contract(fast) breaks")
    fails(3, cc(directory, line .. "-ffast-math"), "option -ffast-math breaks")
    local messages =
      succeeds(directory, "hipcc --offload-arch=gfx90a -ffast-math -x c++ -c host.cpp")
    assert.are.equal(0, count(messages, "gpulua"), messages)
    fails(0, cc(directory, "--override " .. line), "k.hip:2", "is overridden", "are unverified")
    assert.are.equal(0, count(support.read(directory .. "/k.s"), "v_fma"))
    succeeds(directory, "--waive contraction --reason control " .. line)
    assert.are.equal(1, count(support.read(directory .. "/k.s"), "v_fma"))
  end)

  it("compiles from standard input to standard output, with a distribution's options", function()
    local line = support.clang_of_hipcc()
      .. " --cuda-device-only -Werror -fno-plt -Wp,-D_FORTIFY_SOURCE=2 -O2 -S -o -"
    local result = cc(support.directory(), line .. BARE .. "-x hip -", nil, KERNEL:format(""))
    assert.are.same({ 0, 1 }, { result.status, count(result.stdout, "v_mul_f32") }, result.stderr)
  end)

  it("says that f16 code and unreadable assembly are unverified #slow", function()
    local source = [[__attribute__((global)) void k(_Float16 *x) { x[0] = x[1] / x[2];
      asm volatile(".long 0xbf800000"); }]]
    local directory = support.directory { ["k.hip"] = source }
    local messages = succeeds(directory, "hipcc --genco k.hip" .. BARE)
    assert.matches("the rule div_sqrt is unverified: the code may have f16", messages, 1, true)
    assert.matches("unverified: k.hip:2: gpulua cannot read this inline", messages, 1, true)
  end)

  it("builds a program whose host code keeps -ffast-math #slow", function()
    local directory = support.directory {
      ["k.hip"] = [[#include <hip/hip_runtime.h>
        #if defined(__FAST_MATH__) == defined(__HIP_DEVICE_COMPILE__)
        #error the wrong side has fast math
        #endif
        __global__ void k(float *x) { x[0] = x[1] < 0 ? x[1] : sqrtf(x[2]); }]],
    }
    local line = "--override hipcc --offload-arch=gfx90a -ffast-math -Werror -MD -MF k.d -c k.hip"
    local messages = succeeds(directory, line)
    assert.matches(
      "^gpulua: warning: option %-ffast%-math is overridden for device code[^\n]*\n$",
      messages
    )
    assert.matches("^k.o: k.hip", support.read(directory .. "/k.d"))
    assert.matches("__CLANG_OFFLOAD_BUNDLE__", support.read(directory .. "/k.o"), 1, true)
  end)
end)
