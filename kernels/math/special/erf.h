// erf(x)
#ifndef GPULUA_SPECIAL_ERF_H
#define GPULUA_SPECIAL_ERF_H

#include "special/error_function.h"

GPULUA_FUNCTION gpulua_near gpulua_erf_near(double x, int is_fine) {
  if (gpulua_between(x, 0x1p-100, 6.0))
    return gpulua_near_flip(gpulua_less_erfc(1.0, gpulua_abs(x), is_fine), gpulua_high(x));
  if (!gpulua_below(x, 1.0))
    return gpulua_exactly(gpulua_is_nan(x) ? GPULUA_NAN : gpulua_flip(1.0, gpulua_high(x)));
  return gpulua_tiny_times(x, 2 * GPULUA_INVERSE_ROOT_PI_HI, 2 * GPULUA_INVERSE_ROOT_PI_LO);
}

GPULUA_RARE float gpulua_erf_rare(float x) {
  return gpulua_narrow(gpulua_erf_near(x, 0));
}

GPULUA_FUNCTION float gpulua_erf_f32(float x) {
  unsigned word = gpulua_bits_f32(x);
  float a = gpulua_below_f32(x, 5.0f) ? gpulua_from_bits_f32(word & ~GPULUA_SIGN) : 5.0f;
  double y = gpulua_flip(gpulua_less_erfc_estimate(1.0, a), word);
  int is_usual = gpulua_between_f32(x, 0x1p-126f, GPULUA_INFINITY_F32);
  return is_usual && gpulua_decides_f32(y, 38) ? (float)y : gpulua_erf_rare(x);
}

// Gives NaN if it cannot decide.
GPULUA_RARE double gpulua_erf_fine(double x) {
  double y;
  return gpulua_decides(gpulua_erf_near(x, 1), &y) ? y : GPULUA_NAN;
}

GPULUA_FUNCTION double gpulua_erf_f64(double x) {
  double y;
  if (gpulua_decides(gpulua_erf_near(x, 0), &y))
    return y;
  y = gpulua_erf_fine(x);
  return gpulua_is_finite(y) ? y : gpulua_wide_error_function(x, 0);
}

#endif
