// What the inverse trigonometric functions share.
#ifndef GPULUA_ARC_SHARED_H
#define GPULUA_ARC_SHARED_H

#include "core/round.h"
#include "tables/arc.h"
#include "tables/constants.h"

// atan(t) within 2^-38.9, for |t| <= 1.
GPULUA_FUNCTION double gpulua_atan_estimate(double t) {
  return t * gpulua_atan_ratio_fit(t * t);
}

// Within 2^-39.8: asin(a) if `is_small`, which needs a <= 1/2, and otherwise acos(a) / 2.
GPULUA_FUNCTION double gpulua_asin_estimate(double a, int is_small) {
  double rest = gpulua_fma(a, -0.5, 0.5), root = gpulua_root_plus(rest, 0.0);
  return (is_small ? a : root) * gpulua_asin_ratio_fit(is_small ? a * a : rest);
}

// atan(t) within 2^-97, for a tight t below 2^-6.9, from Taylor's series. Each odd number up to 13
// divides 45045.
GPULUA_FUNCTION gpulua_pair gpulua_fine_atan(gpulua_pair t) {
  gpulua_pair y = {0.0, 0.0};
  GPULUA_ROLLED
  for (int k = 13; k > 0; k -= 2) {
    y = gpulua_add(gpulua_multiply(y, t), gpulua_pair_of(k & 2 ? -45045 / k : 45045 / k, 0.0));
    y = gpulua_multiply(y, t);
  }
  return gpulua_divide(y, gpulua_pair_of(45045.0, 0.0));
}

// atan2(y, x), for tight pairs of which the larger is from 2^-500 to 2^500.
//
// Take the smaller magnitude as y. With c within 2^-6.9 of y/x, the angle is atan(c) + atan(t),
// where t = (y - c x) / (x + c y). c has 7 bits, and is 0 if y < x/128, so y - c x is exact. The
// cubic term has 7 errors of 2^-53, and what is left out of t.lo is below 2^-79 of the result.
// `is_fine` takes longer, and has neither error.
GPULUA_FUNCTION gpulua_near gpulua_direction(gpulua_pair y, gpulua_pair x, int is_fine) {
  unsigned y_sign = gpulua_high(y.hi), x_sign = gpulua_high(x.hi);
  int is_steep = gpulua_exceeds(y.hi, x.hi);
  y = gpulua_pair_flip(y, y_sign);
  x = gpulua_pair_flip(x, x_sign);
  gpulua_pair a = is_steep ? x : y, b = is_steep ? y : x;
  double guess = gpulua_from_words(0x7fde6238u - gpulua_high(b.hi), 0u);
  double d = gpulua_fma(-b.hi, guess, 1.0);
  guess = gpulua_fma(guess, gpulua_fma(d, d, d), guess);
  double rounded = gpulua_fma(a.hi * guess, 1.0 - 0x1.4p-13, 0x1p-6 * GPULUA_ROUNDER);
  double c = rounded - 0x1p-6 * GPULUA_ROUNDER;
  gpulua_pair t = gpulua_pair_of(gpulua_fma(-c, b.hi, a.hi), gpulua_fma(-c, b.lo, a.lo));
  t = gpulua_divide(t, gpulua_step(c, a, b));
  if (is_fine)
    t = gpulua_fine_atan(gpulua_sum(t.hi, t.lo));
  gpulua_pair entry = gpulua_atan_table[gpulua_low(rounded)],
              r = gpulua_ordered_sum(entry.hi, t.hi);
  double z = t.hi * t.hi, cube = z * t.hi;
  r.lo += entry.lo + (is_fine ? t.lo : gpulua_fma(-z, t.lo, t.lo));
  if (!is_fine)
    r.lo = gpulua_fma(cube, gpulua_atan_tail_fit(z), r.lo);
  // The result is r, pi/2 - r, pi/2 + r or pi - r.
  double turns = is_steep ? 0.5 : x_sign >> 31 ? 1.0 : 0.0;
  r = gpulua_pair_flip(r, x_sign ^ (unsigned)is_steep << 31);
  gpulua_pair angle = gpulua_ordered_sum(turns * GPULUA_PI_HI, r.hi);
  angle.lo += gpulua_fma(turns, GPULUA_PI_LO, r.lo);
  double error = is_fine ? angle.hi * 0x1p-94 : gpulua_fma(angle.hi, 0x1p-27, gpulua_abs(cube)) * 0x1p-51;
  return gpulua_near_of(gpulua_pair_flip(angle, y_sign), error, 0);
}

// sqrt(1 - x^2), for |x| <= 1.
GPULUA_FUNCTION gpulua_pair gpulua_other_side(double x) {
  gpulua_pair square = gpulua_product(x, x), rest = gpulua_ordered_sum(1.0, -square.hi);
  gpulua_pair root = gpulua_root(gpulua_ordered_sum(rest.hi, rest.lo - square.lo));
  return gpulua_ordered_sum(root.hi, root.lo);
}

#endif
