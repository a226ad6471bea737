// acos(x)
#ifndef GPULUA_ARC_ACOS_H
#define GPULUA_ARC_ACOS_H

#include "arc/shared.h"
#include "wide/arc.h"

GPULUA_FUNCTION gpulua_near gpulua_acos_near(double x, int is_fine) {
  if (gpulua_exceeds(x, 1.0))
    return gpulua_exactly(GPULUA_NAN);
  return gpulua_direction(gpulua_other_side(x), gpulua_pair_of(x, 0.0), is_fine);
}

GPULUA_RARE float gpulua_acos_rare(float x) {
  return gpulua_narrow(gpulua_acos_near(x, 0));
}

GPULUA_FUNCTION float gpulua_acos_f32(float x) {
  int is_small = gpulua_below_f32(x, 0.5f);
  unsigned sign = gpulua_bits_f32(x);
  double y = gpulua_flip(gpulua_asin_estimate(gpulua_abs(x), is_small), sign);
  y = is_small ? 0.5 * GPULUA_PI_HI - y : gpulua_fma(y, 2.0, sign >> 31 ? GPULUA_PI_HI : 0.0);
  return gpulua_below_f32(x, 1.0f) && gpulua_decides_f32(y, 38) ? (float)y : gpulua_acos_rare(x);
}

GPULUA_RARE double gpulua_acos_slow(double x) {
  double y;
  gpulua_near v = gpulua_acos_near(x, 1);
  return gpulua_decides(v, &y) ? y : gpulua_wide_asin_or_acos(x, v, 0);
}

GPULUA_FUNCTION double gpulua_acos_f64(double x) {
  double y;
  return gpulua_decides(gpulua_acos_near(x, 0), &y) ? y : gpulua_acos_slow(x);
}

#endif
