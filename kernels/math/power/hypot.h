// sqrt(x^2 + y^2)
#ifndef GPULUA_POWER_HYPOT_H
#define GPULUA_POWER_HYPOT_H

#include "core/round.h"
#include "wide/number.h"

GPULUA_FUNCTION gpulua_near gpulua_hypot_near(double x, double y) {
  int is_steep = gpulua_exceeds(y, x);
  double a = gpulua_abs(is_steep ? y : x), b = gpulua_abs(is_steep ? x : y);
  int scale = 0;
  if (!gpulua_between(a, 0x1p-400, 0x1p400)) {
    if (b == GPULUA_INFINITY || a == 0 || !gpulua_is_finite(a))
      return gpulua_unchanged(b == GPULUA_INFINITY ? b : a);
    scale = gpulua_below(a, 1.0) ? -700 : 700;
    a *= gpulua_two_to(-scale);
    b *= gpulua_two_to(-scale);
  }
  gpulua_pair larger = gpulua_product(a, a), smaller = gpulua_product(b, b);
  gpulua_pair square = gpulua_ordered_sum(larger.hi, smaller.hi);
  square.lo += larger.lo + smaller.lo;
  gpulua_pair root = gpulua_root(square);
  return gpulua_near_of(root, root.hi * 0x1p-96, scale);
}

// A result that is not a midpoint is at least 2^-77 from one, so a doubt means a tie.
GPULUA_RARE float gpulua_hypot_rare(float x, float y) {
  gpulua_near v = gpulua_hypot_near(x, y);
  float under;
  if (gpulua_narrows(v, &under) || !(gpulua_bits_f32(under) & 1))
    return under;
  return gpulua_narrow_beside(v, v.error);
}

GPULUA_FUNCTION float gpulua_hypot_f32(float x, float y) {
  double square = gpulua_fma(x, x, (double)y * y), root = square * gpulua_inverse_root(square);
  int is_usual = gpulua_between(square, 0x1p-252, 0x1p256);
  return is_usual && gpulua_decides_f32(root, 42) ? (float)root : gpulua_hypot_rare(x, y);
}

// Here that distance is 2^-164.
GPULUA_RARE double gpulua_hypot_slow(double x, double y) {
  gpulua_wide w, other;
  gpulua_wide_set(&w, x);
  gpulua_wide_multiply(&w, &w, &w);
  gpulua_wide_set(&other, y);
  gpulua_wide_multiply(&other, &other, &other);
  gpulua_wide_add(&w, &w, &other);
  gpulua_wide_root(&w, &w);
  return gpulua_wide_round(&w);
}

GPULUA_FUNCTION double gpulua_hypot_f64(double x, double y) {
  double root;
  return gpulua_decides(gpulua_hypot_near(x, y), &root) ? root : gpulua_hypot_slow(x, y);
}

#endif
