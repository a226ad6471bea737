// 2^x
#ifndef GPULUA_EXP_EXP2_H
#define GPULUA_EXP_EXP2_H

#include "exp/shared.h"
#include "wide/exp.h"

GPULUA_FUNCTION gpulua_near gpulua_exp2_near(double x) {
  if (!gpulua_below(x, 1076.0))
    return gpulua_exp_beyond(x);
  double rounded = gpulua_fma(x, 128.0, GPULUA_ROUNDER);
  double r = gpulua_fma(rounded - GPULUA_ROUNDER, -0x1p-7, x);
  gpulua_pair ln2 = {GPULUA_LN2_HI, GPULUA_LN2_LO};
  return gpulua_exp_reduced((int)gpulua_low(rounded), gpulua_times(ln2, r));
}

// The one tie, 2^-150, comes out exact.
GPULUA_RARE float gpulua_exp2_rare(float x) {
  return gpulua_narrow(gpulua_exp2_near(x));
}

GPULUA_FUNCTION float gpulua_exp2_f32(float x) {
  double y = gpulua_exp2_estimate(x);
  return gpulua_below_f32(x, 126.0f) && gpulua_decides_f32(y, 38) ? (float)y : gpulua_exp2_rare(x);
}

GPULUA_RARE double gpulua_exp2_slow(double x) {
  gpulua_wide w;
  gpulua_wide_constant(&w, GPULUA_LN2_WIDE);
  gpulua_wide_times(&w, &w, x);
  gpulua_wide_exp(&w, &w);
  return gpulua_wide_round(&w);
}

GPULUA_FUNCTION double gpulua_exp2_f64(double x) {
  double y;
  return gpulua_decides(gpulua_exp2_near(x), &y) ? y : gpulua_exp2_slow(x);
}

#endif
