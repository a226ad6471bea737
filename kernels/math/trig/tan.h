// tan(x)
#ifndef GPULUA_TRIG_TAN_H
#define GPULUA_TRIG_TAN_H

#include "trig/fine.h"
#include "trig/tangent.h"

GPULUA_FUNCTION gpulua_near gpulua_tan_near(double x) {
  if (gpulua_between(x, 0x1p-27, GPULUA_INFINITY))
    return gpulua_tangent(gpulua_angle_of(x));
  return gpulua_exactly(gpulua_is_finite(x) ? x : GPULUA_NAN);
}

GPULUA_RARE float gpulua_tan_rare(float x) {
  return gpulua_narrow(gpulua_tan_near(x));
}

GPULUA_FUNCTION float gpulua_tan_f32(float x) {
  double rounded = gpulua_fma(x, 2 * GPULUA_INVERSE_PI_HI, GPULUA_ROUNDER);
  double y =
      gpulua_tan_estimate(gpulua_less_half_turns(x, 0.5 * (rounded - GPULUA_ROUNDER)), rounded);
  return gpulua_below_f32(x, 0x1p28f) && gpulua_decides_f32(y, 38) ? (float)y : gpulua_tan_rare(x);
}

GPULUA_FUNCTION double gpulua_tan_f64(double x) {
  double y;
  return gpulua_decides(gpulua_tan_near(x), &y) ? y : gpulua_trig_slow(x, 0, 0, 1);
}

#endif
