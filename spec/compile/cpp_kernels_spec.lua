local compilers = require "spec.support.compilers"
local gpu = require "gpulua"
local runners = require "spec.support.runners"
local support = require "spec.support"

local SOURCE = [[
#ifdef __HIPCC_RTC__
#include <hip/hip_runtime.h>
#include <hip/hip_fp16.h>
__global__ void native_half(_Float16 *p, _Float16 x) {}
#else
#include <cuda_fp16.h>
#endif
struct Pair { int a; double b; };
struct Large { char bytes[3000]; };
template <class T> struct Hidden { typedef T *type; };
namespace space {
__global__ void typed(const float *in, int2 *out, Pair pair, float3 v, unsigned char c,
                      long long n, __half h, Large large) {}
}
namespace { __global__ void hidden(double x) {} }
__global__ void overloaded(int) {}
__global__ void overloaded(float) {}
extern "C" __global__ void bare(float *p, int n, float x) { *p = n + x; }
template <class T, int N> __global__ void k(T *p, T x) { *p = x * N; }
template <class T> __global__ void dependent(typename Hidden<T>::type p) {}
template __global__ void dependent<int>(int *);
]]

local function describe_args(symbol)
  local args = {}
  for index, arg in ipairs(symbol.args) do
    args[index] = ("%s %s x%d, %d"):format(arg.kind, arg.scalar or "?", arg.lanes or 0, arg.size)
  end
  return args
end

local function args_by_name(build)
  local found = {}
  for _, symbol in ipairs(build:symbols()) do
    found[symbol.name] = describe_args(symbol)
  end
  return found
end

for _, target in ipairs(runners.targets) do
  describe("a C++ kernel " .. target.title, function()
    local is_hip = target.id:find("^hip")
    local source, build, args

    setup(function()
      source = support.unique() .. SOURCE
      build = gpu.context(target.id):program(source):build()
      args = args_by_name(build)
    end)

    it("has its plain name, and the types of its mangled one", function()
      assert.are.same({
        "buffer f32 x1, 8",
        "buffer i32 x2, 8",
        "unknown ? x0, 16",
        "value f32 x3, 12",
        "value u8 x1, 1",
        "value i64 x1, 8",
        "value f16 x1, 2",
        "unknown ? x0, 3000",
      }, args["space::typed"])
      assert.are.same({ "value f64 x1, 8" }, args.hidden)
      assert.are.same(is_hip and { "buffer f16 x1, 8", "value f16 x1, 2" }, args.native_half)
    end)

    it("is named with its parameters if it is overloaded", function()
      assert.is_nil(args.overloaded)
      assert.are.same({ "value i32 x1, 4" }, args["overloaded(int)"])
      assert.are.same({ "value f32 x1, 4" }, args["overloaded(float)"])
    end)

    it("has the compiler's types where its name shows none", function()
      assert.are.same({ "buffer f32 x1, 8", "value i32 x1, 4", "value f32 x1, 4" }, args.bare)
      assert.are.same({ "buffer i32 x1, 8" }, args["dependent<int>"])
    end)

    it("has no type that the code object does not prove, when only that is known", function()
      local foreign = gpu.context(target.id):program_from_binary(build:binary()):build()
      local proven = args_by_name(foreign)
      local pointer = is_hip and "buffer ? x0, 8" or "unknown ? x0, 8"
      assert.are.same({ pointer, "unknown ? x0, 4", "unknown ? x0, 4" }, proven.bare)
      assert.are.same({ pointer }, proven["dependent<int>"])
    end)

    it("has the same parameters when only its binary is known", function()
      local foreign = assert(gpu.context(target.id):program_from_binary(build:binary())):build()
      assert.are.same(args["space::typed"], args_by_name(foreign)["space::typed"])
    end)

    it("is instantiated once, and found by the next process without a compile", function()
      assert.are.equal("_Z1kIfLi2EEvPT_S0_", build:audit("k<float, 2>").kernels[1].symbol)
      assert.matches("_Z1kIfLi2EEvPT_S0_", build:disassemble("k<float, 2>"), 1, true)
      local code = ([[
        local build = gpu.context(%q):program(%q):build()
        print(build.cache, build:audit("k<float, 2>").kernels[1].symbol)
      ]]):format(target.id, source)
      local output = support.script(code, { env = { GPULUA_CACHE = "require" } })
      assert.are.equal("disk\t_Z1kIfLi2EEvPT_S0_", output)
    end)

    it("may be named in other words than the demangler's", function()
      assert.are.equal("_Z1kIjLi2EEvPT_S0_", build:audit("k<unsigned, 1 + 1>").kernels[1].symbol)
    end)

    it("is refused when its name is wrong, or is more than a name", function()
      support.raises("compile", function()
        build:audit("k<nothing, 2>")
      end, "k<nothing, 2>", "nothing")
      support.raises("usage", function()
        build:audit("k<float, 2>;\n#pragma clang fp contract(fast)\n")
      end, "is not the name of a kernel")
    end)
  end)
end

describe("CUDA's own headers #cuda", function()
  it("include CUB", function()
    -- NVRTC cannot compile the algorithms of an earlier CUB, which include the host's headers.
    if not compilers.is_at_least("cuda", 12, 8) then
      local source = "#include <cub/version.cuh>\n__device__ int version = CUB_VERSION;"
      assert.is_true(gpu.context("cuda:sm_90"):program(source):build().conformant)
      return
    end
    local build = gpu
      .context("cuda:sm_90")
      :program([[
        #include <cub/block/block_reduce.cuh>
        __global__ void total(float *x) {
          using Reduce = cub::BlockReduce<float, 128>;
          __shared__ Reduce::TempStorage storage;
          x[0] = Reduce(storage).Sum(x[threadIdx.x]);
        }]])
      :build()
    assert.is_true(build.conformant)
    assert.matches("shfl.sync", build:disassemble(), 1, true)
  end)
end)

describe("a C++ kernel on an NVIDIA GPU #gpu", function()
  it("runs by name expression in one process, and again from the cache in the next", function()
    local code = ([[
      local context = gpu.context(%q)
      local build, out = context:program(%q):build(), context:buffer("f32", 1)
      build:kernel("k<float, 2>"):launch({ global = 1 }, out, 21)
      print(build.cache, out:read()[1])
    ]]):format(runners.devices[2].id(pending), support.unique() .. SOURCE)
    assert.are.equal("miss\t42.0", (support.script(code)))
    assert.are.equal("disk\t42.0", (support.script(code, { env = { GPULUA_CACHE = "require" } })))
  end)
end)
