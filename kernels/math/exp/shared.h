// What the exponentials share, with each other and with pow, sinh and erf.
#ifndef GPULUA_EXP_SHARED_H
#define GPULUA_EXP_SHARED_H

#include "core/round.h"
#include "tables/constants.h"
#include "tables/exp.h"

// 2^t within 2^-38.7, for |t| < 1000.
GPULUA_FUNCTION double gpulua_exp2_estimate(double t) {
  double rounded = t + GPULUA_ROUNDER, r = t - (rounded - GPULUA_ROUNDER);
  return gpulua_shift(gpulua_fma(r, gpulua_exp2m1_fit(r), 1.0), (int)gpulua_low(rounded));
}

// 2^t - 1 within 2^-42, likewise.
GPULUA_FUNCTION double gpulua_exp2m1_estimate(double t) {
  double rounded = t + GPULUA_ROUNDER, r = t - (rounded - GPULUA_ROUNDER);
  double power = gpulua_two_to((int)gpulua_low(rounded));
  return gpulua_fma(r * power, gpulua_fine_exp2m1_fit(r), power - 1.0);
}

// e^r - 1 for a tight r below ln(2)/256. The cubic term is below 2^-28.1, and has at most 6 errors
// of 2^-53 each, so this is within 2^-53 |r|^3 + 2^-103 |r|, which is at most 2^-78.5.
GPULUA_FUNCTION gpulua_pair gpulua_small_expm1(gpulua_pair r) {
  double half_r = 0.5 * r.hi;
  gpulua_pair p = gpulua_fused(r.hi, half_r, r.hi);
  double rest = p.lo + gpulua_fma(r.lo, p.hi, r.lo);
  return gpulua_pair_of(p.hi, gpulua_fma(r.hi * r.hi * r.hi, gpulua_exp_tail_fit(r.hi), rest));
}

// 2^(k/128) e^r, with hi from 0.99 to 2. Beside twice the error above, there are five of 2^-80.
GPULUA_FUNCTION gpulua_near gpulua_exp_reduced(int k, gpulua_pair r) {
  gpulua_pair entry = gpulua_exp_table[k & 127], p = gpulua_small_expm1(r);
  gpulua_pair y = gpulua_fused(entry.hi, p.hi, entry.hi);
  y.lo = gpulua_fma(entry.hi, p.lo, y.lo + gpulua_fma(entry.lo, p.hi, entry.lo));
  return gpulua_near_of(y, 0x1.8p-77, k >> 7);
}

// e^(hi + lo) for |hi| < 1400 and |lo| < 2^-40. The first reduction is exact, and the second is
// within 2^-92.
GPULUA_FUNCTION gpulua_near gpulua_exp_of(double hi, double lo) {
  double rounded = gpulua_fma(hi, 128 * GPULUA_INVERSE_LN2_HI, GPULUA_ROUNDER);
  double steps = rounded - GPULUA_ROUNDER;
  gpulua_pair r = gpulua_ordered_sum(gpulua_fma(steps, -0x1p-7 * GPULUA_LN2_HI, hi),
                                     gpulua_fma(steps, -0x1p-7 * GPULUA_LN2_LO, lo));
  return gpulua_exp_reduced((int)gpulua_low(rounded), r);
}

// e^x - 1 for 2^-60 < |x| < 700, with no scale.
GPULUA_FUNCTION gpulua_near gpulua_expm1_of(double x) {
  if (gpulua_below(x, 0x1.6p-9)) {
    double error = gpulua_abs(x) * gpulua_fma(x * x, 0x1.8p-53, 0x1p-100);
    return gpulua_near_of(gpulua_small_expm1(gpulua_pair_of(x, 0.0)), error, 0);
  }
  gpulua_near v = gpulua_exp_of(x, 0.0);
  double power = gpulua_two_to(v.scale);
  gpulua_pair y = gpulua_sum(gpulua_shift(v.hi, v.scale), -1.0);
  y.lo = gpulua_fma(v.lo, power, y.lo);
  return gpulua_near_of(y, gpulua_fma(power, 0x1p-76, 0x1p-104), 0);
}

// For an argument that is NaN, or so large that the result is 0 or infinite.
GPULUA_FUNCTION gpulua_near gpulua_exp_beyond(double x) {
  return gpulua_exactly(gpulua_is_nan(x)        ? GPULUA_NAN
                        : gpulua_is_negative(x) ? 0.0
                                                : GPULUA_INFINITY);
}

#endif
