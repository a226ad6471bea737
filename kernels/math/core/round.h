// The rounding tests.
//
// An f32 function first makes an estimate, a double within 2^-37 of the result or nearer. If that
// does not decide the rounding, or the argument is unusual, it narrows the gpulua_near that the f64
// function starts from. If that does not decide either, as for about one f64 argument in a million,
// wide/ does. A launch lasts as long as its slowest call, so the functions that would most often get
// there try a "fine" approximation in pairs first.
#ifndef GPULUA_CORE_ROUND_H
#define GPULUA_CORE_ROUND_H

#include "core/pair.h"

// The result is within `error` of hi + lo, all times 2^scale. The bound also covers the rounding of
// lo + error. If it is 0, hi is the rounded result itself, and may be infinite or NaN.
typedef struct {
  double hi, lo, error;
  int scale;
} gpulua_near;

GPULUA_FUNCTION gpulua_near gpulua_near_of(gpulua_pair a, double error, int scale) {
  gpulua_near v = {a.hi, a.lo, error, scale};
  return v;
}

// Adding a zero of the same sign keeps the sign of a zero.
GPULUA_FUNCTION gpulua_near gpulua_exactly(double y) {
  return gpulua_near_of(gpulua_pair_of(y, gpulua_flip(0.0, gpulua_high(y))), 0.0, 0);
}

// For a function that gives back its tiny or infinite argument, or NaN.
GPULUA_FUNCTION gpulua_near gpulua_unchanged(double x) {
  return gpulua_exactly(gpulua_is_nan(x) ? GPULUA_NAN : x);
}

// For an odd function below 2^-100, where it is x times the slope hi + lo within 2^-196.
GPULUA_FUNCTION gpulua_near gpulua_tiny_times(double x, double hi, double lo) {
  if (x == 0)
    return gpulua_exactly(x);
  int k;
  double m = gpulua_split(x, &k);
  return gpulua_near_of(gpulua_times(gpulua_pair_of(hi, lo), m), 0x1p-100, k);
}

GPULUA_FUNCTION gpulua_pair gpulua_tighten(gpulua_near v) {
  return gpulua_ordered_sum(v.hi, v.lo);
}

GPULUA_FUNCTION gpulua_near gpulua_near_flip(gpulua_near v, unsigned word) {
  return gpulua_near_of(gpulua_pair_flip(gpulua_pair_of(v.hi, v.lo), word), v.error, v.scale);
}

// Whether all within 2^-accuracy of y round to one f32, which must be normal. The accuracy is from
// 25, which decides nothing, to 53.
GPULUA_FUNCTION int gpulua_decides_f32(double y, int accuracy) {
  GPULUA_MATH_OBSERVE(y, 0.0, gpulua_abs(y) * gpulua_two_to(-accuracy), 0);
  unsigned doubt = 1u << (53 - accuracy), from_midpoint = gpulua_low(y) + 0x10000000u;
  return !GPULUA_MATH_FORCE_SLOW && ((from_midpoint + doubt) & (0x20000000u - 2 * doubt)) != 0;
}

// Whether |x| < limit.
GPULUA_FUNCTION int gpulua_below_f32(float x, float limit) {
  unsigned size = gpulua_bits_f32(x) << 1, edge = gpulua_bits_f32(limit) << 1;
  return size < edge;
}

// Whether least <= |x| < limit.
GPULUA_FUNCTION int gpulua_between_f32(float x, float least, float limit) {
  unsigned size = gpulua_bits_f32(x) << 1, start = gpulua_bits_f32(least) << 1;
  unsigned edge = gpulua_bits_f32(limit) << 1;
  return size - start < edge - start;
}

// Whether least <= x < limit, for positive ends.
GPULUA_FUNCTION int gpulua_within_f32(float x, float least, float limit) {
  unsigned size = gpulua_bits_f32(x), start = gpulua_bits_f32(least), edge = gpulua_bits_f32(limit);
  return size - start < edge - start;
}

