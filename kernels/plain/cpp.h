// HIP's and CUDA's overloads of a function. Each GPULUA_FORM_ macro declares them under the name F,
// from the scalar functions B##_f32 and B##_f64. src/fpguard/math/names.c says which name takes
// which form.
#include "scalar.h"

// A template gives way to a program's own function with the same parameters.
#define GPULUA_OVERLOAD template <int = 0> __device__ inline

// The Clang of hiprtc 5 cannot mangle the built-in itself.
template <class T> struct gpulua_plain_enum { static const bool value = __is_enum(T); };

// Each of these has a `type` only for the types that its name tells.
template <class T, bool = gpulua_plain_enum<T>::value> struct gpulua_plain_integer {};
template <class T> struct gpulua_plain_integer<T, true> { typedef T type; };
template <class T, class = T> struct gpulua_plain_number {};
template <class T> struct gpulua_plain_number<T, typename gpulua_plain_integer<T>::type> {
  typedef double type;
};
#define GPULUA_TRAIT(TRAIT, T, R)                                                                  \
  template <> struct gpulua_plain_##TRAIT<T> { typedef R type; };
#define GPULUA_INTEGER(T)                                                                          \
  GPULUA_TRAIT(integer, signed T, signed T) GPULUA_TRAIT(integer, unsigned T, unsigned T)
GPULUA_TRAIT(integer, bool, bool)
GPULUA_TRAIT(integer, char, char)
GPULUA_INTEGER(char)
GPULUA_INTEGER(short)
GPULUA_INTEGER(int)
GPULUA_INTEGER(long)
GPULUA_INTEGER(long long)
GPULUA_TRAIT(number, float, float)
GPULUA_TRAIT(number, double, double)
#ifdef GPULUA_OFFLINE
// Only host code has it, and that is never run.
GPULUA_TRAIT(number, long double, double)
#endif
#ifdef __HIP__
GPULUA_TRAIT(number, _Float16, _Float16)
#endif

// C++ takes an integer for a double, and computes in the widest type of the arguments.
#define GPULUA_NUMBER(T) typename gpulua_plain_number<T>::type
#define GPULUA_WIDEST(A, B) decltype(GPULUA_NUMBER(A)() + GPULUA_NUMBER(B)())
#define GPULUA_WIDENED(x) static_cast<decltype(x + 0.0f)>(x)

template <class T> struct gpulua_plain_not_float { typedef int type; };
template <> struct gpulua_plain_not_float<float> {};
template <> struct gpulua_plain_not_float<double> {};

#define GPULUA_FORM_UNARY_F32(F, B)                                                                \
  static __device__ inline float F(float x) {                                                      \
    return B##_f32(x);                                                                             \
  }
#define GPULUA_FORM_BINARY_F32(F, B)                                                               \
  static __device__ inline float F(float x, float y) {                                             \
    return B##_f32(x, y);                                                                          \
  }

#define GPULUA_FORM_UNARY(F, B)                                                                    \
  GPULUA_OVERLOAD float F(float x) {                                                               \
    return B##_f32(x);                                                                             \
  }                                                                                                \
  GPULUA_OVERLOAD double F(double x) {                                                             \
    return B##_f64(x);                                                                             \
  }                                                                                                \
  template <class X, typename gpulua_plain_not_float<X>::type = 0>                                 \
  __device__ inline GPULUA_NUMBER(X) F(X x) {                                                      \
    GPULUA_NUMBER(X) a = x;                                                                        \
    return F(GPULUA_WIDENED(a));                                                                   \
  }

#define GPULUA_BOTH_FLOATS(F, B)                                                                   \
  GPULUA_OVERLOAD float F(float x, float y) {                                                      \
    return B##_f32(x, y);                                                                          \
  }                                                                                                \
  GPULUA_OVERLOAD double F(double x, double y) {                                                   \
    return B##_f64(x, y);                                                                          \
  }
#define GPULUA_FORM_BINARY(F, B)                                                                   \
  GPULUA_BOTH_FLOATS(F, B)                                                                         \
  template <class X, class Y, class R = GPULUA_WIDEST(X, Y)> __device__ inline R F(X x, Y y) {     \
    R a = x, b = y;                                                                                \
    return F(GPULUA_WIDENED(a), GPULUA_WIDENED(b));                                                \
  }

// min and max of anything but floats are the vendor's function V.
#define GPULUA_LIMIT(F, B, V)                                                                      \
  GPULUA_BOTH_FLOATS(F, B)                                                                         \
  GPULUA_OVERLOAD double F(float x, double y) {                                                    \
    return B##_f64(x, y);                                                                          \
  }                                                                                                \
  GPULUA_OVERLOAD double F(double x, float y) {                                                    \
    return B##_f64(x, y);                                                                          \
  }                                                                                                \
  template <class X, class Y, typename gpulua_plain_not_float<X>::type = 0,                        \
            typename gpulua_plain_not_float<Y>::type = 0>                                          \
  __device__ inline auto F(X x, Y y)->decltype(V(x, y)) {                                          \
    return V(x, y);                                                                                \
  }
