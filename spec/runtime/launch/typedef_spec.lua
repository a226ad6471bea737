-- Arguments for parameters whose types only the compiler can tell.

local compilers = require "spec.support.compilers"
local gpu = require "gpulua"
local launch = require "spec.support.launch"
local support = require "spec.support"

local HEADER = [[
#if DOUBLE
typedef double base;
#else
typedef float base;
#endif
typedef base real;
]]

local SOURCE = [[
#include "real.h"
#ifdef __OPENCL_VERSION__
#define KERNEL __kernel
#define GLOBAL __global
#else
#define KERNEL extern "C" __global__
#define GLOBAL
#endif
typedef float gain;
typedef float4 colour;
typedef unsigned int count;
typedef GLOBAL const real *input;
typedef enum { DOWN = -1, UP = 1 } Way;
typedef struct { double first; int tag; double last; } Record;
typedef real Row[3];
struct Hidden;

KERNEL void scale(GLOBAL real *y, input x, gain a) { y[0] = a * x[0]; }
KERNEL void mixed(GLOBAL count *out, count n, Way way, colour c, Record r) {
  out[0] = n, out[1] = way + 2, out[2] = c.w, out[3] = r.last;
}
KERNEL void opaque(GLOBAL Record *records, GLOBAL struct Hidden *hidden, GLOBAL void *any) {}
KERNEL void rows(GLOBAL const Row *named, GLOBAL short (*plain)[2][2]) {}
typedef struct { float x, y, z; } Point;
typedef struct __attribute__((packed)) { int first; char last; } Packed;
typedef char byte;
typedef short stored_half;
KERNEL void bits(GLOBAL byte *to, GLOBAL stored_half *h, Point p, Packed q) {
  *(GLOBAL float *)to = p.z + q.last + h[0];
}
#define gain double
]]

local function program(ctx, source)
  return ctx:program { source = source or SOURCE, headers = { ["real.h"] = HEADER } }
end

-- Each kernel's parameters as text, such as "f64* 24".
local function signatures(build)
  local all = {}
  for _, symbol in ipairs(build:symbols()) do
    local words = {}
    for index, arg in ipairs(symbol.args) do
      local lanes = (arg.lanes or 1) > 1 and "x" .. arg.lanes or ""
      local size = arg.kind == "buffer" and (arg.element_size or "?") or arg.size
      words[index] = (arg.scalar or size) .. lanes .. (arg.kind == "buffer" and "*" or "")
    end
    all[symbol.name] = table.concat(words, " ")
  end
  return all
end

for _, compiler in ipairs(compilers.all) do
  describe("a build " .. compiler.tag, function()
    it("knows what typedefs stand for and how large structs are, as does a hit", function()
      local source = SOURCE .. support.unique()
      local function build(double)
        return program(compiler.context(), source):build { defines = { DOUBLE = double } }
      end
      local expected = {
        scale = "f64* f64* f32",
        mixed = "u32* u32 i32 f32x4 24",
        opaque = "24* ?* ?*",
        rows = "f64* i16*",
        bits = "i8* i16* 12 5",
      }
      assert.are.same(expected, signatures(build(1)))
      assert.is_nil(build(1).log:find("gpulua_"))
      assert.are.equal("f32* f32* f32", signatures(build(0)).scale)

      -- No worker can start without a temporary directory.
      local code = [[
        local program = gpu.context(%q):program { source = %q, headers = { ["real.h"] = %q } }
        local build = program:build { defines = { DOUBLE = 1 } }
        for _, symbol in ipairs(build:symbols()) do
          if symbol.name == "scale" then print(build.cache, symbol.args[1].scalar) end
        end]]
      local output = support.script(
        code:format(compiler.device, source, HEADER),
        { env = { TMPDIR = "/dev/null/absent" } }
      )
      assert.are.equal("disk\tf64", output)
    end)

    it("gets more answers than a compiler prints errors, whatever it makes of warnings", function()
      local lines, expected = {}, {}
      local start = compiler.kernel:match("^(.*)k%(")
      for size = 1, 110 do
        local layout = "typedef struct { char c[%d]; } S%d; %s k%d(%s S%d *s) { (void)s; }"
        local space = compiler == compilers.opencl and "global" or ""
        lines[size] = layout:format(size, size, start, size, space, size)
        expected["k" .. size] = size .. "*"
        -- Each kernel costs an OpenCL driver more, and Clang stops sooner.
        if size == 25 and compiler ~= compilers.cuda then
          break
        end
      end
      local build = compiler.context():program(table.concat(lines, "\n")):build { options = "-w" }
      assert.are.same(expected, signatures(build))
    end)
  end)
end

