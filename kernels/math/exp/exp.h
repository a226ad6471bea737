// e^x
#ifndef GPULUA_EXP_EXP_H
#define GPULUA_EXP_EXP_H

#include "exp/shared.h"
#include "wide/exp.h"

GPULUA_FUNCTION gpulua_near gpulua_exp_near(double x) {
  return gpulua_below(x, 746.0) ? gpulua_exp_of(x, 0.0) : gpulua_exp_beyond(x);
}

GPULUA_RARE float gpulua_exp_rare(float x) {
  return gpulua_narrow(gpulua_exp_near(x));
}

GPULUA_FUNCTION float gpulua_exp_f32(float x) {
  double y = gpulua_exp2_estimate(x * GPULUA_INVERSE_LN2_HI);
  return gpulua_below_f32(x, 87.0f) && gpulua_decides_f32(y, 38) ? (float)y : gpulua_exp_rare(x);
}

GPULUA_RARE double gpulua_exp_slow(double x) {
  gpulua_wide w;
  gpulua_wide_set(&w, x);
  gpulua_wide_exp(&w, &w);
  return gpulua_wide_round(&w);
}

GPULUA_FUNCTION double gpulua_exp_f64(double x) {
  double y;
  return gpulua_decides(gpulua_exp_near(x), &y) ? y : gpulua_exp_slow(x);
}

#endif
