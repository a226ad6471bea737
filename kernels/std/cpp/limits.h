// libcu++ 12.4 has no constant infinity under NVRTC, so both compilers get this.
#pragma once
#include "../c/float.h"
#include "../c/limits.h"
#include "../c/stddef.h"

#define GPULUA_GIVES(name, value)                                                                  \
  __host__ __device__ static constexpr _T(name)() noexcept { return value; }

namespace std {
template <class _T> struct numeric_limits { static constexpr bool is_specialized = false; };
template <class _T> struct numeric_limits<const _T> : numeric_limits<_T> {};
template <class _T> struct numeric_limits<volatile _T> : numeric_limits<_T> {};
template <class _T> struct numeric_limits<const volatile _T> : numeric_limits<_T> {};

template <class _T, int _Bits = 8 * sizeof(_T)> struct gpulua_integer_limits {
  static constexpr bool is_specialized = true, is_signed = (_T)-1 < (_T)1, is_integer = true,
                        is_exact = true, is_bounded = true, is_modulo = !is_signed && _Bits > 1,
                        is_iec559 = false, has_infinity = false, has_quiet_NaN = false,
                        has_signaling_NaN = false;
  static constexpr int radix = 2, digits = _Bits - is_signed, digits10 = digits * 301 / 1000,
                       max_digits10 = 0, min_exponent = 0, min_exponent10 = 0, max_exponent = 0,
                       max_exponent10 = 0;
  GPULUA_GIVES(max, (_T)(~0ull >> (64 - digits)))
  GPULUA_GIVES(min, (_T)(is_signed ? ~0ull << (_Bits - 1) : 0))
  GPULUA_GIVES(lowest, (min)())
  GPULUA_GIVES(epsilon, 0) GPULUA_GIVES(round_error, 0) GPULUA_GIVES(denorm_min, 0)
  GPULUA_GIVES(infinity, 0) GPULUA_GIVES(quiet_NaN, 0) GPULUA_GIVES(signaling_NaN, 0)
};
#define GPULUA_INTEGER_LIMITS(T) template <> struct numeric_limits<T> : gpulua_integer_limits<T> {};
#define GPULUA_SIGNED_LIMITS(T) GPULUA_INTEGER_LIMITS(signed T) GPULUA_INTEGER_LIMITS(unsigned T)
template <> struct numeric_limits<bool> : gpulua_integer_limits<bool, 1> {};
GPULUA_INTEGER_LIMITS(char) GPULUA_SIGNED_LIMITS(char) GPULUA_SIGNED_LIMITS(short)
GPULUA_SIGNED_LIMITS(int) GPULUA_SIGNED_LIMITS(long) GPULUA_SIGNED_LIMITS(long long)

// `top` has the bits of infinity, and `quiet` the bit that makes a NaN quiet.
#define GPULUA_FLOAT_LIMITS(T, P, top, quiet)                                                      \
  template <> struct numeric_limits<T> {                                                           \
    typedef T _T;                                                                                  \
    static constexpr bool is_specialized = true, is_signed = true, is_integer = false,             \
                          is_exact = false, is_bounded = true, is_modulo = false,                  \
                          is_iec559 = true, has_infinity = true, has_quiet_NaN = true,             \
                          has_signaling_NaN = true;                                                \
    static constexpr int radix = 2, digits = P##_MANT_DIG, digits10 = P##_DIG,                     \
                         max_digits10 = P##_DECIMAL_DIG, min_exponent = P##_MIN_EXP,               \
                         min_exponent10 = P##_MIN_10_EXP, max_exponent = P##_MAX_EXP,              \
                         max_exponent10 = P##_MAX_10_EXP;                                          \
    GPULUA_GIVES(max, P##_MAX) GPULUA_GIVES(min, P##_MIN) GPULUA_GIVES(lowest, -P##_MAX)           \
    GPULUA_GIVES(epsilon, P##_EPSILON) GPULUA_GIVES(round_error, 0.5f)                             \
    GPULUA_GIVES(denorm_min, P##_TRUE_MIN) GPULUA_GIVES(infinity, __builtin_bit_cast(T, top))      \
    GPULUA_GIVES(quiet_NaN, __builtin_bit_cast(T, top | quiet))                                    \
    GPULUA_GIVES(signaling_NaN, __builtin_bit_cast(T, top | quiet >> 1))                           \
  };
GPULUA_FLOAT_LIMITS(float, FLT, 0xffu << 23, 1u << 22)
GPULUA_FLOAT_LIMITS(double, DBL, 0x7ffull << 52, 1ull << 51)
}
