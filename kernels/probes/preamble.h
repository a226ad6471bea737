#include <gpulua.h>
#ifdef GPU_OPENCL
#define SQRT sqrt
#define SIN sin
#else
#define SQRT sqrtf
#define SIN sinf
#endif

GPU_FUNCTION float narrow(float x) {
#if defined(GPU_HIP)
  return (float)(_Float16)x;
#elif defined(GPU_CUDA)
  asm("{ .reg .f16 h; cvt.rn.f16.f32 h, %0; cvt.f32.f16 %0, h; }" : "+f"(x));
  return x;
#else
  ushort bits;
  vstore_half(x, 0, (half *)&bits);
  return vload_half(0, (const half *)&bits);
#endif
}
