// atan(x)
#ifndef GPULUA_ARC_ATAN_H
#define GPULUA_ARC_ATAN_H

#include "arc/shared.h"
#include "wide/arc.h"

GPULUA_FUNCTION gpulua_near gpulua_atan_near(double x, int is_fine) {
  if (gpulua_between(x, 0x1p-27, 0x1p60))
    return gpulua_direction(gpulua_pair_of(x, 0.0), gpulua_pair_of(1.0, 0.0), is_fine);
  if (gpulua_below(x, 1.0) || gpulua_is_nan(x))
    return gpulua_unchanged(x);
  return gpulua_exactly(gpulua_flip(0.5 * GPULUA_PI_HI, gpulua_high(x)));
}

GPULUA_RARE float gpulua_atan_rare(float x) {
  return gpulua_narrow(gpulua_atan_near(x, 0));
}

GPULUA_FUNCTION float gpulua_atan_f32(float x) {
  int is_small = gpulua_below_f32(x, 1.0f);
  double y = gpulua_atan_estimate(is_small ? x : gpulua_rough_reciprocal(x));
  y = is_small ? y : gpulua_flip(0.5 * GPULUA_PI_HI, gpulua_bits_f32(x)) - y;
  int is_usual = gpulua_below_f32(x, GPULUA_INFINITY_F32);
  return is_usual && gpulua_decides_f32(y, 38) ? (float)y : gpulua_atan_rare(x);
}

GPULUA_RARE double gpulua_atan_slow(double x) {
  double y;
  gpulua_near v = gpulua_atan_near(x, 1);
  return gpulua_decides(v, &y) ? y : gpulua_wide_atan2(x, 1.0, v);
}

GPULUA_FUNCTION double gpulua_atan_f64(double x) {
  double y;
  return gpulua_decides(gpulua_atan_near(x, 0), &y) ? y : gpulua_atan_slow(x);
}

#endif