#define GPULUA_LEAST_F32 0x1p-149f
#define GPULUA_INFINITY_F32 gpulua_from_bits_f32(0x7f800000u)

// Rounds (hi + lo + offset) 2^scale to f32. An inexact sum is made odd first, which keeps the
// second rounding right.
GPULUA_FUNCTION float gpulua_narrow_beside(gpulua_near v, double offset) {
  if (v.error == 0)
    return gpulua_is_nan(v.hi) ? gpulua_from_bits_f32(0x7fc00000u) : (float)v.hi;
  gpulua_pair a = gpulua_ordered_sum(v.hi, v.lo + offset);
  gpulua_u64 word = gpulua_bits(a.hi);
  if (a.lo != 0)
    word = (word - ((word ^ gpulua_bits(a.lo)) >> 63)) | 1;
  int scale = v.scale;
  scale = scale < -600 ? -600 : scale > 600 ? 600 : scale;
  return (float)(gpulua_from_bits(word) * gpulua_two_to(scale));
}

// For functions of one f32. None has a result so near a midpoint as to need a test.
GPULUA_FUNCTION float gpulua_narrow(gpulua_near v) {
  GPULUA_MATH_OBSERVE(v.hi, v.lo, v.error, v.scale);
  return gpulua_narrow_beside(v, 0.0);
}

// Whether all within the bound round to one f32, which is then *y.
GPULUA_FUNCTION int gpulua_narrows(gpulua_near v, float *y) {
  GPULUA_MATH_OBSERVE(v.hi, v.lo, v.error, v.scale);
  *y = gpulua_narrow_beside(v, -v.error);
  return v.error == 0 || (GPULUA_MATH_FORCE_SLOW != 1 && *y == gpulua_narrow_beside(v, v.error));
}

// Rounds (hi + lo) 2^scale where that may be subnormal or overflow. Adding the least normal number
// puts the last place of a subnormal where it belongs. The scale must be at least -1900.
GPULUA_RARE double gpulua_round_extreme(double hi, double lo, int scale) {
  unsigned sign = gpulua_high(hi);
  gpulua_pair a = gpulua_pair_flip(gpulua_ordered_sum(hi, lo), sign);
  int k = gpulua_exponent(a.hi) + scale;
  if (k >= -1022)
    return gpulua_flip(k > 1023 ? GPULUA_INFINITY : gpulua_shift(a.hi, scale), sign);
  double least = gpulua_two_to(-1022 - scale);
  gpulua_pair b = gpulua_ordered_sum(least, a.hi);
  // The rest is made odd, so that it cannot round to a false tie.
  gpulua_pair rest = gpulua_sum(b.lo, a.lo);
  gpulua_u64 word = gpulua_bits(rest.hi);
  if (rest.lo != 0)
    word = (word - ((word ^ gpulua_bits(rest.lo)) >> 63)) | 1;
  word = gpulua_bits(b.hi + gpulua_from_bits(word)) - gpulua_bits(least);
  return gpulua_flip(gpulua_from_bits(word), sign);
}

// Whether all within the bound round to one f64, which is then *y.
GPULUA_FUNCTION int gpulua_decides(gpulua_near v, double *y) {
  GPULUA_MATH_OBSERVE(v.hi, v.lo, v.error, v.scale);
  double under = v.lo - v.error, over = v.lo + v.error;
  double first = v.hi + under, last = v.hi + over;
  unsigned place = (unsigned)(gpulua_exponent(first) + v.scale + 1021);
  *y = gpulua_shift(first, v.scale);
  if (v.scale != 0 && place > 2043) {
    *y = first = gpulua_round_extreme(v.hi, under, v.scale);
    last = gpulua_round_extreme(v.hi, over, v.scale);
  }
  return (GPULUA_MATH_FORCE_SLOW != 1 && first == last) || v.error == 0;
}

#endif
