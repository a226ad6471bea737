// The cube root.
#ifndef GPULUA_POWER_CBRT_H
#define GPULUA_POWER_CBRT_H

#include "core/round.h"
#include "tables/constants.h"
#include "wide/number.h"

// x^(-1/3) within 2^-51, for 2^-500 < x < 2^500. A third of the bits is right to 3.5%, and each
// round takes four terms of the series of (1 - d)^(-1/3).
GPULUA_FUNCTION double gpulua_inverse_cbrt(double x) {
  double r = gpulua_from_words(0x553ef0ffu - gpulua_high(x) / 3, 0u);
  for (int i = 0; i < 2; i++) {
    double d = gpulua_fma(-x * r, r * r, 1.0);
    r = gpulua_fma(r * d, gpulua_fma(gpulua_fma(d, 14.0 / 81, 2.0 / 9), d, GPULUA_THIRD_HI), r);
  }
  return r;
}

// One of Newton's steps squares the error of m r^2, which is below 2^-49.
GPULUA_FUNCTION gpulua_near gpulua_cbrt_near(double x) {
  if (x == 0 || !gpulua_is_finite(x))
    return gpulua_unchanged(x);
  int exponent;
  double m = gpulua_abs(gpulua_split(x, &exponent));
  int scale = (int)((unsigned)(exponent + 1200) / 3) - 400;
  m = gpulua_shift(m, exponent - 3 * scale);
  double r = gpulua_inverse_cbrt(m), slope = r * r, root = gpulua_fma(m, slope, 0.0);
  gpulua_pair square = gpulua_product(root, root);
  double rest = gpulua_fma(-square.lo, root, gpulua_fma(-square.hi, root, m));
  double factor = gpulua_flip(gpulua_two_to(scale), gpulua_high(x));
  gpulua_pair y = {root * factor, rest * (slope * GPULUA_THIRD_HI) * factor};
  return gpulua_near_of(y, gpulua_two_to(scale - 94), 0);
}

GPULUA_RARE float gpulua_cbrt_rare(float x) {
  return gpulua_narrow(gpulua_cbrt_near(x));
}

GPULUA_FUNCTION float gpulua_cbrt_f32(float x) {
  double r = gpulua_inverse_cbrt(gpulua_abs(x)), y = x * r * r;
  int is_usual = gpulua_between_f32(x, GPULUA_LEAST_F32, GPULUA_INFINITY_F32);
  return is_usual && gpulua_decides_f32(y, 42) ? (float)y : gpulua_cbrt_rare(x);
}

// The cube of a midpoint is exact in 256 bits, and is never x.
GPULUA_RARE double gpulua_cbrt_slow(double x) {
  gpulua_near v = gpulua_cbrt_near(x);
  double first = v.hi + (v.lo - 0x1p36 * v.error), last = v.hi + (v.lo + 0x1p36 * v.error);
  gpulua_wide midpoint, w;
  gpulua_wide_set_sum(&midpoint, first, last);
  midpoint.exponent--;
  gpulua_wide_multiply(&w, &midpoint, &midpoint);
  gpulua_wide_multiply(&w, &w, &midpoint);
  gpulua_wide_plus(&w, &w, -x);
  return w.negative ? last : first;
}

GPULUA_FUNCTION double gpulua_cbrt_f64(double x) {
  double y;
  return gpulua_decides(gpulua_cbrt_near(x), &y) ? y : gpulua_cbrt_slow(x);
}

#endif
