// tan(pi x)
#ifndef GPULUA_TRIG_TANPI_H
#define GPULUA_TRIG_TANPI_H

#include "trig/fine.h"
#include "trig/tangent.h"

GPULUA_FUNCTION gpulua_near gpulua_tanpi_near(double x) {
  if (!gpulua_between(x, 0x1p-100, GPULUA_INFINITY))
    return gpulua_is_finite(x) ? gpulua_tiny_times(x, GPULUA_PI_HI, GPULUA_PI_LO) : gpulua_exactly(GPULUA_NAN);
  gpulua_angle angle = gpulua_angle_times_pi(x);
  if (angle.r.hi != 0 || angle.steps & 127)
    return gpulua_tangent(angle);
  // The sign is that of sinpi(x) / cospi(x).
  if (angle.steps & 128)
    return gpulua_exactly(gpulua_flip(GPULUA_INFINITY, angle.steps << 23));
  return gpulua_exactly(gpulua_flip(0.0, angle.steps << 23 ^ gpulua_high(x)));
}

GPULUA_RARE float gpulua_tanpi_rare(float x) {
  return gpulua_narrow(gpulua_tanpi_near(x));
}

GPULUA_FUNCTION float gpulua_tanpi_f32(float x) {
  double rounded = gpulua_fma(x, 2.0, GPULUA_ROUNDER);
  double r = gpulua_fma(rounded - GPULUA_ROUNDER, -0.5, x);
  double y = gpulua_tan_estimate(r * GPULUA_PI_HI, rounded);
  int is_usual = gpulua_below_f32(x, 0x1p23f) && !gpulua_below(r, 0x1p-126);
  return is_usual && gpulua_decides_f32(y, 38) ? (float)y : gpulua_tanpi_rare(x);
}

GPULUA_FUNCTION double gpulua_tanpi_f64(double x) {
  double y;
  return gpulua_decides(gpulua_tanpi_near(x), &y) ? y : gpulua_trig_slow(x, 1, 0, 1);
}

#endif
