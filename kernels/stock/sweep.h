// The device's side of an exhaustive sweep: make a chunk of inputs, and tally how two chunks of
// outputs differ, by the measure of gpu.compare. It is all integer arithmetic, so no option under
// study can bend it. Each work-item has a tally of its own, so there are no atomics or barriers.
//
// Defines: INPUT and OUTPUT are unsigned types as wide as the elements, WIDE is OUTPUT widened to
// at least 32 bits, IS_SIGNED is 0 or 1, and INFINITE, for floats only, is the bits of infinity.
#include <gpulua.h>

#ifdef GPU_OPENCL
#define KERNEL GPU_KERNEL
#else
#define KERNEL extern "C" GPU_KERNEL
#endif

#define SIGN ((WIDE)1 << (8 * sizeof(OUTPUT) - 1))
#define LEAST_NORMAL ((WIDE)INFINITE & ~((WIDE)INFINITE - 1))
// Loads in flight for each work-item, which a GPU needs to reach the speed of its memory.
#define UNROLL 4

// The fields of a tally, which sweep.lua lists in the same order. Those before WORST_ERROR add up.
enum {
  MISMATCHES,
  NAN_CHANGES,
  INFINITY_CHANGES,
  SUBNORMAL_CHANGES,
  ZERO_SIGN_CHANGES,
  UNBOUNDED,
  ERROR_SUM_LOW,
  ERROR_SUM_HIGH,
  CHECKSUM,
  WORST_ERROR,
  WORST_INDEX,
  WORST_ACTUAL,
  WORST_EXPECTED,
  FIELDS
};

// A work-item takes `share` elements, `stride` apart, from `spacing` times its number. Those past
// `last` repeat it, so that the kernel under study sees only inputs of the domain.
KERNEL void generate(GPU_GLOBAL INPUT *inputs, gpu_u32 share, gpu_u32 spacing, gpu_u32 stride,
                     gpu_u32 last, gpu_u32 first_ordinal, gpu_u32 step) {
  const gpu_u32 sign = 1u << (8 * sizeof(INPUT) - 1);
  gpu_u32 at = (gpu_u32)gpu_global_id(0) * spacing;
  for (gpu_u32 done = 0; done < share; done++, at += stride) {
    gpu_u32 ordinal = first_ordinal + (at < last ? at : last) * step;
    inputs[at] = (INPUT)(ordinal & sign ? ordinal ^ sign : ~ordinal);
  }
}

typedef struct {
  gpu_u32 mismatches, nans, infinities, subnormals, zero_signs, unbounded, checksum, worst_at;
  gpu_u64 sum_low, sum_high;
  WIDE worst_error, worst_actual, worst_expected;
} Tally;

GPU_FUNCTION WIDE gap(WIDE a, WIDE b) {
  return a > b ? a - b : b - a;
}

GPU_FUNCTION void note(Tally *tally, WIDE actual, WIDE expected, gpu_u32 at, gpu_u32 index,
                       gpu_u32 nan_bits) {
  bool unbounded = false;
#ifdef INFINITE
  WIDE a = actual & ~SIGN, e = expected & ~SIGN;
  bool both_nan = a > INFINITE && e > INFINITE;
  if (both_nan && !nan_bits)
    return;
  WIDE error = (actual ^ expected) & SIGN ? a + e : gap(a, e);
  if (a >= INFINITE || e >= INFINITE) {
    unbounded = true;
    tally->nans += a > INFINITE || e > INFINITE;
    tally->infinities += a == INFINITE || e == INFINITE;
  }
  tally->subnormals += (a - 1 < LEAST_NORMAL - 1) != (e - 1 < LEAST_NORMAL - 1);
  tally->zero_signs += (a | e) == 0;
#else
  WIDE error = IS_SIGNED ? gap(actual ^ SIGN, expected ^ SIGN) : gap(actual, expected);
#endif
  if (unbounded) {
    tally->unbounded++;
    error = ~(WIDE)0;
  } else {
    tally->sum_low += (gpu_u32)error;
    tally->sum_high += (gpu_u64)error >> 32;
  }
  if (tally->mismatches++ == 0 || error > tally->worst_error) {
    tally->worst_error = error;
    tally->worst_at = at;
    tally->worst_actual = actual;
    tally->worst_expected = expected;
  }
  gpu_u32 mixed = (index * 0x9E3779B1u + (gpu_u32)actual + (gpu_u32)((gpu_u64)actual >> 32));
  mixed *= 0x85EBCA6Bu;
  tally->checksum += mixed ^ (mixed >> 15);
}

// Adds `more` to the tally whose fields lie `width` apart from `to`.
GPU_FUNCTION void merge(GPU_GLOBAL gpu_u64 *to, gpu_u32 width, const gpu_u64 *more) {
  gpu_u64 error = to[WORST_ERROR * width];
  if (to[MISMATCHES * width] == 0 || more[WORST_ERROR] > error ||
      (more[WORST_ERROR] == error && more[WORST_INDEX] < to[WORST_INDEX * width])) {
    for (int field = WORST_ERROR; field < FIELDS; field++)
      to[field * width] = more[field];
  }
  for (int field = 0; field < WORST_ERROR; field++) {
    if (more[field])
      to[field * width] += more[field];
  }
}

// `share` is a multiple of UNROLL, and `first` is the chunk's position in the domain.
KERNEL void compare(GPU_GLOBAL const OUTPUT *actual, GPU_GLOBAL const OUTPUT *expected,
                    GPU_GLOBAL gpu_u64 *tallies, gpu_u32 share, gpu_u32 spacing, gpu_u32 stride,
                    gpu_u32 last, gpu_u32 first, gpu_u32 nan_bits) {
  Tally tally = {0};
  gpu_u32 at = (gpu_u32)gpu_global_id(0) * spacing;
  for (gpu_u32 done = 0; done < share; done += UNROLL) {
    WIDE a[UNROLL], e[UNROLL];
#pragma unroll
    for (int k = 0; k < UNROLL; k++) {
      a[k] = actual[at + k * stride];
      e[k] = expected[at + k * stride];
    }
#pragma unroll
    for (int k = 0; k < UNROLL; k++, at += stride) {
      if (a[k] != e[k] && at <= last)
        note(&tally, a[k], e[k], at, first + at, nan_bits);
    }
  }
  if (tally.mismatches) {
    gpu_u64 fields[FIELDS] = {
        tally.mismatches,    tally.nans,        tally.infinities,       tally.subnormals,
        tally.zero_signs,    tally.unbounded,   tally.sum_low,          tally.sum_high,
        tally.checksum,      tally.worst_error, first + tally.worst_at, tally.worst_actual,
        tally.worst_expected};
    merge(tallies + gpu_global_id(0), (gpu_u32)gpu_global_size(0), fields);
  }
}

// Merges `width` tallies into one for each work-item.
KERNEL void fold(GPU_GLOBAL const gpu_u64 *from, GPU_GLOBAL gpu_u64 *to, gpu_u32 width) {
  gpu_u32 item = (gpu_u32)gpu_global_id(0), items = (gpu_u32)gpu_global_size(0);
  for (gpu_u32 at = item; at < width; at += items) {
    gpu_u64 fields[FIELDS];
    for (int field = 0; field < FIELDS; field++)
      fields[field] = from[field * width + at];
    if (fields[MISMATCHES])
      merge(to + item, items, fields);
  }
}
