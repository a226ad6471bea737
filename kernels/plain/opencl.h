// OpenCL's overloads of a function. Each GPULUA_FORM_ macro declares them under the name F, from
// the scalar functions B##_f32 and B##_f64. src/fpguard/math/names.c says which name takes which
// form. No macro is variadic, since OpenCL C has none.
#include "scalar.h"

#define GPULUA_OVERLOAD static inline __attribute__((overloadable))

// A half is computed as a float, and rounded again.
#ifdef GPULUA_PLAIN_HALVES
#define GPULUA_IF_HALVES(code) code
#else
#define GPULUA_IF_HALVES(code)
#endif
#define GPULUA_EACH_FLOAT(M, F, B)                                                                 \
  M(F, B##_f32, float) M(F, B##_f64, double) GPULUA_IF_HALVES(M(F, B##_f32, half))
#define GPULUA_EACH_VECTOR(M, A, B, C, D)                                                          \
  M(2, A, B, C, D) M(3, A, B, C, D) M(4, A, B, C, D) M(8, A, B, C, D) M(16, A, B, C, D)

#if __OPENCL_C_VERSION__ == 200 || defined(__opencl_c_generic_address_space) ||                    \
    defined(__OPENCL_CPP_VERSION__)
#define GPULUA_IF_GENERIC(code) code
#else
#define GPULUA_IF_GENERIC(code)
#endif
#define GPULUA_EACH_SPACE(M, F, R, T)                                                              \
  M(__global, F, R, T)                                                                             \
  M(__local, F, R, T) M(__private, F, R, T) GPULUA_IF_GENERIC(M(__generic, F, R, T))

// The shapes of parameter lists: V is a vector, S a scalar, and I a vector of integers.
#define GPULUA_TAKES_V(T, N) T##N x
#define GPULUA_TAKES_VV(T, N) T##N x, T##N y
#define GPULUA_TAKES_VS(T, N) T##N x, T y
#define GPULUA_TAKES_SV(T, N) T x, T##N y
#define GPULUA_TAKES_VI(T, N) T##N x, int##N y
#define GPULUA_TAKES_VVV(T, N) T##N x, T##N y, T##N z
#define GPULUA_TAKES_VVS(T, N) T##N x, T##N y, T z
#define GPULUA_TAKES_VSS(T, N) T##N x, T y, T z
#define GPULUA_TAKES_SSV(T, N) T x, T y, T##N z
#define GPULUA_WHOLE_V x
#define GPULUA_WHOLE_VV x, y
#define GPULUA_WHOLE_VS x, y
#define GPULUA_WHOLE_VI x, y
#define GPULUA_WHOLE_VVV x, y, z
#define GPULUA_WHOLE_VSS x, y, z
#define GPULUA_PART_V(P) x.P
#define GPULUA_PART_VV(P) x.P, y.P
#define GPULUA_PART_VS(P) x.P, y
#define GPULUA_PART_SV(P) x, y.P
#define GPULUA_PART_VI(P) x.P, y.P
#define GPULUA_PART_VVV(P) x.P, y.P, z.P
#define GPULUA_PART_VVS(P) x.P, y.P, z
#define GPULUA_PART_VSS(P) x.P, y, z
#define GPULUA_PART_SSV(P) x, y, z.P

// A vector's result, of elements R, is put together from those of its two parts.
#define GPULUA_JOIN(N, LOW, HIGH, F, R, T, SHAPE)                                                  \
  GPULUA_OVERLOAD R##N F(GPULUA_TAKES_##SHAPE(T, N)) {                                             \
    return (R##N)(F(GPULUA_PART_##SHAPE(LOW)), F(GPULUA_PART_##SHAPE(HIGH)));                      \
  }
#define GPULUA_VECTORS(F, R, T, SHAPE)                                                             \
  GPULUA_JOIN(2, lo, hi, F, R, T, SHAPE)                                                           \
  GPULUA_JOIN(3, s01, s2, F, R, T, SHAPE)                                                          \
  GPULUA_JOIN(4, lo, hi, F, R, T, SHAPE)                                                           \
  GPULUA_JOIN(8, lo, hi, F, R, T, SHAPE)                                                           \
  GPULUA_JOIN(16, lo, hi, F, R, T, SHAPE)
#define GPULUA_SCALAR(F, B, T, SHAPE)                                                              \
  GPULUA_OVERLOAD T F(GPULUA_TAKES_##SHAPE(T, )) {                                                 \
    return (T)B(GPULUA_WHOLE_##SHAPE);                                                             \
  }
#define GPULUA_ELEMENTWISE(F, B, T, SHAPE)                                                         \
  GPULUA_SCALAR(F, B, T, SHAPE) GPULUA_VECTORS(F, T, T, SHAPE)

#define GPULUA_UNARY(F, B, T) GPULUA_ELEMENTWISE(F, B, T, V)
#define GPULUA_BINARY(F, B, T) GPULUA_ELEMENTWISE(F, B, T, VV)
#define GPULUA_TERNARY(F, B, T) GPULUA_ELEMENTWISE(F, B, T, VVV)
#define GPULUA_WITH_INT(F, B, T) GPULUA_ELEMENTWISE(F, B, T, VI)
#define GPULUA_MIX(F, B, T) GPULUA_TERNARY(F, B, T) GPULUA_VECTORS(F, T, T, VVS)
#define GPULUA_STEP(F, B, T) GPULUA_BINARY(F, B, T) GPULUA_VECTORS(F, T, T, SV)
#define GPULUA_SMOOTHSTEP(F, B, T) GPULUA_TERNARY(F, B, T) GPULUA_VECTORS(F, T, T, SSV)

#define GPULUA_FORM_UNARY(F, B) GPULUA_EACH_FLOAT(GPULUA_UNARY, F, B)
#define GPULUA_FORM_BINARY(F, B) GPULUA_EACH_FLOAT(GPULUA_BINARY, F, B)
#define GPULUA_FORM_TERNARY(F, B) GPULUA_EACH_FLOAT(GPULUA_TERNARY, F, B)
#define GPULUA_FORM_WITH_INT(F, B) GPULUA_EACH_FLOAT(GPULUA_WITH_INT, F, B)
#define GPULUA_FORM_MIX(F, B) GPULUA_EACH_FLOAT(GPULUA_MIX, F, B)
#define GPULUA_FORM_STEP(F, B) GPULUA_EACH_FLOAT(GPULUA_STEP, F, B)
#define GPULUA_FORM_SMOOTHSTEP(F, B) GPULUA_EACH_FLOAT(GPULUA_SMOOTHSTEP, F, B)
#define GPULUA_FORM_UNARY_F32(F, B) GPULUA_UNARY(F, B##_f32, float)
#define GPULUA_FORM_BINARY_F32(F, B) GPULUA_BINARY(F, B##_f32, float)

// Limits are so common that their vectors are not taken apart. This is gpulua_plain_pick on the bits
// a and b of each element, where the comparison IS_BETTER is < for a minimum.
#define GPULUA_PICK(a, b, IS_BETTER, T)                                                            \
  ((b & GPULUA_MAGNITUDE_##T) > GPULUA_INFINITE_##T ||                                             \
           ((a & GPULUA_MAGNITUDE_##T) <= GPULUA_INFINITE_##T && (a IS_BETTER b) != ((a & b) < 0)) \
       ? a                                                                                         \
       : b)
#define GPULUA_MAGNITUDE_float 0x7fffffff
#define GPULUA_INFINITE_float 0x7f800000
#define GPULUA_MAGNITUDE_double 0x7fffffffffffffffL
#define GPULUA_INFINITE_double 0x7ff0000000000000L
#define GPULUA_LIMIT_OF(N, F, IS_BETTER, I, T)                                                     \
  GPULUA_OVERLOAD T##N F(T##N x, T##N y) {                                                         \
    I##N a = as_##I##N(x), b = as_##I##N(y);                                                       \
    return as_##T##N(GPULUA_PICK(a, b, IS_BETTER, T));                                             \
  }                                                                                                \
  GPULUA_OVERLOAD T##N F(T##N x, T y) {                                                            \
    return F(x, (T##N)y);                                                                          \
  }
#define GPULUA_CLAMP_OF(N, F, UNUSED, I, T)                                                        \
  GPULUA_OVERLOAD T##N F(T##N x, T##N y, T##N z) {                                                 \
    I##N a = as_##I##N(x), low = as_##I##N(y), high = as_##I##N(z);                                \
    a = GPULUA_PICK(a, low, >, T);                                                                 \
    return as_##T##N(GPULUA_PICK(a, high, <, T));                                                  \
  }                                                                                                \
  GPULUA_OVERLOAD T##N F(T##N x, T y, T z) {                                                       \
    return F(x, (T##N)y, (T##N)z);                                                                 \
  }
#define GPULUA_LIMITS(M, F, B, IS_BETTER, SAME, MIXED)                                             \
  GPULUA_SCALAR(F, B##_f32, float, SAME)                                                           \
  GPULUA_SCALAR(F, B##_f64, double, SAME)                                                          \
  GPULUA_EACH_VECTOR(M, F, IS_BETTER, int, float)                                                  \
  GPULUA_EACH_VECTOR(M, F, IS_BETTER, long, double)                                                \
  GPULUA_IF_HALVES(GPULUA_ELEMENTWISE(F, B##_f32, half, SAME) GPULUA_VECTORS(F, half, half, MIXED))
#define GPULUA_FORM_FMIN(F, B) GPULUA_LIMITS(GPULUA_LIMIT_OF, F, B, <, VV, VS)
#define GPULUA_FORM_FMAX(F, B) GPULUA_LIMITS(GPULUA_LIMIT_OF, F, B, >, VV, VS)

// min, max and clamp take integers too, which go on to the vendor's function V.
#define GPULUA_CALL(V, ARGUMENTS) V ARGUMENTS
#define GPULUA_PASS(N, F, V, T, SHAPE)                                                             \
  GPULUA_OVERLOAD T##N F(GPULUA_TAKES_##SHAPE(T, N)) {                                             \
    return GPULUA_CALL(V, (GPULUA_WHOLE_##SHAPE));                                                 \
  }
#define GPULUA_INTEGER_VECTORS(T, F, V, SAME, MIXED)                                               \
  GPULUA_EACH_VECTOR(GPULUA_PASS, F, V, T, SAME) GPULUA_EACH_VECTOR(GPULUA_PASS, F, V, T, MIXED)
// Vectors of other integers than int are rare, and their overloads are slow to compile.
#ifdef GPULUA_PLAIN_RARE_VECTORS
#define GPULUA_INTEGER(T, F, V, SAME, MIXED)                                                       \
  GPULUA_PASS(, F, V, T, SAME) GPULUA_INTEGER_VECTORS(T, F, V, SAME, MIXED)
#else
#define GPULUA_INTEGER(T, F, V, SAME, MIXED) GPULUA_PASS(, F, V, T, SAME)
#endif
#define GPULUA_INTEGERS(F, V, SAME, MIXED)                                                         \
  GPULUA_PASS(, F, V, int, SAME)                                                                   \
  GPULUA_INTEGER_VECTORS(int, F, V, SAME, MIXED)                                                   \
  GPULUA_INTEGER(char, F, V, SAME, MIXED)                                                          \
  GPULUA_INTEGER(uchar, F, V, SAME, MIXED)                                                         \
  GPULUA_INTEGER(short, F, V, SAME, MIXED)                                                         \
  GPULUA_INTEGER(ushort, F, V, SAME, MIXED)                                                        \
  GPULUA_INTEGER(uint, F, V, SAME, MIXED)                                                          \
  GPULUA_INTEGER(long, F, V, SAME, MIXED)                                                          \
  GPULUA_INTEGER(ulong, F, V, SAME, MIXED)
#define GPULUA_FORM_MIN(F, B) GPULUA_FORM_FMIN(F, B) GPULUA_INTEGERS(F, min, VV, VS)
#define GPULUA_FORM_MAX(F, B) GPULUA_FORM_FMAX(F, B) GPULUA_INTEGERS(F, max, VV, VS)
#define GPULUA_FORM_CLAMP(F, B)                                                                    \
  GPULUA_LIMITS(GPULUA_CLAMP_OF, F, B, , VVV, VSS) GPULUA_INTEGERS(F, clamp, VVV, VSS)

// These return F##_first, and store F##_second, which has elements R.
#define GPULUA_STORE(N, SPACE, F, R, T)                                                            \
  GPULUA_OVERLOAD T##N F(T##N x, SPACE R##N *second) {                                             \
    *second = F##_second(x);                                                                       \
    return F##_first(x);                                                                           \
  }
#define GPULUA_STORES(SPACE, F, R, T)                                                              \
  GPULUA_STORE(, SPACE, F, R, T) GPULUA_EACH_VECTOR(GPULUA_STORE, SPACE, F, R, T)
#define GPULUA_SINCOS(F, B, T) GPULUA_EACH_SPACE(GPULUA_STORES, F, T, T)
#define GPULUA_SINE_AND_COSINE(F)                                                                  \
  GPULUA_FORM_UNARY(F##_first, gpulua_sin) GPULUA_FORM_UNARY(F##_second, gpulua_cos)
#define GPULUA_FORM_SINCOS(F, B) GPULUA_SINE_AND_COSINE(F) GPULUA_EACH_FLOAT(GPULUA_SINCOS, F, B)

// gpu_sincos stores both, as HIP's and CUDA's sincos does.
#define GPULUA_STORE_BOTH(N, SPACE, F, R, T)                                                       \
  GPULUA_OVERLOAD void F(T##N x, SPACE R##N *first, SPACE R##N *second) {                          \
    *first = F##_first(x);                                                                         \
    *second = F##_second(x);                                                                       \
  }
#define GPULUA_STORES_BOTH(SPACE, F, R, T)                                                         \
  GPULUA_STORE_BOTH(, SPACE, F, R, T) GPULUA_EACH_VECTOR(GPULUA_STORE_BOTH, SPACE, F, R, T)
#define GPULUA_BOTH(F, B, T) GPULUA_EACH_SPACE(GPULUA_STORES_BOTH, F, T, T)
#define GPULUA_FORM_BOTH(F, B) GPULUA_SINE_AND_COSINE(F) GPULUA_EACH_FLOAT(GPULUA_BOTH, F, B)

#define GPULUA_LGAMMA_R(F, B, T)                                                                   \
  GPULUA_OVERLOAD int F##_second(T x) {                                                            \
    return gpulua_lgamma_sign(x);                                                                  \
  }                                                                                                \
  GPULUA_VECTORS(F##_second, int, T, V) GPULUA_EACH_SPACE(GPULUA_STORES, F, int, T)
#define GPULUA_FORM_LGAMMA_R(F, B)                                                                 \
  GPULUA_FORM_UNARY(F##_first, B) GPULUA_EACH_FLOAT(GPULUA_LGAMMA_R, F, B)

#define GPULUA_BELOW_ONE_half 0x1.ffcp-1f
#define GPULUA_BELOW_ONE_float 0x1.fffffep-1f
#define GPULUA_BELOW_ONE_double 0x1.fffffffffffffp-1
#define GPULUA_FLOOR_half(x) floor((float)x)
#define GPULUA_FLOOR_float floor
#define GPULUA_FLOOR_double floor
#define GPULUA_FRACT(F, B, T) \
  GPULUA_OVERLOAD T F##_first(T x) { return (T)B(x, GPULUA_BELOW_ONE_##T); } \
  GPULUA_OVERLOAD T F##_second(T x) { return (T)GPULUA_FLOOR_##T(x); } \
  GPULUA_VECTORS(F##_first, T, T, V) GPULUA_VECTORS(F##_second, T, T, V) \
  GPULUA_EACH_SPACE(GPULUA_STORES, F, T, T)
#define GPULUA_FORM_FRACT(F, B) GPULUA_EACH_FLOAT(GPULUA_FRACT, F, B)

// The geometric functions work in the type W, on up to four elements.
#define GPULUA_GEOMETRIC(M, F)                                                                     \
  M(F, float, float) M(F, double, double) GPULUA_IF_HALVES(M(F, half, float))

#define GPULUA_DOT(F, T, W)                                                                        \
  GPULUA_OVERLOAD T F(T x, T y) {                                                                  \
    return (T)((W)x * y);                                                                          \
  }                                                                                                \
  GPULUA_OVERLOAD T F(T##2 x, T##2 y) {                                                            \
    return (T)((W)x.x * y.x + (W)x.y * y.y);                                                       \
  }                                                                                                \
  GPULUA_OVERLOAD T F(T##3 x, T##3 y) {                                                            \
    return (T)((W)x.x * y.x + (W)x.y * y.y + (W)x.z * y.z);                                        \
  }                                                                                                \
  GPULUA_OVERLOAD T F(T##4 x, T##4 y) {                                                            \
    return (T)((W)x.x * y.x + (W)x.y * y.y + (W)x.z * y.z + (W)x.w * y.w);                         \
  }
#define GPULUA_CROSS(F, T, W)                                                                      \
  GPULUA_OVERLOAD T##3 F(T##3 x, T##3 y) {                                                         \
    return (T##3)((T)((W)x.y * y.z - (W)x.z * y.y), (T)((W)x.z * y.x - (W)x.x * y.z),              \
                  (T)((W)x.x * y.y - (W)x.y * y.x));                                               \
  }                                                                                                \
  GPULUA_OVERLOAD T##4 F(T##4 x, T##4 y) {                                                         \
    return (T##4)(F(x.xyz, y.xyz), (T)0);                                                          \
  }
#define GPULUA_FORM_DOT(F, B) GPULUA_GEOMETRIC(GPULUA_DOT, F)
#define GPULUA_FORM_CROSS(F, B) GPULUA_GEOMETRIC(GPULUA_CROSS, F)

static inline double gpulua_plain_squares(double4 v) {
  return v.x * v.x + v.y * v.y + v.z * v.z + v.w * v.w;
}

// A power of two that keeps the squares from overflowing or vanishing. Floats need none.
static inline double gpulua_plain_scale(double4 v, int is_wide) {
  long exponent = is_wide ? as_long(gpulua_plain_squares(v)) >> 52 & 0x7ff : 0x3ff;
  return as_double((exponent == 0x7ff ? 0x3ffL - 600
                    : exponent < 123  ? 0x3ffL + 600
                                      : 0x3ffL)
                   << 52);
}

static inline double gpulua_plain_length(double4 v, int is_wide) {
  double scale = gpulua_plain_scale(v, is_wide);
  return sqrt(gpulua_plain_squares(v * scale)) / scale;
}

// As OpenCL asks, zeros stay as they are, and beside an infinity each finite element counts as 0.
static inline double4 gpulua_plain_normalize(double4 v, int is_wide) {
  long4 bits = as_long4(v), is_infinite = (bits & 0x7fffffffffffffffL) == 0x7ff0000000000000L;
  if (!any((bits & 0x7fffffffffffffffL) != 0L))
    return v;
  if (any(is_infinite))
    v = as_double4(select(as_long4(v * 0.0), bits ^ 0x4000000000000000L, is_infinite));
  v *= gpulua_plain_scale(v, is_wide);
  return v / sqrt(gpulua_plain_squares(v));
}

#define GPULUA_WIDE(v) (double4)((double)(v), 0.0, 0.0, 0.0)
#define GPULUA_WIDE2(v) (double4)((double)(v).x, (double)(v).y, 0.0, 0.0)
#define GPULUA_WIDE3(v) (double4)((double)(v).x, (double)(v).y, (double)(v).z, 0.0)
#define GPULUA_WIDE4(v) (double4)((double)(v).x, (double)(v).y, (double)(v).z, (double)(v).w)
#define GPULUA_NARROW(v, T, W) (T)(W) v.x
#define GPULUA_NARROW2(v, T, W) (T##2)((T)(W)v.x, (T)(W)v.y)
#define GPULUA_NARROW3(v, T, W) (T##3)((T)(W)v.x, (T)(W)v.y, (T)(W)v.z)
#define GPULUA_NARROW4(v, T, W) (T##4)((T)(W)v.x, (T)(W)v.y, (T)(W)v.z, (T)(W)v.w)
#define GPULUA_UP_TO_4(M, F, T, W) M(, F, T, W) M(2, F, T, W) M(3, F, T, W) M(4, F, T, W)

#define GPULUA_LENGTH_OF(N, F, T, W)                                                               \
  GPULUA_OVERLOAD T F(T##N x) {                                                                    \
    return (T)(W)gpulua_plain_length(GPULUA_WIDE##N(x), sizeof(T) == 8);                           \
  }
#define GPULUA_DISTANCE_OF(N, F, T, W)                                                             \
  GPULUA_OVERLOAD T F(T##N x, T##N y) {                                                            \
    T##N step = x - y;                                                                             \
    return (T)(W)gpulua_plain_length(GPULUA_WIDE##N(step), sizeof(T) == 8);                        \
  }
#define GPULUA_NORMALIZE_OF(N, F, T, W)                                                            \
  GPULUA_OVERLOAD T##N F(T##N x) {                                                                 \
    double4 unit = gpulua_plain_normalize(GPULUA_WIDE##N(x), sizeof(T) == 8);                      \
    return GPULUA_NARROW##N(unit, T, W);                                                           \
  }
#define GPULUA_LENGTH(F, T, W) GPULUA_UP_TO_4(GPULUA_LENGTH_OF, F, T, W)
#define GPULUA_DISTANCE(F, T, W) GPULUA_UP_TO_4(GPULUA_DISTANCE_OF, F, T, W)
#define GPULUA_NORMALIZE(F, T, W) GPULUA_UP_TO_4(GPULUA_NORMALIZE_OF, F, T, W)
#define GPULUA_FORM_LENGTH(F, B) GPULUA_GEOMETRIC(GPULUA_LENGTH, F)
#define GPULUA_FORM_DISTANCE(F, B) GPULUA_GEOMETRIC(GPULUA_DISTANCE, F)
#define GPULUA_FORM_NORMALIZE(F, B) GPULUA_GEOMETRIC(GPULUA_NORMALIZE, F)
