// Arithmetic on pairs of doubles, and the reciprocals and roots that it needs.
//
// A pair is tight if |lo| <= 2^-50 |hi| or so. Operations on tight pairs are within 2^-98 of their
// result, and a sum within that of its larger operand.
#ifndef GPULUA_CORE_PAIR_H
#define GPULUA_CORE_PAIR_H

#include "core/bits.h"

GPULUA_FUNCTION gpulua_pair gpulua_pair_of(double hi, double lo) {
  gpulua_pair r = {hi, lo};
  return r;
}

GPULUA_FUNCTION gpulua_pair gpulua_pair_flip(gpulua_pair a, unsigned word) {
  return gpulua_pair_of(gpulua_flip(a.hi, word), gpulua_flip(a.lo, word));
}

// Exact if |a| >= |b|, or if a is a multiple of b's last place.
GPULUA_FUNCTION gpulua_pair gpulua_ordered_sum(double a, double b) {
  double hi = a + b;
  return gpulua_pair_of(hi, (a - hi) + b);
}

// Exact.
GPULUA_FUNCTION gpulua_pair gpulua_sum(double a, double b) {
  double hi = a + b, b_part = hi - a;
  return gpulua_pair_of(hi, (a - (hi - b_part)) + (b - b_part));
}

// Exact, barring underflow. Adding 0 keeps a compiler from fusing the product into a later sum.
GPULUA_FUNCTION gpulua_pair gpulua_product(double a, double b) {
  double hi = gpulua_fma(a, b, 0.0);
  return gpulua_pair_of(hi, gpulua_fma(a, b, -hi));
}

// a b + c, within 2^-105, if c is 0 or the result is from c/2 to 2c, so that c - hi is exact.
GPULUA_FUNCTION gpulua_pair gpulua_fused(double a, double b, double c) {
  double hi = gpulua_fma(a, b, c);
  return gpulua_pair_of(hi, gpulua_fma(a, b, c - hi));
}

// A step of Horner's rule, a b + c, on the same condition.
GPULUA_FUNCTION gpulua_pair gpulua_step(double a, gpulua_pair b, gpulua_pair c) {
  gpulua_pair r = gpulua_fused(a, b.hi, c.hi);
  return gpulua_pair_of(r.hi, r.lo + gpulua_fma(a, b.lo, c.lo));
}

GPULUA_FUNCTION gpulua_pair gpulua_add(gpulua_pair a, gpulua_pair b) {
  gpulua_pair r = gpulua_sum(a.hi, b.hi);
  return gpulua_pair_of(r.hi, r.lo + (a.lo + b.lo));
}

GPULUA_FUNCTION gpulua_pair gpulua_times(gpulua_pair a, double b) {
  gpulua_pair r = gpulua_product(a.hi, b);
  return gpulua_pair_of(r.hi, gpulua_fma(a.lo, b, r.lo));
}

GPULUA_FUNCTION gpulua_pair gpulua_multiply(gpulua_pair a, gpulua_pair b) {
  gpulua_pair r = gpulua_times(a, b.hi);
  return gpulua_pair_of(r.hi, gpulua_fma(a.hi, b.lo, r.lo));
}

// 1/x within 2^-38.7, for 2^-1020 < |x| < 2^1020. Negating the bits is right to 5.1%, and each
// round cubes that.
GPULUA_FUNCTION double gpulua_rough_reciprocal(double x) {
  double r = gpulua_from_words(0x7fde6238u - gpulua_high(x), 0u), d = gpulua_fma(-x, r, 1.0);
  r = gpulua_fma(r, gpulua_fma(d, d, d), r);
  d = gpulua_fma(-x, r, 1.0);
  return gpulua_fma(r, gpulua_fma(d, d, d), r);
}

// The same within 2^-52.9.
GPULUA_FUNCTION double gpulua_reciprocal(double x) {
  double r = gpulua_rough_reciprocal(x);
  return gpulua_fma(r, gpulua_fma(-x, r, 1.0), r);
}

// a/b, given the reciprocal of b.hi. Only b must be tight.
GPULUA_FUNCTION gpulua_pair gpulua_divide_by(gpulua_pair a, gpulua_pair b, double reciprocal) {
  double hi = gpulua_fma(a.hi, reciprocal, 0.0);
  return gpulua_pair_of(hi,
                        (gpulua_fma(-hi, b.hi, a.hi) + gpulua_fma(-hi, b.lo, a.lo)) * reciprocal);
}

GPULUA_FUNCTION gpulua_pair gpulua_divide(gpulua_pair a, gpulua_pair b) {
  return gpulua_divide_by(a, b, gpulua_reciprocal(b.hi));
}

// 1/sqrt(x) within 2^-17, for 2^-1020 < x < 2^1020, and a finite number for 0. Halving the bits is
// right to 3.5%, and each round takes the start of the series of 1/sqrt(1 - d).
GPULUA_FUNCTION double gpulua_rough_inverse_root(double x) {
  double r = gpulua_from_words(0x5fe6eb50u - (gpulua_high(x) >> 1), 0u);
  double d = gpulua_fma(-x * r, r, 1.0);
  return gpulua_fma(r * d, gpulua_fma(gpulua_fma(d, 0.3125, 0.375), d, 0.5), r);
}

// The same within 2^-49.5.
GPULUA_FUNCTION double gpulua_inverse_root(double x) {
  double r = gpulua_rough_inverse_root(x), d = gpulua_fma(-x * r, r, 1.0);
  return gpulua_fma(r * d, gpulua_fma(d, 0.375, 0.5), r);
}

// sqrt(x) + a, likewise, with an error of 2^-49.2 of the root and one rounding.
GPULUA_FUNCTION double gpulua_root_plus(double x, double a) {
  double r = gpulua_rough_inverse_root(x), root = x * r, d = gpulua_fma(-root, r, 1.0);
  return gpulua_fma(root, gpulua_fma(gpulua_fma(d, 0.375, 0.5), d, 1.0), a);
}

// The root of a tight pair in that range, or of 0, within 2^-97.
GPULUA_FUNCTION gpulua_pair gpulua_root(gpulua_pair a) {
  double r = gpulua_inverse_root(a.hi), hi = gpulua_fma(a.hi, r, 0.0);
  return gpulua_pair_of(hi, (gpulua_fma(-hi, hi, a.hi) + a.lo) * (0.5 * r));
}

#endif
