// What the logarithms share, with each other and with pow, asinh and lgamma.
#ifndef GPULUA_LOG_SHARED_H
#define GPULUA_LOG_SHARED_H

#include "core/round.h"
#include "tables/constants.h"
#include "tables/log.h"

// Gives m, from sqrt(1/2) to sqrt(2), with x = m 2^exponent, for a positive normal x.
GPULUA_FUNCTION double gpulua_log_split(double x, int *exponent) {
  *exponent = (int)(gpulua_high(x) - 0x3fe6a09eu) >> 20;
  return gpulua_shift(x, -*exponent);
}

// log(x) within 2^-38.2.
GPULUA_FUNCTION double gpulua_log_estimate(double x) {
  int k;
  double r = gpulua_log_split(x, &k) - 1.0;
  return gpulua_fma(r, gpulua_log1p_ratio_fit(r), k * GPULUA_LN2_HI);
}

// log(x) + offset, within 2^-44.8 of the logarithm and two roundings, for a result that goes on into
// an exponential.
GPULUA_FUNCTION double gpulua_fine_log_estimate(double x, double offset) {
  int k;
  double m = gpulua_log_split(x, &k), guess = gpulua_inverse_mean_fit(m - 1.0);
  // s is 2 (m - 1) / (m + 1), less the fourth power of the guess's error d.
  double s = (m - 1.0) * guess, d = gpulua_fma(gpulua_fma(m, -0.5, -0.5), guess, 1.0);
  s = gpulua_fma(s, d, s);
  s = gpulua_fma(s, d * d, s);
  return gpulua_fma(s, gpulua_atanh_ratio_fit(s * s), gpulua_fma(k, GPULUA_LN2_HI, offset));
}

// log((x.hi + x.lo) 2^exponent), for a tight x from 2^-1022 on, and below 2^1022 if it has a low
// part.
//
// With x = m 2^k and c from the table, r = m c - 1 is exact and below 2^-8.4. The errors are 7 of
// 2^-53 in the cubic term, 2^-53 |r|^3 from r.lo, and 2^-95 from the table, whose entries are 0
// unless the result is over 2^-10.
GPULUA_FUNCTION gpulua_near gpulua_log_core(gpulua_pair x, int has_low_part, int exponent) {
  int place = (int)(gpulua_high(x.hi) - 0x3fe69800u), k = place >> 20, i = 3 * (place >> 12 & 255);
  double c = gpulua_log_table[i], twos = k + exponent;
  double rest = gpulua_fma(twos, GPULUA_SHORT_LN2_LO, gpulua_log_table[i + 2]);
  double r = gpulua_fma(gpulua_shift(x.hi, -k), c, -1.0);
  if (has_low_part) {
    gpulua_pair whole = gpulua_ordered_sum(r, gpulua_fma(x.lo, gpulua_shift(c, -k), 0.0));
    r = whole.hi;
    rest += gpulua_fma(-r, whole.lo, whole.lo);
  }
  double cube = r * r * r;
  gpulua_pair p = gpulua_fused(r, -0.5 * r, r);
  gpulua_pair y =
      gpulua_ordered_sum(gpulua_fma(twos, GPULUA_SHORT_LN2_HI, gpulua_log_table[i + 1]), p.hi);
  y.lo = gpulua_fma(cube, gpulua_log_tail_fit(r), y.lo + (p.lo + rest));
  return gpulua_near_of(y, gpulua_fma(gpulua_abs(y.hi), 0x1p-33, gpulua_abs(cube)) * 0x1p-51, 0);
}

// For any positive finite x.
GPULUA_FUNCTION gpulua_near gpulua_log_of(double x) {
  int is_subnormal = gpulua_below(x, 0x1p-1022);
  return gpulua_log_core(gpulua_pair_of(is_subnormal ? x * 0x1p64 : x, 0.0), 0, -64 * is_subnormal);
}

GPULUA_FUNCTION int gpulua_has_finite_log(double x) {
  gpulua_u64 word = gpulua_bits(x);
  return word - 1 < 0x7fefffffffffffffUL;
}

// For any other.
GPULUA_FUNCTION gpulua_near gpulua_log_beyond(double x) {
  return gpulua_exactly(x == 0 ? -GPULUA_INFINITY : x == GPULUA_INFINITY ? x : GPULUA_NAN);
}

// log(x) times a constant. That adds three roundings of the low part, and so a quarter to the
// bound.
GPULUA_FUNCTION gpulua_near gpulua_log_times(double x, double hi, double lo) {
  if (!gpulua_has_finite_log(x))
    return gpulua_log_beyond(x);
  gpulua_near v = gpulua_log_of(x);
  gpulua_pair y = gpulua_multiply(gpulua_pair_of(v.hi, v.lo), gpulua_pair_of(hi, lo));
  return gpulua_near_of(y, v.error * (1.25 * hi), 0);
}

GPULUA_FUNCTION int gpulua_has_finite_log_f32(float x) {
  return gpulua_within_f32(x, GPULUA_LEAST_F32, GPULUA_INFINITY_F32);
}

#endif
