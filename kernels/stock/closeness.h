// For an exhaustive sweep, beside sweep.h: tallies the NaNs and infinities of the reference, and how
// far a chunk of outputs is from it by value, as src/data/closeness.c does on the host.
//
// Defines: OUTPUT is an unsigned type as wide as the elements, and IS_SIGNED and HAS_F64 are 0 or
// 1. Floats also have FRACTION, their bits of fraction. Without HAS_F64, nothing is measured.
#include <gpulua.h>

#ifdef GPU_OPENCL
#define KERNEL GPU_KERNEL
#if HAS_F64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif
#else
#define KERNEL extern "C" GPU_KERNEL
#endif

#define SIGN ((gpu_u64)1 << (8 * sizeof(OUTPUT) - 1))
#define INFINITE ((SIGN - 1) >> FRACTION << FRACTION)
#define F64_INFINITE ((gpu_u64)0x7FF << 52)
#define UNROLL 4

// The fields of a tally, which sweep.lua lists in the same order. The largest errors are the bits
// of doubles, which have the order of their values.
enum {
  NANS,
  INFINITIES,
  OUTLIERS,
  MAX_ABSOLUTE,
  MAX_RELATIVE,
  FIRST_INDEX,
  FIRST_ACTUAL,
  FIRST_EXPECTED,
  FIELDS
};

GPU_FUNCTION gpu_u64 larger(gpu_u64 a, gpu_u64 b) {
  return a > b ? a : b;
}

#if HAS_F64
typedef union {
  gpu_u64 bits;
  double value;
} Double;

GPU_FUNCTION double from_bits(gpu_u64 bits) {
  Double number;
  number.bits = bits;
  return number.value;
}

GPU_FUNCTION gpu_u64 to_bits(double value) {
  Double number;
  number.value = value;
  return number.bits;
}

#ifdef FRACTION
// Of a finite value without its sign. It is put together from integers, since a device may flush
// the subnormals of a narrow type.
GPU_FUNCTION double magnitude(gpu_u64 bits) {
#if FRACTION == 52
  return from_bits(bits);
#else
  const gpu_u64 one = (gpu_u64)1 << FRACTION, bias = INFINITE >> (FRACTION + 1);
  gpu_u64 exponent = bits >> FRACTION, digits = exponent ? (bits & (one - 1)) | one : bits;
  return (double)(gpu_u32)digits * from_bits((larger(exponent, 1) + 1023 - bias - FRACTION) << 52);
#endif
}
#endif

// Of two elements whose bits differ. Gives whether `actual` is an outlier.
GPU_FUNCTION bool measure(gpu_u64 *tally, gpu_u64 actual, gpu_u64 expected, gpu_u32 nan_bits,
                          double absolute, double relative) {
#ifdef FRACTION
  gpu_u64 a = actual & ~SIGN, e = expected & ~SIGN;
  if ((a | e) == 0 || (a > INFINITE && e > INFINITE && !nan_bits))
    return false;
  if (a >= INFINITE || e >= INFINITE) {
    tally[MAX_ABSOLUTE] = tally[MAX_RELATIVE] = F64_INFINITE;
    return true;
  }
  double own = magnitude(a), size = magnitude(e);
  double error = (actual ^ expected) & SIGN ? own + size : a > e ? own - size : size - own;
#else
  gpu_u64 zero = IS_SIGNED ? SIGN : 0, a = actual ^ zero, e = expected ^ zero;
  double error = (double)(a > e ? a - e : e - a), size = (double)(e > zero ? e - zero : zero - e);
#endif
  tally[MAX_ABSOLUTE] = larger(tally[MAX_ABSOLUTE], to_bits(error));
  tally[MAX_RELATIVE] = larger(tally[MAX_RELATIVE], to_bits(error / size));
  // The context's policy may allow contraction, and the host rounds this product.
  volatile double scaled = to_bits(size) ? relative * size : 0;
  return error > absolute + scaled;
}
#endif

// Adds `more` to the tally whose fields lie `width` apart from `to`.
GPU_FUNCTION void merge(GPU_GLOBAL gpu_u64 *to, gpu_u32 width, const gpu_u64 *more) {
  if (more[OUTLIERS] &&
      (to[OUTLIERS * width] == 0 || more[FIRST_INDEX] < to[FIRST_INDEX * width])) {
    for (int field = FIRST_INDEX; field < FIELDS; field++)
      to[field * width] = more[field];
  }
  for (int field = 0; field < FIRST_INDEX; field++) {
    if (more[field])
      to[field * width] = field < MAX_ABSOLUTE ? to[field * width] + more[field]
                                               : larger(to[field * width], more[field]);
  }
}

// As `compare` in sweep.h, and then the bits of the two bounds.
KERNEL void compare(GPU_GLOBAL const OUTPUT *actual, GPU_GLOBAL const OUTPUT *expected,
                    GPU_GLOBAL gpu_u64 *tallies, gpu_u32 share, gpu_u32 spacing, gpu_u32 stride,
                    gpu_u32 last, gpu_u32 first, gpu_u32 nan_bits, gpu_u64 absolute,
                    gpu_u64 relative) {
  gpu_u64 tally[FIELDS] = {0};
  gpu_u32 at = (gpu_u32)gpu_global_id(0) * spacing;
  for (gpu_u32 done = 0; done < share; done += UNROLL) {
    OUTPUT a[UNROLL], e[UNROLL];
#pragma unroll
    for (int k = 0; k < UNROLL; k++) {
      a[k] = actual[at + k * stride];
      e[k] = expected[at + k * stride];
    }
#pragma unroll
    for (int k = 0; k < UNROLL; k++, at += stride) {
#ifdef FRACTION
      tally[NANS] += at <= last && (e[k] & ~SIGN) > INFINITE;
      tally[INFINITIES] += at <= last && (e[k] & ~SIGN) == INFINITE;
#endif
#if HAS_F64
      if (a[k] != e[k] && at <= last &&
          measure(tally, a[k], e[k], nan_bits, from_bits(absolute), from_bits(relative)) &&
          tally[OUTLIERS]++ == 0) {
        tally[FIRST_INDEX] = first + at;
        tally[FIRST_ACTUAL] = a[k];
        tally[FIRST_EXPECTED] = e[k];
      }
#endif
    }
  }
  merge(tallies + gpu_global_id(0), (gpu_u32)gpu_global_size(0), tally);
}

// Merges `width` tallies into one for each work-item.
KERNEL void fold(GPU_GLOBAL const gpu_u64 *from, GPU_GLOBAL gpu_u64 *to, gpu_u32 width) {
  gpu_u32 item = (gpu_u32)gpu_global_id(0), items = (gpu_u32)gpu_global_size(0);
  for (gpu_u32 at = item; at < width; at += items) {
    gpu_u64 fields[FIELDS];
    for (int field = 0; field < FIELDS; field++)
      fields[field] = from[field * width + at];
    merge(to + item, items, fields);
  }
}
