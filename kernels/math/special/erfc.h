// 1 - erf(x)
#ifndef GPULUA_SPECIAL_ERFC_H
#define GPULUA_SPECIAL_ERFC_H

#include "special/error_function.h"

GPULUA_FUNCTION gpulua_near gpulua_erfc_near(double x) {
  int negative = gpulua_is_negative(x);
  if (!gpulua_below(x, negative ? 6.0 : 27.25))
    return gpulua_exactly(gpulua_is_nan(x) ? GPULUA_NAN : negative ? 2.0 : 0.0);
  gpulua_near v = gpulua_erfc_of(gpulua_abs(x));
  return negative ? gpulua_less_erfc(2.0, v) : v;
}

GPULUA_RARE float gpulua_erfc_rare(float x) {
  return gpulua_narrow(gpulua_erfc_near(x));
}

GPULUA_FUNCTION float gpulua_erfc_f32(float x) {
  double a = gpulua_abs(x), t = gpulua_reciprocal(a + 4.0);
  double y = gpulua_exp2_estimate(a * a * -GPULUA_INVERSE_LN2_HI) *
             (t * gpulua_erfcx_ratio_fit(t - 0.15625));
  y = gpulua_bits_f32(x) >> 31 ? 2.0 - y : y;
  return gpulua_below_f32(x, 9.0f) && gpulua_decides_f32(y) ? (float)y : gpulua_erfc_rare(x);
}

GPULUA_FUNCTION double gpulua_erfc_f64(double x) {
  double y;
  return gpulua_decides(gpulua_erfc_near(x), &y) ? y : gpulua_wide_error_function(x, 1);
}

#endif
