// sinh(x) = (m + m / (m + 1)) / 2 with m = e^|x| - 1, which passes on at most m's own error.
#ifndef GPULUA_HYPERBOLIC_SINH_H
#define GPULUA_HYPERBOLIC_SINH_H

#include "hyperbolic/shared.h"

GPULUA_FUNCTION gpulua_near gpulua_sinh_near(double x) {
  if (gpulua_below(x, 0x1p-27) || gpulua_is_nan(x))
    return gpulua_unchanged(x);
  if (!gpulua_below(x, 40.0))
    return gpulua_near_flip(gpulua_half_exp(x), gpulua_high(x));
  gpulua_near v = gpulua_expm1_of(gpulua_abs(x));
  gpulua_pair m = gpulua_tighten(v), whole = gpulua_sum(m.hi, 1.0);
  whole.lo += m.lo;
  gpulua_pair ratio = gpulua_divide(m, whole), y = gpulua_ordered_sum(m.hi, ratio.hi);
  double factor = gpulua_flip(0.5, gpulua_high(x));
  return gpulua_near_of(gpulua_pair_of(factor * y.hi, factor * (y.lo + (m.lo + ratio.lo))), v.error,
                        0);
}

GPULUA_RARE float gpulua_sinh_rare(float x) {
  return gpulua_narrow(gpulua_sinh_near(x));
}

GPULUA_FUNCTION float gpulua_sinh_f32(float x) {
  double y = gpulua_hyperbolic_estimate(x, 1);
  int is_usual = gpulua_between_f32(x, GPULUA_LEAST_F32, 89.0f);
  return is_usual && gpulua_decides_f32(y, 37) ? (float)y : gpulua_sinh_rare(x);
}

GPULUA_FUNCTION double gpulua_sinh_f64(double x) {
  double y;
  return gpulua_decides(gpulua_sinh_near(x), &y) ? y : gpulua_wide_hyperbolic(x, 1, 0);
}

#endif
