// sin(x)
#ifndef GPULUA_TRIG_SIN_H
#define GPULUA_TRIG_SIN_H

#include "trig/fine.h"

GPULUA_FUNCTION gpulua_near gpulua_sin_near(double x) {
  if (gpulua_between(x, 0x1p-27, GPULUA_INFINITY))
    return gpulua_sine(gpulua_angle_of(x), 0);
  return gpulua_exactly(gpulua_is_finite(x) ? x : GPULUA_NAN);
}

GPULUA_RARE float gpulua_sin_rare(float x) {
  return gpulua_narrow(gpulua_sin_near(x));
}

// For |x| < 2^28.
GPULUA_FUNCTION double gpulua_rough_sin(double x) {
  double rounded = gpulua_fma(x, GPULUA_INVERSE_PI_HI, GPULUA_ROUNDER);
  return gpulua_sin_estimate(gpulua_less_half_turns(x, rounded - GPULUA_ROUNDER), rounded);
}

GPULUA_FUNCTION float gpulua_sin_f32(float x) {
  double y = gpulua_rough_sin(x);
  return gpulua_below_f32(x, 0x1p28f) && gpulua_decides_f32(y, 42) ? (float)y : gpulua_sin_rare(x);
}

GPULUA_FUNCTION double gpulua_sin_f64(double x) {
  double y;
  return gpulua_decides(gpulua_sin_near(x), &y) ? y : gpulua_trig_slow(x, 0, 0, 0);
}

#endif
