// Exact sums in device memory. Only integers are added, so no order changes a result.
// Like kernels/math/, this comes before a program's macros, and so before <gpulua.h>.
//
// A buffer of n sums is a header and then rows of n 64-bit words, so that sums of like size share
// cache lines. The first row has flags. A word of row 1 + k is signed, and counts units of 2^(8k)
// times the least subnormal. No step adds more than 2^31 to a word, and none carries.
// lua/gpulua/stock/words.lua has the same numbers.

#if defined(__OPENCL_VERSION__) || defined(__OPENCL_C_VERSION__)

// Every NVIDIA GPU has them, whatever macros its driver defines.
#if !defined(cl_khr_int64_extended_atomics) && !defined(__NV_CL_C_VERSION)
#error exact sums need 64-bit atomics, which this device lacks
#endif
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable
typedef ulong gpulua_word;
typedef long gpulua_signed_word;
#define GPULUA_SUM_FUNCTION static inline __attribute__((overloadable))
#define GPULUA_SUM_GLOBAL __global
#define gpulua_sum_atomic_add atom_add
#define gpulua_sum_atomic_or atom_or
#define gpulua_sum_bits_f32 as_uint
#define gpulua_sum_bits_f64 as_ulong

#else

typedef unsigned long long gpulua_word;
typedef long long gpulua_signed_word;
#define GPULUA_SUM_GLOBAL
#ifdef __HIP__
// Under hipcc, HIP's header may come later or never.
#define GPULUA_SUM_FUNCTION static __attribute__((device)) inline
#define gpulua_sum_atomic_add(word, value)                                                         \
  __hip_atomic_fetch_add(word, value, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT)
#define gpulua_sum_atomic_or(word, value)                                                          \
  __hip_atomic_fetch_or(word, value, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT)
#define gpulua_sum_bits_f32(x) __builtin_bit_cast(unsigned, x)
#define gpulua_sum_bits_f64(x) __builtin_bit_cast(gpulua_word, x)
#else
#define GPULUA_SUM_FUNCTION static __device__ inline
#define gpulua_sum_atomic_add atomicAdd
#define gpulua_sum_atomic_or atomicOr
#define gpulua_sum_bits_f32 __float_as_uint
#define gpulua_sum_bits_f64(x) ((gpulua_word)__double_as_longlong(x))
#endif

#endif

// Two types, so that a value is converted to the type of its sum, as in atomicAdd.
typedef struct gpu_accumulators_f32 { gpulua_word first_word; } gpu_accumulators_f32;
typedef struct gpu_accumulators_f64 { gpulua_word first_word; } gpu_accumulators_f64;

// The words of the header. The count of the other type is 0, so one test checks index and type.
enum { GPULUA_SUM_COUNT_F32, GPULUA_SUM_COUNT_F64, GPULUA_SUM_FAULTS, GPULUA_SUM_HEADER = 16 };
enum { GPULUA_SUM_BAD_INDEX = 1, GPULUA_SUM_BAD_TYPE = 2 };

// The flags of a sum. A sum that is zero is -0 if it has terms, and none has a plus sign.
enum {
  GPULUA_SUM_PLUS_INFINITY = 1,
  GPULUA_SUM_MINUS_INFINITY = 2,
  GPULUA_SUM_NAN = GPULUA_SUM_PLUS_INFINITY | GPULUA_SUM_MINUS_INFINITY,
  GPULUA_SUM_HAS_TERMS = 4,
  GPULUA_SUM_HAS_PLUS_SIGN = 8
};

// A finite float is size 2^position times the least subnormal. `sign` is 0 or -1.
typedef struct {
  gpulua_word size;
  unsigned position;
  int sign;
} gpulua_term;

// The positions of infinities and NaNs.
enum { GPULUA_SUM_TOP_F32 = 254, GPULUA_SUM_TOP_F64 = 2046 };

// Of the 32 bits that hold the sign, the exponent and `fraction_bits` more.
GPULUA_SUM_FUNCTION gpulua_term gpulua_term_of_high_bits(unsigned bits, int fraction_bits) {
  const int magnitude = (int)(bits & 0x7fffffff), below = (magnitude >> fraction_bits) - 1;
  gpulua_term term;
  term.position = (unsigned)(below < 0 ? 0 : below);
  term.size = (unsigned)magnitude - (term.position << fraction_bits);
  term.sign = (int)bits >> 31;
  return term;
}

GPULUA_SUM_FUNCTION gpulua_term gpulua_term_of(float x) {
  return gpulua_term_of_high_bits(gpulua_sum_bits_f32(x), 23);
}

#if !defined(__OPENCL_VERSION__) && !defined(__OPENCL_C_VERSION__) || defined(cl_khr_fp64)
#define GPULUA_SUM_HAS_F64
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif
GPULUA_SUM_FUNCTION gpulua_term gpulua_term_of(double x) {
  const gpulua_word bits = gpulua_sum_bits_f64(x);
  gpulua_term term = gpulua_term_of_high_bits((unsigned)(bits >> 32), 20);
  term.size = term.size << 32 | (unsigned)bits;
  return term;
}
#endif

GPULUA_SUM_FUNCTION gpulua_signed_word gpulua_term_value(gpulua_term term) {
  return ((gpulua_signed_word)term.size ^ term.sign) - term.sign;
}

// The flags for an infinity or a NaN of either type.
GPULUA_SUM_FUNCTION unsigned gpulua_term_flags(gpulua_term term) {
  if (term.size != 1 << 23 && term.size != (gpulua_word)1 << 52)
    return GPULUA_SUM_NAN;
  return term.sign ? GPULUA_SUM_MINUS_INFINITY : GPULUA_SUM_PLUS_INFINITY;
}

// `sum` points to the flags of one of `count` sums.
GPULUA_SUM_FUNCTION void gpulua_sum_add_to_word(GPULUA_SUM_GLOBAL gpulua_word *sum,
                                                gpulua_word count, unsigned word, int value) {
  if (value != 0)
    gpulua_sum_atomic_add(sum + (1 + word) * count, (gpulua_word)(gpulua_signed_word)value);
}

// Adds value 2^position, where the value has at most 55 bits beside its sign.
GPULUA_SUM_FUNCTION void gpulua_sum_add(GPULUA_SUM_GLOBAL gpulua_word *sum, gpulua_word count,
                                        gpulua_signed_word value, unsigned position) {
  const gpulua_word shifted = (gpulua_word)value << position % 8;
  // The low half counts as signed, and the high half makes up for that.
  gpulua_sum_add_to_word(sum, count, position / 8, (int)shifted);
  gpulua_sum_add_to_word(sum, count, position / 8 + 4, (int)((shifted + 0x80000000u) >> 32));
}