#define GPULUA_FORM_MIN(F, B) GPULUA_LIMIT(F, B, min)
#define GPULUA_FORM_MAX(F, B) GPULUA_LIMIT(F, B, max)

#define GPULUA_FORM_WITH_INT(F, B)                                                                 \
  GPULUA_OVERLOAD float F(float x, int n) {                                                        \
    return B##_f32(x, n);                                                                          \
  }                                                                                                \
  GPULUA_OVERLOAD double F(double x, int n) {                                                      \
    return B##_f64(x, n);                                                                          \
  }

#define GPULUA_STORE_BOTH(F, T, SINE, COSINE)                                                      \
  GPULUA_OVERLOAD void F(T x, T *sine, T *cosine) {                                                \
    *sine = SINE(x);                                                                               \
    *cosine = COSINE(x);                                                                           \
  }
#define GPULUA_FORM_BOTH(F, B)                                                                     \
  GPULUA_STORE_BOTH(F, float, gpulua_sin_f32, gpulua_cos_f32)                                      \
  GPULUA_STORE_BOTH(F, double, gpulua_sin_f64, gpulua_cos_f64)
#define GPULUA_FORM_BOTH_PI(F, B)                                                                  \
  GPULUA_STORE_BOTH(F, float, gpulua_sinpi_f32, gpulua_cospi_f32)                                  \
  GPULUA_STORE_BOTH(F, double, gpulua_sinpi_f64, gpulua_cospi_f64)

// A 16-bit float is computed as a float, and rounded again.
#ifdef __HIP__

#define GPULUA_FORM_HALF(F, B)                                                                     \
  GPULUA_OVERLOAD __half F(__half x) {                                                             \
    return __float2half(B##_f32(__half2float(x)));                                                 \
  }
#define GPULUA_FORM_HALF2(F, B)                                                                    \
  GPULUA_OVERLOAD __half2 F(__half2 x) {                                                           \
    return __floats2half2_rn(B##_f32(__low2float(x)), B##_f32(__high2float(x)));                   \
  }

#else

// The headers that define these come later, if at all, so only their bits can be used here.
struct __half;
struct __nv_bfloat16;

static __device__ inline float gpulua_plain_widen(const __half *x) {
  unsigned short bits;
  float wide;
  memcpy(&bits, x, 2);
  asm("cvt.f32.f16 %0, %1;" : "=f"(wide) : "h"(bits));
  return wide;
}

static __device__ inline float gpulua_plain_widen(const __nv_bfloat16 *x) {
  unsigned short bits;
  memcpy(&bits, x, 2);
  return __uint_as_float((unsigned)bits << 16);
}

static __device__ inline void gpulua_plain_narrow(float wide, __half *x) {
  unsigned short bits;
  asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(wide));
  memcpy(x, &bits, 2);
}

static __device__ inline void gpulua_plain_narrow(float wide, __nv_bfloat16 *x) {
  unsigned whole = __float_as_uint(wide);
  unsigned short bits =
      (whole & 0x7fffffff) > 0x7f800000 ? 0x7fff : (whole + 0x7fff + (whole >> 16 & 1)) >> 16;
  memcpy(x, &bits, 2);
}

#define GPULUA_HALF(B, x) gpulua_plain_narrow(B##_f32(gpulua_plain_widen(&x)), &x)
#define GPULUA_FORM_HALF(F, B)                                                                     \
  template <class H, class = decltype(gpulua_plain_widen((H *)0))> __device__ inline H F(H x) {    \
    GPULUA_HALF(B, x);                                                                             \
    return x;                                                                                      \
  }                                                                                                \
  template <class X, class = GPULUA_NUMBER(X), class H = __half> __device__ inline H F(X x) {      \
    return F(H(x));                                                                                \
  }
#define GPULUA_FORM_HALF2(F, B)                                                                    \
  template <class H> __device__ inline H F(H pair) {                                               \
    GPULUA_HALF(B, pair.x);                                                                        \
    GPULUA_HALF(B, pair.y);                                                                        \
    return pair;                                                                                   \
  }

#endif

// For a function that may differ between devices: every call must fail to compile, even if the
// program has an overload of its own that the arguments could be converted for.
#define GPULUA_FORM_LACKING(F, V)                                                                  \
  template <class... Rest> __device__ void F(float, Rest...) = delete;                             \
  template <class... Rest> __device__ void F(double, Rest...) = delete;                            \
  template <class... Rest> __device__ void F(int, Rest...) = delete;

// The same for an atomic, which gives one result in any order only on integers.
#define GPULUA_FORM_ATOMIC(F, V)                                                                   \
  GPULUA_FORM_LACKING(F, V)                                                                        \
  template <class T, class U>                                                                      \
  __device__ inline typename gpulua_plain_integer<T>::type F(T *address, U value) {                \
    return V(address, value);                                                                      \
  }