for _, compiler in ipairs { compilers.hip, compilers.cuda } do
  describe("a C++ build " .. compiler.tag, function()
    it("sees through aliases, templates, references and macros", function()
      local build = compiler
        .context()
        :program([[
          template <class T> struct Traits { using type = T; T parts[3]; };
          template <class T> __global__ void member(typename Traits<T>::type *x, Traits<T> *t) {}
          enum class Small : short { ONE };
          using real = Traits<double>::type;
          extern "C" __global__ void alias(const real *__restrict__ x, Small s, real &r) {}
          extern "C" __global__ void plain(const float *x, unsigned n, long long, size_t s, int2 v) {}
          #define int2 double2
          extern "C" __global__ void disguised(int2 *x) {}
          #if 0
          extern "C" __global__ void twice(float *x) {}
          #else
          extern "C" __global__ void twice(short *x) {}
          #endif
          extern "C" __global__ void simple(double const *x, unsigned char *, long long n, float3 v) {}
          extern "C" __global__ void optioned(double STAR) {}
        ]])
        :build { kernels = { "member<short>" }, options = "-DSTAR=*" }
      assert.are.same({
        ["member<short>"] = "i16* 6*",
        alias = "f64* i16 f64*",
        plain = "f32* u32 i64 u64 i32x2",
        disguised = "f64x2*",
        twice = "i16*",
        simple = "f64* u8* i64 f32x3",
        optioned = "f64*",
      }, signatures(build))
    end)

    it("takes no other declaration for that of a kernel which a macro makes", function()
      local start = '#define MAKE(T, name) extern "C" __global__ void name(T *x) {}\n'
      for _, source in ipairs {
        '#if 0\nextern "C" __global__ void k1(float *x) {}\n#else\nMAKE(double, k1)\n#endif',
        "#define ID(n) k##n\nnamespace in { __device__ void k1(int *x) {} } MAKE(double, ID(1))",
      } do
        local build = compiler.context():program(start .. source):build()
        assert.are.same({ k1 = "f64*" }, signatures(build))
      end
    end)
  end)
end

describe("an OpenCL build #opencl", function()
  it("knows the size of a struct that depends on a built-in function", function()
    local source = "typedef struct { char c[sizeof(get_global_id(0))]; } S; kernel void k(S s) {}"
    assert.are.same({ k = "8" }, signatures(compilers.opencl.context():program(source):build()))
  end)

  -- Only the questions have that word.
  it("stands if the compiler crashes when it is asked, and its kernel warns #pocl", function()
    local output, warnings = support.script(([=[
      local ctx = gpu.context(%q)
      local build = ctx:program([[
        #define gpulua_byte _Pragma("clang __debug llvm_fatal_error")
        typedef float real; kernel void k(global real *x) { *x = 2; }]]):build()
      local x = ctx:buffer("f32", 1)
      build:kernel("k"):launch({ global = 1 }, x)
      print(x:read()[1])]=]):format(support.opencl))
    assert.are.equal("2.0", output)
    assert.matches("are not checked against their types: the compiler crashed", warnings)
  end)
end)

