// asin(x)
#ifndef GPULUA_ARC_ASIN_H
#define GPULUA_ARC_ASIN_H

#include "arc/shared.h"
#include "wide/arc.h"

GPULUA_FUNCTION gpulua_near gpulua_asin_near(double x, int is_fine) {
  if (gpulua_below(x, 0x1p-27))
    return gpulua_exactly(x);
  if (gpulua_exceeds(x, 1.0))
    return gpulua_exactly(GPULUA_NAN);
  return gpulua_direction(gpulua_pair_of(x, 0.0), gpulua_other_side(x), is_fine);
}

GPULUA_RARE float gpulua_asin_rare(float x) {
  return gpulua_narrow(gpulua_asin_near(x, 0));
}

GPULUA_FUNCTION float gpulua_asin_f32(float x) {
  int is_small = gpulua_below_f32(x, 0.5f);
  double y = gpulua_asin_estimate(gpulua_abs(x), is_small);
  y = gpulua_flip(is_small ? y : gpulua_fma(y, -2.0, 0.5 * GPULUA_PI_HI), gpulua_bits_f32(x));
  return gpulua_below_f32(x, 1.0f) && gpulua_decides_f32(y, 38) ? (float)y : gpulua_asin_rare(x);
}

GPULUA_RARE double gpulua_asin_slow(double x) {
  double y;
  gpulua_near v = gpulua_asin_near(x, 1);
  return gpulua_decides(v, &y) ? y : gpulua_wide_asin_or_acos(x, v, 1);
}

GPULUA_FUNCTION double gpulua_asin_f64(double x) {
  double y;
  return gpulua_decides(gpulua_asin_near(x, 0), &y) ? y : gpulua_asin_slow(x);
}

#endif
