// What the random kernels of `gpulua doctor --deep` share.
#include <gpulua.h>

// The compiler cannot tell that the two buffers are distinct, or that two inputs are equal, so it
// shares no work between expressions. A product with a second use would not be fused.
#define PARAMETERS GPU_GLOBAL const char *in, GPU_GLOBAL char *out, int n
#define IN(type, offset) ((GPU_GLOBAL const type *)(in + i * sizeof(type) + offset))
#define OUT(type, offset) ((GPU_GLOBAL type *)(out + i * sizeof(type) + offset))

#ifdef GPU_OPENCL
#define NOT_INLINED __attribute__((noinline))

// Every OpenCL device can store an f16, even if it cannot compute with one.
#define DEFINE_THROUGH_F16(name, type)                                                             \
  GPU_FUNCTION float name(type x) {                                                                \
    ushort bits;                                                                                   \
    vstore_half(x, 0, (half *)&bits);                                                              \
    return vload_half(0, (const half *)&bits);                                                     \
  }
DEFINE_THROUGH_F16(f32_through_f16, float)
#ifdef cl_khr_fp64
DEFINE_THROUGH_F16(f64_through_f16, double)
#endif
#else
#define NOT_INLINED static __device__ __attribute__((noinline))
#ifndef INFINITY
#define INFINITY __int_as_float(0x7f800000)
#define NAN __int_as_float(0x7fc00000)
#endif
#endif
