// acosh(x)
#ifndef GPULUA_HYPERBOLIC_ACOSH_H
#define GPULUA_HYPERBOLIC_ACOSH_H

#include "hyperbolic/area.h"

GPULUA_FUNCTION gpulua_near gpulua_acosh_near(double x) {
  if (!gpulua_within(x, 1.0, GPULUA_INFINITY) || x == 1)
    return gpulua_exactly(x == 1 ? 0.0 : x == GPULUA_INFINITY ? x : GPULUA_NAN);
  return gpulua_area(x, -1.0);
}

GPULUA_RARE float gpulua_acosh_rare(float x) {
  return gpulua_narrow(gpulua_acosh_near(x));
}

GPULUA_FUNCTION float gpulua_acosh_f32(float x) {
  double y = gpulua_area_estimate(x, -1.0);
  int is_usual = gpulua_within_f32(x, 1.0f, GPULUA_INFINITY_F32);
  return is_usual && gpulua_decides_f32(y, 38) ? (float)y : gpulua_acosh_rare(x);
}

GPULUA_FUNCTION double gpulua_acosh_f64(double x) {
  double y;
  return gpulua_decides(gpulua_acosh_near(x), &y) ? y : gpulua_wide_area(x, -1.0);
}

#endif
