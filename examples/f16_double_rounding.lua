-- What it costs to round once where the source rounds twice.
--
-- The source rounds x * 1.1f to f32 and then to f16. Some compilers fuse the two into one
-- instruction, which rounds the exact product straight to f16. The variant here does that on
-- purpose, and the experiment compares the two on every finite f16 input.

local gpu = require "gpulua"

local SOURCE = [[
#include <gpulua.h>

#if defined(GPU_OPENCL)
#define F16 half
#define LOAD(pointer) vload_half(0, pointer)
#define STORE(pointer, value) vstore_half_rte(value, 0, pointer)
#elif defined(GPU_HIP)
#define F16 _Float16
#define LOAD(pointer) (float)*(pointer)
#define STORE(pointer, value) (*(pointer) = (_Float16)(value))
#else
#include <cuda_fp16.h>
#define F16 __half
#define LOAD(pointer) __half2float(*(pointer))
#define STORE(pointer, value) (*(pointer) = __float2half_rn(value))
#endif

// The exact product, rounded once to the spacing of f16. A double holds it without loss.
GPU_FUNCTION float product_in_f16(float a, float b) {
  double exact = (double)a * b;
  int exponent = fabs(exact) < 0x1p-14 ? -14 : ilogb(exact);
  return (float)ldexp(rint(ldexp(exact, 10 - exponent)), exponent - 10);
}

GPU_KERNEL void scale_and_shift(GPU_GLOBAL const F16 *x, GPU_GLOBAL F16 *y) {
  size_t i = gpu_global_id(0);
#ifdef ROUND_ONCE
  STORE(y + i, product_in_f16(LOAD(x + i), 1.1f));
#else
  STORE(y + i, LOAD(x + i) * 1.1f);
#endif
  STORE(y + i, LOAD(y + i) + 1000.0f);
}
]]

local ctx <close> = gpu.context()
local program = ctx:program { name = "f16.cl", source = SOURCE }

local function compare(inputs)
  return gpu.experiment {
    program = program,
    kernel = "scale_and_shift",
    args = { inputs, gpu.out("f16") },
    variants = { { name = "round once", defines = { ROUND_ONCE = 1 } } },
  }
end

local result = compare(gpu.every("f16", { finite = true }))
result:print()

local row = result.rows[2]
local one = assert(compare(gpu.every("f16", { from = 5.68359375, to = 5.68359375 })).rows[2].worst)
print(("\nRounding once differs on %d of %d inputs."):format(row.mismatches, row.count))
print(("One is %s, which gives %s for %s."):format(one.input, one.actual, one.expected))
