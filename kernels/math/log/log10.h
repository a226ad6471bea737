// The logarithm to base 10.
#ifndef GPULUA_LOG_LOG10_H
#define GPULUA_LOG_LOG10_H

#include "log/shared.h"
#include "wide/log.h"

GPULUA_FUNCTION gpulua_near gpulua_log10_near(double x) {
  return gpulua_log_times(x, GPULUA_INVERSE_LN10_HI, GPULUA_INVERSE_LN10_LO);
}

GPULUA_RARE float gpulua_log10_rare(float x) {
  return gpulua_narrow(gpulua_log10_near(x));
}

GPULUA_FUNCTION float gpulua_log10_f32(float x) {
  double y = gpulua_log_estimate(x) * GPULUA_INVERSE_LN10_HI;
  return gpulua_has_finite_log_f32(x) && gpulua_decides_f32(y, 38) ? (float)y : gpulua_log10_rare(x);
}

GPULUA_RARE double gpulua_log10_slow(double x) {
  gpulua_wide w, base;
  gpulua_wide_log_of(&w, x);
  gpulua_wide_constant(&base, GPULUA_LN10_WIDE);
  gpulua_wide_divide(&w, &w, &base);
  return gpulua_wide_round(&w);
}

GPULUA_FUNCTION double gpulua_log10_f64(double x) {
  double y;
  return gpulua_decides(gpulua_log10_near(x), &y) ? y : gpulua_log10_slow(x);
}

#endif
