// x^y as e^(y log x), with OpenCL's special cases.
#ifndef GPULUA_POWER_POWR_H
#define GPULUA_POWER_POWR_H

#include "power/pow.h"

GPULUA_FUNCTION int gpulua_powr_is_undefined(double x, double y) {
  if (x != x || y != y || (gpulua_is_negative(x) && x != 0))
    return 1;
  return y == 0 ? x == 0 || x == GPULUA_INFINITY : x == 1 && !gpulua_is_finite(y);
}

GPULUA_FUNCTION float gpulua_powr_f32(float x, float y) {
  double power;
  if (gpulua_pow_decides_f32(x, y, &power))
    return (float)power;
  if (gpulua_powr_is_undefined(x, y))
    return gpulua_from_bits_f32(0x7fc00000u);
  return gpulua_pow_rare(gpulua_from_bits_f32(gpulua_bits_f32(x) & ~GPULUA_SIGN), y);
}

GPULUA_FUNCTION double gpulua_powr_f64(double x, double y) {
  return gpulua_powr_is_undefined(x, y) ? GPULUA_NAN : gpulua_pow_f64(gpulua_abs(x), y);
}

#endif
