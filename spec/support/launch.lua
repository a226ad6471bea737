-- Kernels for the specs of data and launches, written once for OpenCL and CUDA.

local gpu = require "gpulua"
local support = require "spec.support"

local launch = {}

launch.types = { "f16", "f32", "f64", "i8", "i16", "i32", "i64", "u8", "u16", "u32", "u64" }

launch.source = [[
#ifdef __OPENCL_VERSION__
#define KERNEL __kernel
#define GLOBAL __global
#define ID(axis, name) get_global_id(axis)
#define SIZE(axis, name) get_global_size(axis)
#define GROUP(axis, name) get_local_size(axis)
#define LOCAL_ID get_local_id(0)
#define BARRIER barrier(CLK_LOCAL_MEM_FENCE)
#else
#define KERNEL extern "C" __global__
#define GLOBAL
#define ID(axis, name) (blockIdx.name * blockDim.name + threadIdx.name)
#define SIZE(axis, name) (gridDim.name * blockDim.name)
#define GROUP(axis, name) blockDim.name
#define LOCAL_ID threadIdx.x
#define BARRIER __syncthreads()
#endif

KERNEL void axpy(float a, GLOBAL const float *x, GLOBAL float *y, int n) {
  int i = ID(0, x);
  if (i < n)
    y[i] += a * x[i];
}

KERNEL void place(GLOBAL int *out, GLOBAL int *group) {
  int x = ID(0, x), y = ID(1, y), z = ID(2, z);
  out[(z * SIZE(1, y) + y) * SIZE(0, x) + x] = 100 * z + 10 * y + x;
  if (group && x + y + z == 0)
    group[0] = GROUP(0, x), group[1] = GROUP(1, y), group[2] = GROUP(2, z);
}

KERNEL void scalars(GLOBAL long *out, char a, unsigned char b, short c, unsigned short d, int e,
                    unsigned f, long g, unsigned long h, double x) {
  out[0] = a, out[1] = b, out[2] = c, out[3] = d, out[4] = e, out[5] = f, out[6] = g, out[7] = h;
  out[8] = (long)x;
}

typedef struct { char tag; double weight; short counts[3]; float2 at; } Record;

KERNEL void compound(GLOBAL float *out, float4 four, float3 three, Record record) {
  out[0] = four.x, out[1] = four.w, out[2] = three.z, out[3] = record.tag;
  out[4] = record.weight, out[5] = record.counts[2], out[6] = record.at.y;
}

#ifdef __OPENCL_VERSION__
KERNEL void reverse(GLOBAL int *data, __local int *tile) {
#else
KERNEL void reverse(int *data) {
  extern __shared__ int tile[];
#endif
  tile[LOCAL_ID] = data[ID(0, x)];
  BARRIER;
  data[ID(0, x)] = tile[GROUP(0, x) - 1 - LOCAL_ID];
}

KERNEL void forever(GLOBAL volatile int *stop) {
  while (!*stop) {}
}
]]

local fixtures = {}

-- A context for the device, and a table that makes each kernel when it is first asked for.
function launch.fixture(id)
  if not fixtures[id] then
    local ctx = gpu.context(id)
    local build = ctx:program(launch.source):build()
    local kernels = setmetatable({}, {
      __index = function(kernels, name)
        kernels[name] = build:kernel(name)
        return kernels[name]
      end,
    })
    fixtures[id] = { ctx = ctx, build = build, kernels = kernels, id = id }
  end
  return fixtures[id]
end

-- Gives an `it` that makes one spec for OpenCL and one for CUDA, whose body gets the device's
-- context, its kernels and its fixture. busted's `it` and `pending` exist only in spec files, and
-- `pending` changes within a spec, so `skip` must look it up when it is called.
function launch.specs(it, skip)
  local function run(body, id)
    local fixture = launch.fixture(id)
    body(fixture.ctx, fixture.kernels, fixture)
  end
  return function(name, body)
    it(name, function()
      run(body, support.opencl)
    end)
    it(name:gsub(" #%a+", "") .. ", on CUDA #gpu", function()
      if not support.gpu("cuda") then
        return skip("needs an NVIDIA GPU")
      end
      run(body, support.gpu("cuda"))
    end)
  end
end

return launch
