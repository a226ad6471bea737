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

#define PROBES(name, this_lane, probes)                                      \
  GPU_KERNEL void name(GPU_GLOBAL const float *in, GPU_GLOBAL float *out) {  \
    size_t lane = this_lane;                                                 \
    probes                                                                   \
  }

// Each probe has inputs of its own, so that a compiler can share no work between two.
#define PROBE(first_lane, expression)                                        \
  {                                                                          \
    size_t i = first_lane + lane;                                            \
    float a = in[3 * i];                                                     \
    float b = in[3 * i + 1];                                                 \
    float c = in[3 * i + 2];                                                 \
    out[i] = expression;                                                     \
    (void)b;                                                                 \
    (void)c;                                                                 \
  }

GPU_FUNCTION float total(GPU_GLOBAL const float *terms, int count) {
  float sum = 0;
  for (int k = 0; k < count; k++)
    sum += terms[k];
  return sum;
}

// Only NVIDIA's OpenCL loses a half in a call.
#ifdef cl_nv_pragma_unroll
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
__attribute__((noinline)) half negated(half x) {
  return -x;
}
#define through_call(x) (float)negated((half)(x))
#else
#define through_call(x) -(x)
#endif

// The version of Clang, where it offers 16-bit types of its own.
#if defined(GPU_HIP) || defined(__x86_64__) || defined(__aarch64__) || defined(__INTEL_LLVM_COMPILER)
#define HALVES_CLANG __clang_major__
#else
#define HALVES_CLANG 0
#endif
