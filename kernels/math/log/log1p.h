// log(1 + x)
#ifndef GPULUA_LOG_LOG1P_H
#define GPULUA_LOG_LOG1P_H

#include "log/shared.h"
#include "wide/exp.h"

GPULUA_FUNCTION gpulua_near gpulua_log1p_near(double x) {
  if (gpulua_below(x, 0x1p-54))
    return gpulua_exactly(x);
  gpulua_pair whole = gpulua_sum(1.0, x);
  if (!gpulua_has_finite_log(whole.hi))
    return gpulua_log_beyond(whole.hi);
  return gpulua_log_core(whole, gpulua_below(x, 0x1p1000), 0);
}

GPULUA_RARE float gpulua_log1p_rare(float x) {
  return gpulua_narrow(gpulua_log1p_near(x));
}

// From 2^-29 on, the sum is exact or within 2^-53 of itself and above 2^53.
GPULUA_FUNCTION float gpulua_log1p_f32(float x) {
  double whole = 1.0 + x, y = gpulua_log_estimate(whole);
  int is_usual = gpulua_within(whole, 0x1p-30, GPULUA_INFINITY) && !gpulua_below_f32(x, 0x1p-29f);
  return is_usual && gpulua_decides_f32(y, 38) ? (float)y : gpulua_log1p_rare(x);
}

GPULUA_RARE double gpulua_log1p_slow(double x) {
  gpulua_near v = gpulua_log1p_near(x);
  gpulua_wide w;
  gpulua_wide_set_sum(&w, 1.0, x);
  gpulua_wide_log(&w, &w, v.hi, v.lo);
  return gpulua_wide_round(&w);
}

GPULUA_FUNCTION double gpulua_log1p_f64(double x) {
  double y;
  return gpulua_decides(gpulua_log1p_near(x), &y) ? y : gpulua_log1p_slow(x);
}

#endif
