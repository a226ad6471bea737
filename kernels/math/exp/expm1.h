// e^x - 1
#ifndef GPULUA_EXP_EXPM1_H
#define GPULUA_EXP_EXPM1_H

#include "exp/shared.h"
#include "wide/exp.h"

GPULUA_FUNCTION gpulua_near gpulua_expm1_near(double x) {
  if (gpulua_between(x, 0x1p-54, 80.0))
    return gpulua_expm1_of(x);
  // Here the 1 is below 2^-115 of the result.
  if (gpulua_within(x, 80.0, 710.0))
    return gpulua_exp_of(x, 0.0);
  if (gpulua_below(x, 1.0) || gpulua_is_nan(x))
    return gpulua_unchanged(x);
  return gpulua_exactly(gpulua_is_negative(x) ? -1.0 : GPULUA_INFINITY);
}

GPULUA_RARE float gpulua_expm1_rare(float x) {
  return gpulua_narrow(gpulua_expm1_near(x));
}

GPULUA_FUNCTION float gpulua_expm1_f32(float x) {
  double y = gpulua_exp2m1_estimate(x * GPULUA_INVERSE_LN2_HI);
  int is_usual = gpulua_between_f32(x, GPULUA_LEAST_F32, 88.0f);
  return is_usual && gpulua_decides_f32(y, 41) ? (float)y : gpulua_expm1_rare(x);
}

GPULUA_RARE double gpulua_expm1_slow(double x) {
  gpulua_wide w;
  gpulua_wide_set(&w, x);
  gpulua_wide_expm1(&w, &w);
  return gpulua_wide_round(&w);
}

GPULUA_FUNCTION double gpulua_expm1_f64(double x) {
  double y;
  return gpulua_decides(gpulua_expm1_near(x), &y) ? y : gpulua_expm1_slow(x);
}

#endif
