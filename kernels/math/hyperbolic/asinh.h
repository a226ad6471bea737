// asinh(x)
#ifndef GPULUA_HYPERBOLIC_ASINH_H
#define GPULUA_HYPERBOLIC_ASINH_H

#include "hyperbolic/area.h"

GPULUA_FUNCTION gpulua_near gpulua_asinh_near(double x) {
  if (!gpulua_between(x, 0x1p-27, GPULUA_INFINITY))
    return gpulua_unchanged(x);
  return gpulua_near_flip(gpulua_area(gpulua_abs(x), 1.0), gpulua_high(x));
}

GPULUA_RARE float gpulua_asinh_rare(float x) {
  return gpulua_narrow(gpulua_asinh_near(x));
}

GPULUA_FUNCTION float gpulua_asinh_f32(float x) {
  double y = gpulua_flip(gpulua_area_estimate(gpulua_abs(x), 1.0), gpulua_bits_f32(x));
  int is_usual = gpulua_between_f32(x, 0x1p-11f, GPULUA_INFINITY_F32);
  return is_usual && gpulua_decides_f32(y, 37) ? (float)y : gpulua_asinh_rare(x);
}

GPULUA_FUNCTION double gpulua_asinh_f64(double x) {
  double y;
  return gpulua_decides(gpulua_asinh_near(x), &y) ? y : gpulua_wide_area(x, 1.0);
}

#endif
