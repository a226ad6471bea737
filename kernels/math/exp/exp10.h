// 10^x
#ifndef GPULUA_EXP_EXP10_H
#define GPULUA_EXP_EXP10_H

#include "exp/shared.h"
#include "wide/exp.h"

GPULUA_FUNCTION gpulua_near gpulua_exp10_near(double x) {
  if (!gpulua_below(x, 324.0))
    return gpulua_exp_beyond(x);
  gpulua_pair t = gpulua_times(gpulua_pair_of(GPULUA_LN10_HI, GPULUA_LN10_LO), x);
  return gpulua_exp_of(t.hi, t.lo);
}

GPULUA_RARE float gpulua_exp10_rare(float x) {
  return gpulua_narrow(gpulua_exp10_near(x));
}

GPULUA_FUNCTION float gpulua_exp10_f32(float x) {
  double y = gpulua_exp2_estimate(x * (GPULUA_LN10_HI * GPULUA_INVERSE_LN2_HI));
  return gpulua_below_f32(x, 37.5f) && gpulua_decides_f32(y, 38) ? (float)y : gpulua_exp10_rare(x);
}

GPULUA_RARE double gpulua_exp10_slow(double x) {
  gpulua_wide w;
  gpulua_wide_constant(&w, GPULUA_LN10_WIDE);
  gpulua_wide_times(&w, &w, x);
  gpulua_wide_exp(&w, &w);
  return gpulua_wide_round(&w);
}

GPULUA_FUNCTION double gpulua_exp10_f64(double x) {
  double y;
  return gpulua_decides(gpulua_exp10_near(x), &y) ? y : gpulua_exp10_slow(x);
}

#endif
