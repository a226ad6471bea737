// tanh(x) = m / (m + 2) with m = e^2|x| - 1, which passes on 2 / (m + 2)^2 of m's error.
#ifndef GPULUA_HYPERBOLIC_TANH_H
#define GPULUA_HYPERBOLIC_TANH_H

#include "hyperbolic/shared.h"

GPULUA_FUNCTION gpulua_near gpulua_tanh_near(double x) {
  if (!gpulua_between(x, 0x1p-27, 20.0))
    return gpulua_below(x, 1.0) || gpulua_is_nan(x)
               ? gpulua_unchanged(x)
               : gpulua_exactly(gpulua_flip(1.0, gpulua_high(x)));
  gpulua_near v = gpulua_expm1_of(2 * gpulua_abs(x));
  gpulua_pair m = gpulua_tighten(v), whole = gpulua_sum(m.hi, 2.0);
  whole.lo += m.lo;
  double reciprocal = gpulua_reciprocal(whole.hi);
  gpulua_pair y = gpulua_divide_by(m, whole, reciprocal);
  double error = gpulua_fma(2 * reciprocal * reciprocal, v.error, y.hi * 0x1p-100);
  return gpulua_near_of(gpulua_pair_flip(y, gpulua_high(x)), error, 0);
}

GPULUA_RARE float gpulua_tanh_rare(float x) {
  return gpulua_narrow(gpulua_tanh_near(x));
}

// From 16 on, the result is within 2^-45 of 1.
GPULUA_FUNCTION float gpulua_tanh_f32(float x) {
  float a =
      gpulua_below_f32(x, 16.0f) ? gpulua_from_bits_f32(gpulua_bits_f32(x) & ~GPULUA_SIGN) : 16.0f;
  double m = gpulua_exp2m1_estimate(a * (2 * GPULUA_INVERSE_LN2_HI));
  double y = gpulua_flip(m * gpulua_rough_reciprocal(m + 2.0), gpulua_bits_f32(x));
  int is_usual = gpulua_below_f32(x, GPULUA_INFINITY_F32);
  return is_usual && gpulua_decides_f32(y, 38) ? (float)y : gpulua_tanh_rare(x);
}

GPULUA_FUNCTION double gpulua_tanh_f64(double x) {
  double y;
  return gpulua_decides(gpulua_tanh_near(x), &y) ? y : gpulua_wide_hyperbolic(x, 1, 1);
}

#endif
