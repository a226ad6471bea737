// cos(pi x)
#ifndef GPULUA_TRIG_COSPI_H
#define GPULUA_TRIG_COSPI_H

#include "trig/fine.h"

GPULUA_FUNCTION gpulua_near gpulua_cospi_near(double x) {
  if (!gpulua_between(x, 0x1p-100, GPULUA_INFINITY))
    return gpulua_exactly(gpulua_is_finite(x) ? 1.0 : GPULUA_NAN);
  gpulua_near v = gpulua_sine(gpulua_angle_times_pi(x), 1);
  return v.error == 0 ? gpulua_exactly(0.0) : v;
}

GPULUA_RARE float gpulua_cospi_rare(float x) {
  return gpulua_narrow(gpulua_cospi_near(x));
}

GPULUA_FUNCTION float gpulua_cospi_f32(float x) {
  double shifted = x + 0.5, rounded = shifted + GPULUA_ROUNDER;
  double r = shifted - (rounded - GPULUA_ROUNDER),
         y = gpulua_sin_estimate(r * GPULUA_PI_HI, rounded);
  int is_usual = gpulua_below_f32(x, 0x1p23f) && !gpulua_below(r, 0x1p-126);
  return is_usual && gpulua_decides_f32(y, 42) ? (float)y : gpulua_cospi_rare(x);
}

GPULUA_FUNCTION double gpulua_cospi_f64(double x) {
  double y;
  return gpulua_decides(gpulua_cospi_near(x), &y) ? y : gpulua_trig_slow(x, 1, 1, 0);
}

#endif
