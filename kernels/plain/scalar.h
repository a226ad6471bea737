// One definition for each function that a vendor may compute as it likes, but that needs no
// approximation. Choices are made on bits, since compilers get choices between floats wrong.

#if defined(__OPENCL_VERSION__) || defined(__OPENCL_C_VERSION__)
#define GPULUA_PLAIN_FUNCTION static inline
#define GPULUA_PLAIN_I64 long
#define GPULUA_PLAIN_BITS_f32 as_int
#define GPULUA_PLAIN_BITS_f64 as_long
#define GPULUA_PLAIN_FROM_f32 as_float
#define GPULUA_PLAIN_FROM_f64 as_double
#else
#define GPULUA_PLAIN_FUNCTION static __device__ inline
#define GPULUA_PLAIN_I64 long long
#define GPULUA_PLAIN_BITS_f32 __float_as_int
#define GPULUA_PLAIN_BITS_f64 __double_as_longlong
#define GPULUA_PLAIN_FROM_f32 __int_as_float
#define GPULUA_PLAIN_FROM_f64 __longlong_as_double
#endif

// fmin and fmax put -0 below +0, and pass over a NaN.
#define GPULUA_PLAIN_SCALARS(S, T, I, MAGNITUDE, INFINITE, ROOT)                                   \
  GPULUA_PLAIN_FUNCTION T gpulua_plain_pick_##S(T x, T y, int wants_less) {                        \
    I a = GPULUA_PLAIN_BITS_##S(x), b = GPULUA_PLAIN_BITS_##S(y);                                  \
    int is_less = (a < b) ^ ((a & b) < 0);                                                         \
    int takes_a =                                                                                  \
        ((b & MAGNITUDE) > INFINITE) | (((a & MAGNITUDE) <= INFINITE) & (is_less == wants_less));  \
    return GPULUA_PLAIN_FROM_##S(takes_a ? a : b);                                                 \
  }                                                                                                \
  GPULUA_PLAIN_FUNCTION T gpulua_plain_fmin_##S(T x, T y) {                                        \
    return gpulua_plain_pick_##S(x, y, 1);                                                         \
  }                                                                                                \
  GPULUA_PLAIN_FUNCTION T gpulua_plain_fmax_##S(T x, T y) {                                        \
    return gpulua_plain_pick_##S(x, y, 0);                                                         \
  }                                                                                                \
  GPULUA_PLAIN_FUNCTION T gpulua_plain_by_size_##S(T x, T y, int wants_less) {                     \
    I a = GPULUA_PLAIN_BITS_##S(x) & MAGNITUDE, b = GPULUA_PLAIN_BITS_##S(y) & MAGNITUDE;          \
    if (a == b || a > INFINITE || b > INFINITE)                                                    \
      return gpulua_plain_pick_##S(x, y, wants_less);                                              \
    return (a < b) == wants_less ? x : y;                                                          \
  }                                                                                                \
  GPULUA_PLAIN_FUNCTION T gpulua_plain_minmag_##S(T x, T y) {                                      \
    return gpulua_plain_by_size_##S(x, y, 1);                                                      \
  }                                                                                                \
  GPULUA_PLAIN_FUNCTION T gpulua_plain_maxmag_##S(T x, T y) {                                      \
    return gpulua_plain_by_size_##S(x, y, 0);                                                      \
  }                                                                                                \
  GPULUA_PLAIN_FUNCTION T gpulua_plain_clamp_##S(T x, T low, T high) {                             \
    return gpulua_plain_fmin_##S(gpulua_plain_fmax_##S(x, low), high);                             \
  }                                                                                                \
  GPULUA_PLAIN_FUNCTION T gpulua_plain_saturate_##S(T x) {                                         \
    return gpulua_plain_clamp_##S(x, 0, 1);                                                        \
  }                                                                                                \
  GPULUA_PLAIN_FUNCTION T gpulua_plain_smoothstep_##S(T low, T high, T x) {                        \
    T t = gpulua_plain_saturate_##S((x - low) / (high - low));                                     \
    return t * t * (3 - 2 * t);                                                                    \
  }                                                                                                \
  GPULUA_PLAIN_FUNCTION T gpulua_plain_step_##S(T edge, T x) { \
    I a = GPULUA_PLAIN_BITS_##S(x), b = GPULUA_PLAIN_BITS_##S(edge); \
    I size_a = a & MAGNITUDE, size_b = b & MAGNITUDE; \
    return (T)((size_a > INFINITE) | (size_b > INFINITE) | \
               ((a < 0 ? -size_a : size_a) >= (b < 0 ? -size_b : size_b))); \
  } \
  GPULUA_PLAIN_FUNCTION T gpulua_plain_fract_##S(T x, T most) { \
    I a = GPULUA_PLAIN_BITS_##S(x), size = a & MAGNITUDE; \
    if (size == 0 || size >= INFINITE) \
      return GPULUA_PLAIN_FROM_##S(size == INFINITE ? a ^ size : a); \
    return gpulua_plain_fmin_##S(x - floor(x), most); \
  } \
  GPULUA_PLAIN_FUNCTION T gpulua_plain_mad_##S(T a, T b, T c) {                                    \
    return a * b + c;                                                                              \
  }                                                                                                \
  GPULUA_PLAIN_FUNCTION T gpulua_plain_mix_##S(T x, T y, T share) {                                \
    return x + (y - x) * share;                                                                    \
  }                                                                                                \
  GPULUA_PLAIN_FUNCTION T gpulua_plain_degrees_##S(T x) {                                          \
    return x * (T)57.295779513082320877;                                                           \
  }                                                                                                \
  GPULUA_PLAIN_FUNCTION T gpulua_plain_radians_##S(T x) {                                          \
    return x * (T)0.017453292519943295769;                                                         \
  }                                                                                                \
  GPULUA_PLAIN_FUNCTION T gpulua_plain_divide_##S(T x, T y) {                                      \
    return x / y;                                                                                  \
  }                                                                                                \
  GPULUA_PLAIN_FUNCTION T gpulua_plain_recip_##S(T x) {                                            \
    return 1 / x;                                                                                  \
  }                                                                                                \
  GPULUA_PLAIN_FUNCTION T gpulua_plain_sqrt_##S(T x) {                                             \
    return ROOT(x);                                                                                \
  }

#if defined(__OPENCL_VERSION__) || defined(__OPENCL_C_VERSION__)
GPULUA_PLAIN_SCALARS(f32, float, int, 0x7fffffff, 0x7f800000, sqrt)
#else
GPULUA_PLAIN_SCALARS(f32, float, int, 0x7fffffff, 0x7f800000, sqrtf)
#endif
GPULUA_PLAIN_SCALARS(f64, double, GPULUA_PLAIN_I64, 0x7fffffffffffffff, 0x7ff0000000000000, sqrt)
