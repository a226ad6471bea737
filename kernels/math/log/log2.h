// The logarithm to base 2.
#ifndef GPULUA_LOG_LOG2_H
#define GPULUA_LOG_LOG2_H

#include "log/shared.h"
#include "wide/log.h"

GPULUA_FUNCTION gpulua_near gpulua_log2_near(double x) {
  return gpulua_log_times(x, GPULUA_INVERSE_LN2_HI, GPULUA_INVERSE_LN2_LO);
}

GPULUA_RARE float gpulua_log2_rare(float x) {
  return gpulua_narrow(gpulua_log2_near(x));
}

GPULUA_FUNCTION float gpulua_log2_f32(float x) {
  double y = gpulua_log_estimate(x) * GPULUA_INVERSE_LN2_HI;
  return gpulua_has_finite_log_f32(x) && gpulua_decides_f32(y, 38) ? (float)y : gpulua_log2_rare(x);
}

GPULUA_RARE double gpulua_log2_slow(double x) {
  gpulua_wide w, base;
  gpulua_wide_log_of(&w, x);
  gpulua_wide_constant(&base, GPULUA_LN2_WIDE);
  gpulua_wide_divide(&w, &w, &base);
  return gpulua_wide_round(&w);
}

GPULUA_FUNCTION double gpulua_log2_f64(double x) {
  double y;
  return gpulua_decides(gpulua_log2_near(x), &y) ? y : gpulua_log2_slow(x);
}

#endif
