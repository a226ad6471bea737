// The functions of <cmath>, which are the compiler's own. Under `reproducible` this comes before
// the macros that rename them, and the takeover puts its own functions into std.
#pragma once

#define FP_NAN 0
#define FP_INFINITE 1
#define FP_ZERO 2
#define FP_SUBNORMAL 3
#define FP_NORMAL 4

__device__ inline int gpulua_classify(unsigned long long __magnitude, int __fraction_bits,
                                      unsigned long long __infinity) {
  if (__magnitude == __infinity)
    return FP_INFINITE;
  if (__magnitude >> __fraction_bits == __infinity >> __fraction_bits)
    return FP_NAN;
  if (__magnitude >> __fraction_bits)
    return FP_NORMAL;
  return __magnitude ? FP_SUBNORMAL : FP_ZERO;
}
__device__ inline int fpclassify(float __x) {
  return gpulua_classify(__float_as_uint(__x) & ~0u >> 1, 23, 0xffull << 23);
}
__device__ inline int fpclassify(double __x) {
  return gpulua_classify(__double_as_longlong(__x) & ~0ull >> 1, 52, 0x7ffull << 52);
}

#ifdef __HIP__
#define GPULUA_WIDEN_1(F)
#define GPULUA_WIDEN_2(F)
#else
// NVRTC lacks the overloads that take integers, or two different types, as doubles. A call with
// floats alone or doubles alone prefers the built-in function to these.
template <class _T> struct gpulua_number {};
#define GPULUA_AS_DOUBLE(T) template <> struct gpulua_number<T> { typedef double type; };
#define GPULUA_BOTH_SIGNS(T) GPULUA_AS_DOUBLE(signed T) GPULUA_AS_DOUBLE(unsigned T)
GPULUA_AS_DOUBLE(float) GPULUA_AS_DOUBLE(double) GPULUA_AS_DOUBLE(bool) GPULUA_AS_DOUBLE(char)
GPULUA_BOTH_SIGNS(char) GPULUA_BOTH_SIGNS(short) GPULUA_BOTH_SIGNS(int) GPULUA_BOTH_SIGNS(long)
GPULUA_BOTH_SIGNS(long long)

#define GPULUA_WIDEN_1(F)                                                                          \
  template <class _X, class _D = typename gpulua_number<_X>::type>                                 \
  __device__ inline decltype(F(0.0)) F(_X __x) {                                                   \
    return F((_D)__x);                                                                             \
  }
#define GPULUA_WIDEN_2(F)                                                                          \
  template <class _X, class _Y, class _D = typename gpulua_number<_X>::type,                       \
            class = typename gpulua_number<_Y>::type>                                              \
  __device__ inline double F(_X __x, _Y __y) {                                                     \
    return F((_D)__x, (_D)__y);                                                                    \
  }

template <class _T> __device__ inline bool isnormal(_T __x) {
  return fpclassify(__x) == FP_NORMAL;
}
#endif

#define GPULUA_SHARE(F) namespace std { using ::F; }
#define GPULUA_OTHER(F) GPULUA_SHARE(F) GPULUA_SHARE(F##f)
#define GPULUA_UNARY(F) GPULUA_WIDEN_1(F) GPULUA_OTHER(F)
#define GPULUA_BINARY(F) GPULUA_WIDEN_2(F) GPULUA_OTHER(F)
GPULUA_UNARY(acos) GPULUA_UNARY(asin) GPULUA_UNARY(atan) GPULUA_UNARY(cos) GPULUA_UNARY(sin)
GPULUA_UNARY(tan) GPULUA_UNARY(acosh) GPULUA_UNARY(asinh) GPULUA_UNARY(atanh) GPULUA_UNARY(cosh)
GPULUA_UNARY(sinh) GPULUA_UNARY(tanh) GPULUA_UNARY(exp) GPULUA_UNARY(exp2) GPULUA_UNARY(expm1)
GPULUA_UNARY(log) GPULUA_UNARY(log2) GPULUA_UNARY(log10) GPULUA_UNARY(log1p) GPULUA_UNARY(logb)
GPULUA_UNARY(ilogb) GPULUA_UNARY(sqrt) GPULUA_UNARY(cbrt) GPULUA_UNARY(erf) GPULUA_UNARY(erfc)
GPULUA_UNARY(tgamma) GPULUA_UNARY(lgamma) GPULUA_UNARY(fabs) GPULUA_UNARY(ceil) GPULUA_UNARY(floor)
GPULUA_UNARY(trunc) GPULUA_UNARY(round) GPULUA_UNARY(lround) GPULUA_UNARY(llround)
GPULUA_UNARY(rint) GPULUA_UNARY(lrint) GPULUA_UNARY(llrint) GPULUA_UNARY(nearbyint)
GPULUA_BINARY(atan2) GPULUA_BINARY(pow) GPULUA_BINARY(hypot) GPULUA_BINARY(fmod)
GPULUA_BINARY(remainder) GPULUA_BINARY(fmin) GPULUA_BINARY(fmax) GPULUA_BINARY(fdim)
GPULUA_BINARY(copysign) GPULUA_BINARY(nextafter)
GPULUA_OTHER(fma) GPULUA_OTHER(frexp) GPULUA_OTHER(ldexp) GPULUA_OTHER(modf) GPULUA_OTHER(scalbn)
GPULUA_OTHER(scalbln) GPULUA_OTHER(remquo) GPULUA_OTHER(nan)
GPULUA_SHARE(abs) GPULUA_SHARE(fpclassify) GPULUA_SHARE(isfinite) GPULUA_SHARE(isinf)
GPULUA_SHARE(isnan) GPULUA_SHARE(isnormal) GPULUA_SHARE(signbit)
