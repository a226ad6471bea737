// 1 / sqrt(x)
#ifndef GPULUA_POWER_RSQRT_H
#define GPULUA_POWER_RSQRT_H

#include "core/round.h"
#include "wide/number.h"

// One of Newton's steps squares the error of r.
GPULUA_FUNCTION gpulua_near gpulua_rsqrt_near(double x) {
  if (x == 0)
    return gpulua_exactly(gpulua_flip(GPULUA_INFINITY, gpulua_high(x)));
  if (!gpulua_within(x, 0.0, GPULUA_INFINITY))
    return gpulua_exactly(x == GPULUA_INFINITY ? 0.0 : GPULUA_NAN);
  int k = gpulua_between(x, 0x1p-900, 0x1p900) ? 0 : gpulua_below(x, 1.0) ? 100 : -100;
  x *= gpulua_two_to(2 * k);
  double r = gpulua_inverse_root(x);
  gpulua_pair root = gpulua_product(x, r);
  double d = gpulua_fma(-root.lo, r, gpulua_fma(-root.hi, r, 1.0));
  r = gpulua_shift(r, k);
  return gpulua_near_of(gpulua_pair_of(r, 0.5 * r * d), r * 0x1p-96, 0);
}

GPULUA_RARE float gpulua_rsqrt_rare(float x) {
  return gpulua_narrow(gpulua_rsqrt_near(x));
}

GPULUA_FUNCTION float gpulua_rsqrt_f32(float x) {
  double y = gpulua_inverse_root(x);
  int is_usual = gpulua_within_f32(x, GPULUA_LEAST_F32, GPULUA_INFINITY_F32);
  return is_usual && gpulua_decides_f32(y, 42) ? (float)y : gpulua_rsqrt_rare(x);
}

GPULUA_RARE double gpulua_rsqrt_slow(double x) {
  gpulua_wide w, root;
  gpulua_wide_set(&w, x);
  gpulua_wide_root(&root, &w);
  gpulua_wide_divide(&w, &root, &w);
  return gpulua_wide_round(&w);
}

GPULUA_FUNCTION double gpulua_rsqrt_f64(double x) {
  double y;
  return gpulua_decides(gpulua_rsqrt_near(x), &y) ? y : gpulua_rsqrt_slow(x);
}

#endif
