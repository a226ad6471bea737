// What asinh and acosh share: log(a + sqrt(a^2 + one)), where `one` is 1 or -1 and a is positive.
#ifndef GPULUA_HYPERBOLIC_AREA_H
#define GPULUA_HYPERBOLIC_AREA_H

#include "log/shared.h"
#include "wide/exp.h"

// The argument of the logarithm is within 2^-96. From 2^60 on, it is 2a within 2^-122.
GPULUA_FUNCTION gpulua_near gpulua_area(double a, double one) {
  int is_large = !gpulua_below(a, 0x1p60);
  gpulua_pair square = gpulua_product(a, a), whole = gpulua_sum(square.hi, one);
  gpulua_pair root = gpulua_root(gpulua_ordered_sum(whole.hi, whole.lo + square.lo));
  whole = gpulua_sum(a, root.hi);
  whole = gpulua_ordered_sum(whole.hi, whole.lo + root.lo);
  gpulua_near v =
      gpulua_log_core(is_large ? gpulua_pair_of(0x1p-4 * a, 0.0) : whole, 1, 5 * is_large);
  v.error += 0x1p-95;
  return v;
}

// Within 2^-38.2 of the result, plus 2^-49.1 of the root's share of the sum.
GPULUA_FUNCTION double gpulua_area_estimate(double a, double one) {
  return gpulua_log_estimate(gpulua_root_plus(gpulua_fma(a, a, one), a));
}

GPULUA_RARE double gpulua_wide_area(double x, double one) {
  double a = gpulua_abs(x);
  gpulua_near v = gpulua_area(a, one);
  gpulua_wide w;
  gpulua_wide_set(&w, a);
  gpulua_wide_multiply(&w, &w, &w);
  gpulua_wide_plus(&w, &w, one);
  gpulua_wide_root(&w, &w);
  gpulua_wide_plus(&w, &w, a);
  gpulua_wide_log(&w, &w, v.hi, v.lo);
  return gpulua_flip(gpulua_wide_round(&w), gpulua_high(x));
}

#endif
