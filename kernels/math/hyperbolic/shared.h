// What sinh, cosh and tanh share.
#ifndef GPULUA_HYPERBOLIC_SHARED_H
#define GPULUA_HYPERBOLIC_SHARED_H

#include "exp/shared.h"
#include "wide/exp.h"

// sinh(x) within 2^-37.3, or else cosh(x), for |x| < 90, by the rule for a sum: x is (k + r) ln 2.
GPULUA_FUNCTION double gpulua_hyperbolic_estimate(double x, int is_sinh) {
  double rounded = gpulua_fma(x, GPULUA_INVERSE_LN2_HI, GPULUA_ROUNDER);
  double r = gpulua_fma(x, GPULUA_INVERSE_LN2_HI, GPULUA_ROUNDER - rounded), z = r * r;
  unsigned k = gpulua_low(rounded);
  double up = gpulua_two_to((int)(k - 1)),
         down = gpulua_flip(gpulua_two_to((int)~k), is_sinh ? GPULUA_SIGN : 0);
  return gpulua_fma(up - down, r * gpulua_sinh2_ratio_fit(z),
                    (up + down) * gpulua_fma(z, gpulua_cosh2_tail_fit(z), 1.0));
}

// sinh(|x|) or cosh(x) from 40 on, where e^-|x| is below 2^-115 of the result.
GPULUA_FUNCTION gpulua_near gpulua_half_exp(double x) {
  if (!gpulua_below(x, 711.0))
    return gpulua_exp_beyond(gpulua_abs(x));
  gpulua_near v = gpulua_exp_of(gpulua_abs(x), 0.0);
  v.scale--;
  return v;
}

// Rounds (e^2|x| - 1) / (e^2|x| + 1) or (e^2|x| -+ 1) / (2 e^|x|), all from m = e^|x| - 1.
GPULUA_RARE double gpulua_wide_hyperbolic(double x, int is_odd, int is_tanh) {
  gpulua_wide m, numerator, denominator;
  gpulua_wide_set(&m, gpulua_abs(x));
  gpulua_wide_expm1(&m, &m);
  gpulua_wide_plus(&numerator, &m, 2.0);
  gpulua_wide_multiply(&numerator, &numerator, &m);
  gpulua_wide_plus(&denominator, is_tanh ? &numerator : &m, is_tanh ? 2.0 : 1.0);
  denominator.exponent += !is_tanh;
  gpulua_wide_plus(&numerator, &numerator, is_odd ? 0.0 : 2.0);
  gpulua_wide_divide(&m, &numerator, &denominator);
  m.negative = is_odd && gpulua_is_negative(x);
  return gpulua_wide_round(&m);
}

#endif
