// atanh(x) = log((1 + x) / (1 - x)) / 2
#ifndef GPULUA_HYPERBOLIC_ATANH_H
#define GPULUA_HYPERBOLIC_ATANH_H

#include "log/shared.h"
#include "wide/exp.h"

// The quotient is within 2^-101.
GPULUA_FUNCTION gpulua_near gpulua_atanh_near(double x) {
  if (gpulua_below(x, 0x1p-27))
    return gpulua_exactly(x);
  if (!gpulua_below(x, 1.0))
    return gpulua_exactly(gpulua_abs(x) == 1 ? x * GPULUA_INFINITY : GPULUA_NAN);
  gpulua_pair ratio = gpulua_divide(gpulua_ordered_sum(1.0, x), gpulua_ordered_sum(1.0, -x));
  gpulua_near v = gpulua_log_core(ratio, 1, 0);
  return gpulua_near_of(gpulua_pair_of(0.5 * v.hi, 0.5 * v.lo), gpulua_fma(v.error, 0.5, 0x1p-100),
                        0);
}

GPULUA_RARE float gpulua_atanh_rare(float x) {
  return gpulua_narrow(gpulua_atanh_near(x));
}

// The quotient is within 2^-51.9, which is 2^-40.9 of the least result.
GPULUA_FUNCTION float gpulua_atanh_f32(float x) {
  double y = 0.5 * gpulua_log_estimate((1.0 + x) * gpulua_reciprocal(1.0 - x));
  int is_usual = gpulua_between_f32(x, 0x1p-12f, 1.0f);
  return is_usual && gpulua_decides_f32(y, 38) ? (float)y : gpulua_atanh_rare(x);
}

GPULUA_RARE double gpulua_atanh_slow(double x) {
  gpulua_near v = gpulua_atanh_near(x);
  gpulua_wide w, denominator;
  gpulua_wide_set_sum(&w, 1.0, x);
  gpulua_wide_set_sum(&denominator, 1.0, -x);
  gpulua_wide_divide(&w, &w, &denominator);
  gpulua_wide_log(&w, &w, 2 * v.hi, 2 * v.lo);
  w.exponent--;
  return gpulua_wide_round(&w);
}

GPULUA_FUNCTION double gpulua_atanh_f64(double x) {
  double y;
  return gpulua_decides(gpulua_atanh_near(x), &y) ? y : gpulua_atanh_slow(x);
}

#endif
