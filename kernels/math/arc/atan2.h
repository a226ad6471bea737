// atan2(y, x)
#ifndef GPULUA_ARC_ATAN2_H
#define GPULUA_ARC_ATAN2_H

#include "arc/shared.h"
#include "wide/arc.h"

// For zeros, infinities, NaN, sizes that must be scaled, and a finer approximation.
GPULUA_RARE gpulua_near gpulua_atan2_unusual(double y, double x) {
  if (gpulua_is_nan(x) || gpulua_is_nan(y))
    return gpulua_exactly(GPULUA_NAN);
  int y_exponent = -9000, x_exponent = -6000;
  double rise = gpulua_flip(1.0, gpulua_high(y)), run = gpulua_flip(1.0, gpulua_high(x));
  if (!gpulua_is_finite(y))
    y_exponent = 9000;
  else if (y != 0)
    rise = gpulua_split(y, &y_exponent);
  if (!gpulua_is_finite(x))
    x_exponent = 9000;
  else if (x != 0)
    run = gpulua_split(x, &x_exponent);
  int gap = y_exponent - x_exponent;
  if (gap < -100 && !gpulua_is_negative(x)) {
    gpulua_pair ratio = gpulua_divide(gpulua_pair_of(rise, 0.0), gpulua_pair_of(run, 0.0));
    return gap < -1100 ? gpulua_exactly(0.0 * rise) : gpulua_near_of(ratio, 0x1p-98, gap);
  }
  // Past these gaps the result is pi or pi/2, far from a midpoint, so the guess decides.
  rise = gpulua_shift(rise, gap < -200 ? -200 : gap > 200 ? 200 : gap);
  gpulua_near v = gpulua_direction(gpulua_pair_of(rise, 0.0), gpulua_pair_of(run, 0.0), 1);
  return gap < -200 || gap > 200 || !gpulua_is_finite(x) ? gpulua_exactly(v.hi + v.lo) : v;
}

GPULUA_FUNCTION gpulua_near gpulua_atan2_near(double y, double x) {
  if (gpulua_between(y, 0x1p-150, 0x1p150) && gpulua_between(x, 0x1p-150, 0x1p150))
    return gpulua_direction(gpulua_pair_of(y, 0.0), gpulua_pair_of(x, 0.0), 0);
  return gpulua_atan2_unusual(y, x);
}

// scripts/math/atan2_search.c shows that no angle is within 2^-90 of a midpoint, unless y/x is a
// subnormal midpoint. Then the result has a scale, and the angle is just nearer to 0.
GPULUA_RARE float gpulua_atan2_rare(float y, float x) {
  float angle;
  if (gpulua_between(y, 0x1p-40, 0x1p40) && gpulua_between(x, 0x1p-40, 0x1p40) &&
      gpulua_narrows(gpulua_direction(gpulua_pair_of(y, 0.0), gpulua_pair_of(x, 0.0), 0), &angle))
    return angle;
  gpulua_near v = gpulua_atan2_unusual(y, x);
  return gpulua_narrow_beside(v, v.scale ? -0x1p-80 * v.hi : 0.0);
}

GPULUA_FUNCTION float gpulua_atan2_f32(float y, float x) {
  unsigned rise = gpulua_bits_f32(y) & ~GPULUA_SIGN, run = gpulua_bits_f32(x) & ~GPULUA_SIGN;
  int is_steep = rise > run;
  float larger = gpulua_from_bits_f32(is_steep ? rise : run);
  double t = gpulua_from_bits_f32(is_steep ? run : rise) * gpulua_rough_reciprocal(larger);
  double turns = is_steep ? 0.5 : gpulua_bits_f32(x) >> 31 ? 1.0 : 0.0;
  double angle =
      gpulua_flip(gpulua_atan_estimate(t), gpulua_bits_f32(x) ^ (unsigned)is_steep << 31);
  angle = gpulua_flip(gpulua_fma(turns, GPULUA_PI_HI, angle), gpulua_bits_f32(y));
  int is_usual = gpulua_within_f32(larger, GPULUA_LEAST_F32, GPULUA_INFINITY_F32) &&
                 !gpulua_between(angle, 0x1p-300, 0x1p-126);
  return is_usual && gpulua_decides_f32(angle, 37) ? (float)angle : gpulua_atan2_rare(y, x);
}

GPULUA_RARE double gpulua_atan2_slow(double y, double x) {
  double angle;
  gpulua_near v = gpulua_atan2_unusual(y, x);
  return gpulua_decides(v, &angle) ? angle : gpulua_wide_atan2(y, x, v);
}

GPULUA_FUNCTION double gpulua_atan2_f64(double y, double x) {
  double angle;
  return gpulua_decides(gpulua_atan2_near(y, x), &angle) ? angle : gpulua_atan2_slow(y, x);
}

#endif
