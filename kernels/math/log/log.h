// The natural logarithm.
#ifndef GPULUA_LOG_LOG_H
#define GPULUA_LOG_LOG_H

#include "log/shared.h"
#include "wide/log.h"

GPULUA_FUNCTION gpulua_near gpulua_log_near(double x) {
  return gpulua_has_finite_log(x) ? gpulua_log_of(x) : gpulua_log_beyond(x);
}

GPULUA_RARE float gpulua_log_rare(float x) {
  return gpulua_narrow(gpulua_log_near(x));
}

GPULUA_FUNCTION float gpulua_log_f32(float x) {
  double y = gpulua_log_estimate(x);
  return gpulua_has_finite_log_f32(x) && gpulua_decides_f32(y, 38) ? (float)y : gpulua_log_rare(x);
}

GPULUA_RARE double gpulua_log_slow(double x) {
  gpulua_wide w;
  gpulua_wide_log_of(&w, x);
  return gpulua_wide_round(&w);
}

GPULUA_FUNCTION double gpulua_log_f64(double x) {
  double y;
  return gpulua_decides(gpulua_log_near(x), &y) ? y : gpulua_log_slow(x);
}

#endif
