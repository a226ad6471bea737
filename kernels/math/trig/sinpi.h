// sin(pi x)
#ifndef GPULUA_TRIG_SINPI_H
#define GPULUA_TRIG_SINPI_H

#include "trig/fine.h"

GPULUA_FUNCTION gpulua_near gpulua_sinpi_near(double x) {
  if (!gpulua_between(x, 0x1p-100, GPULUA_INFINITY))
    return gpulua_is_finite(x) ? gpulua_tiny_times(x, GPULUA_PI_HI, GPULUA_PI_LO) : gpulua_exactly(GPULUA_NAN);
  gpulua_near v = gpulua_sine(gpulua_angle_times_pi(x), 0);
  return v.error == 0 ? gpulua_exactly(gpulua_flip(0.0, gpulua_high(x))) : v;
}

GPULUA_RARE float gpulua_sinpi_rare(float x) {
  return gpulua_narrow(gpulua_sinpi_near(x));
}

GPULUA_FUNCTION float gpulua_sinpi_f32(float x) {
  double rounded = x + GPULUA_ROUNDER, r = x - (rounded - GPULUA_ROUNDER);
  double y = gpulua_sin_estimate(r * GPULUA_PI_HI, rounded);
  int is_usual = gpulua_below_f32(x, 0x1p23f) && !gpulua_below(r, 0x1p-126);
  return is_usual && gpulua_decides_f32(y, 42) ? (float)y : gpulua_sinpi_rare(x);
}

GPULUA_FUNCTION double gpulua_sinpi_f64(double x) {
  double y;
  return gpulua_decides(gpulua_sinpi_near(x), &y) ? y : gpulua_trig_slow(x, 1, 0, 0);
}

#endif