describe("a launch", function()
  local spec = launch.specs(it, function(reason)
    pending(reason)
  end)
  local one = { global = 1 }

  local function kernel_of(ctx, name)
    return program(ctx):build({ defines = { DOUBLE = 1 } }):kernel(name)
  end

  local function refused(kernel, arguments, ...)
    return support.raises("usage", function()
      kernel:launch(one, table.unpack(arguments))
    end, ...)
  end

  local function check_scale(ctx)
    local scale, x, y = kernel_of(ctx, "scale"), ctx:buffer("f64", { 0.5 }), ctx:buffer("f64", 1)
    scale:launch(one, y, x, 3.0)
    assert.are.equal(1.5, y:read()[1])
    scale:launch(one, y:view("u8"), x:view("u8"), gpu.f32(5))
    assert.are.equal(2.5, y:read()[1])
    local singles = ctx:buffer("f32", 2)
    refused(scale, { y, singles, 3 }, "argument 2", "a buffer of f64, not a buffer of f32")
    refused(scale, { y, x:view("i64"), 3 }, "argument 2", "not a buffer of i64")
    refused(scale, { y, x, x }, "argument 3", "gpu.f32(x)")
    return refused(scale, { singles, x, 3 }, "argument 1").message,
      refused(scale, { y, x, gpu.i32(3) }, "argument 3", "not i32").message
  end

  local function check_mixed(ctx)
    local mixed, out = kernel_of(ctx, "mixed"), ctx:buffer("u32", 4)
    local colour = gpu.vec("f32", 0, 0, 0, 7)
    local record = gpu.struct { gpu.f64(0), gpu.i32(0), gpu.f64(9) }
    mixed:launch(one, out, 5, -1, colour, record)
    assert.are.same({ 5, 1, 7, 9 }, out:read():totable())

    local floats = gpu.struct { gpu.array("f32", { 0, 0, 0, 8 }) }
    mixed:launch(one, out:view("i32"), gpu.i32(6), gpu.u32(1), floats, record)
    assert.are.same({ 6, 3, 8, 9 }, out:read():totable())

    local short = gpu.struct { gpu.f64(0), gpu.f64(9) }
    refused(mixed, { out, 5, 1, colour, short }, "argument 5", "24 bytes, not struct of 16 bytes")
    refused(mixed, { out, 5, 1, colour, gpu.struct { record, gpu.u8(0) } }, "struct of 32 bytes")
    refused(mixed, { out, 5, 1, gpu.vec("i32", 0, 0, 0, 7), record }, "argument 4", "4 f32")
    refused(mixed, { out, 5, 1, gpu.vec("f32", 0, 7), record }, "argument 4")
    refused(mixed, { out, -5, 1, colour, record }, "argument 2", "not -5")
    refused(mixed, { out, 5, gpu.f32(1), colour, record }, "argument 3", "not f32")
    refused(mixed, { out:view("f32"), 5, 1, colour, record }, "argument 1")

    kernel_of(ctx, "opaque"):launch(one, out, out:view("f32"), out:view("f64")):wait()

    local bits, sum = kernel_of(ctx, "bits"), ctx:buffer("f32", 1)
    local halves, point = ctx:buffer("f16", { 1 }), gpu.vec("f32", 0, 0, 2)
    local packed = gpu.struct { gpu.from_bytes("u8", string.pack("<i4b", 0, 3)) }
    bits:launch(one, sum, halves, point, packed)
    assert.are.equal(2 + 3 + 0x3c00, sum:read()[1])
    refused(bits, { sum, sum, point, packed }, "argument 2")
    refused(bits, { sum, halves, gpu.vec("f32", 0, 0, 2, 0), packed }, "argument 3")
  end

  spec("holds buffers and scalars to a typedef, and takes a number for one #opencl", function(ctx)
    local of_buffer, of_scalar = check_scale(ctx)
    if ctx.device.backend == "opencl" then
      assert.matches("%(real%* y%).*; real stands for f64", of_buffer)
      assert.matches("%(gain a%).*; gain stands for f32", of_scalar)
    end
  end)

  spec("checks structs, vectors and enums, and passes the right bits #opencl", check_mixed)

  it("makes the same checks on a GPU's OpenCL #gpu", function()
    if not support.gpu("opencl") then
      return pending("needs an OpenCL GPU")
    end
    local ctx = gpu.context(support.gpu("opencl"))
    check_scale(ctx)
    check_mixed(ctx)
  end)
end)

describe("a kernel whose compiler was never asked about its typedefs #opencl", function()
  local first_release = os.getenv("FIRST_RELEASE") or support.build_dir .. "/gpulua-first-release"
  local PRELUDE = ([[
    local gpu = require "gpulua"
    local ctx = gpu.context(%q)
    local source = "typedef double real; kernel void k(global real *x) { *x = 2; }"
    local build = ctx:program(source):build()
  ]]):format(support.opencl)
  local LAUNCH = [[
    local k, x = build:kernel "k", ctx:buffer("f64", 1)
    k:launch({ global = 1 }, x)
    print(build.cache, build.key, x:read()[1], (pcall(k.launch, k, { global = 1 }, x:view "f32")))
  ]]

  it("gets its types at the first use of an old entry, which keeps them", function()
    local cache = support.directory() .. "/cache"
    local function run(executable, code, env)
      env.GPULUA_CACHE_DIR = cache
      local result = support.execute({ executable, "-e", PRELUDE .. code }, { env = env })
      assert.are.equal(0, result.status, result.stderr)
      return result.stdout, result.stderr
    end
    local hit = run(first_release, "io.write('disk\t', build.key, '\t2.0\t')", {})

    local output, warnings = run(support.executable, LAUNCH, { GPULUA_CACHE = "require" })
    assert.are.equal(hit .. "true\n", output)
    assert.matches("arguments of .* are not checked .*GPULUA_CACHE=require", warnings)

    for _, env in ipairs { {}, { GPULUA_CACHE = "require" } } do
      output, warnings = run(support.executable, LAUNCH, env)
      assert.are.equal(hit .. "false\n", output)
      assert.is_nil(warnings:find("not checked"))
    end
    assert.matches("^disk", (run(first_release, "print(build.cache)", {})))
  end)

  it("runs with a warning if it was made from a binary", function()
    local from_binary = "build = ctx:program_from_binary(build:binary()):build()"
    local output, warnings = support.script(PRELUDE .. from_binary .. LAUNCH)
    assert.matches("\t2.0\ttrue$", output)
    assert.matches("arguments of k are not checked .* binary", warnings)
  end)
end)
