// Correctly rounded math functions for OpenCL C 1.2, CUDA, HIP and C11. This file holds all that
// differs between those languages.
//
// FAMILY/NAME.h defines gpulua_NAME_f32 and gpulua_NAME_f64. They round to nearest even, have C's
// special cases, and give one NaN, which is quiet and positive. docs/math.md explains the method.
//
// - Each file includes just what it needs, by a path from this folder, one a line.
// - Parameters and locals have plain names, so the library must come before a user's macros.
// - The only vendor arithmetic is +, -, * and fma on doubles, and conversions. It needs subnormals,
//   signed zeros, infinities, double literals and the written order. Contraction does no harm,
//   except to the last bit of f64 tgamma and lgamma.
// - Floats are ordered only through their bits, so no comparison needs a repair.
#ifndef GPULUA_MATH_BASE_H
#define GPULUA_MATH_BASE_H

#if defined(__OPENCL_VERSION__) || defined(__OPENCL_C_VERSION__)

#pragma OPENCL EXTENSION cl_khr_fp64 : enable
typedef ulong gpulua_u64;
#define GPULUA_FUNCTION static inline
#define GPULUA_RARE static inline __attribute__((noinline))
#define GPULUA_TABLE static __constant __attribute__((aligned(16)))
#define GPULUA_COEFFICIENTS static __constant
#define GPULUA_ROLLED _Pragma("unroll 1")
#define GPULUA_IN_FOURS _Pragma("unroll 4")
#define gpulua_fma(a, b, c) fma((double)(a), (double)(b), (double)(c))
#define gpulua_bits(x) as_ulong(x)
#define gpulua_from_bits(bits) as_double((ulong)(bits))
#define gpulua_bits_f32(x) as_uint(x)
#define gpulua_from_bits_f32(bits) as_float((uint)(bits))
#define gpulua_leading_zeros(word) ((int)clz(word))

#elif defined(__CUDACC__) && !defined(__HIP__)

typedef unsigned long long gpulua_u64;
#define GPULUA_FUNCTION static __device__ __forceinline__
#define GPULUA_RARE static __device__ inline __noinline__
// Constant memory would serve the lanes of a warp one at a time.
#define GPULUA_TABLE static __device__ const __align__(16)
// A literal double takes two instructions to load, and one in constant memory at most one.
#define GPULUA_COEFFICIENTS static __constant__
#define GPULUA_ROLLED _Pragma("unroll 1")
#define GPULUA_IN_FOURS _Pragma("unroll 4")
#define gpulua_fma(a, b, c) __fma_rn(a, b, c)
#define gpulua_bits(x) ((gpulua_u64)__double_as_longlong(x))
#define gpulua_from_bits(bits) __longlong_as_double((long long)(bits))
#define gpulua_bits_f32(x) __float_as_uint(x)
#define gpulua_from_bits_f32(bits) __uint_as_float(bits)
#define gpulua_leading_zeros(word) __clz((int)(word))
#define gpulua_high(x) ((unsigned)__double2hiint(x))
#define gpulua_low(x) ((unsigned)__double2loint(x))
#define gpulua_from_words(high, low) __hiloint2double((int)(high), (int)(low))

#else

typedef unsigned long long gpulua_u64;
#ifdef __HIP__
#define GPULUA_FUNCTION static __attribute__((device)) inline
#define GPULUA_RARE static __attribute__((device, noinline)) inline
#define GPULUA_TABLE static __attribute__((device)) const
#define GPULUA_ROLLED _Pragma("unroll 1")
#define GPULUA_IN_FOURS _Pragma("unroll 4")
#define GPULUA_COEFFICIENTS GPULUA_TABLE
#define GPULUA_CAST(To, From, value) __builtin_bit_cast(To, (From)(value))
#else
#define GPULUA_FUNCTION static inline
#define GPULUA_RARE static __attribute__((noinline, unused))
#define GPULUA_TABLE static const
#define GPULUA_ROLLED
#define GPULUA_IN_FOURS
#define GPULUA_COEFFICIENTS GPULUA_TABLE
#define GPULUA_CAST(To, From, value)                                                               \
  ((union {                                                                                        \
     From before;                                                                                  \
     To after;                                                                                     \
   }){value}                                                                                       \
       .after)
#endif
#define gpulua_fma(a, b, c) __builtin_fma(a, b, c)
#define gpulua_bits(x) GPULUA_CAST(gpulua_u64, double, x)
#define gpulua_from_bits(bits) GPULUA_CAST(double, gpulua_u64, bits)
#define gpulua_bits_f32(x) GPULUA_CAST(unsigned, float, x)
#define gpulua_from_bits_f32(bits) GPULUA_CAST(float, unsigned, bits)
#define gpulua_leading_zeros(word) __builtin_clz(word)

#endif

// The two halves of a double.
#ifndef gpulua_high
#define gpulua_high(x) ((unsigned)(gpulua_bits(x) >> 32))
#define gpulua_low(x) ((unsigned)gpulua_bits(x))
#define gpulua_from_words(high, low) gpulua_from_bits((gpulua_u64)(high) << 32 | (low))
#endif

// For tests: 1 fails every rounding test that has a slower path behind it, and 2 only the first
// test of an f32 function.
#ifndef GPULUA_MATH_FORCE_SLOW
#define GPULUA_MATH_FORCE_SLOW 0
#endif

// For tests: sees each approximation, (hi + lo) 2^scale, with the bound on its error, and each
// gpulua_wide that is about to be rounded.
#ifndef GPULUA_MATH_OBSERVE
#define GPULUA_MATH_OBSERVE(hi, lo, error, scale)
#define GPULUA_MATH_OBSERVE_WIDE(a)
#endif

// The unevaluated sum hi + lo.
typedef struct {
  double hi, lo;
} gpulua_pair;

#endif
