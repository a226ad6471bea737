// What tgamma and lgamma share. Both write gamma(x) as e^f / divisor:
//
//   x >= 1/2    f = lgamma(x)        divisor = 1
//   |x| < 1/2   f = lgamma(1 + x)    divisor = x
//   x <= -1/2   f = -lgamma(1 - x)   divisor = sin(pi x) / pi
#ifndef GPULUA_SPECIAL_GAMMA_H
#define GPULUA_SPECIAL_GAMMA_H

#include "log/shared.h"
#include "special/pieces.h"
#include "tables/gamma.h"
#include "trig/shared.h"

// f, tight, for 2^-1074 <= |x| < 2^990. It is within 2^-69 of itself, or of 1 if it is larger.
GPULUA_FUNCTION gpulua_pair gpulua_gamma_exponent(double x) {
  int is_small = gpulua_below(x, 0.5), reflects = !is_small && gpulua_is_negative(x);
  double a = gpulua_abs(x);
  gpulua_pair y;
  if (gpulua_below(x, 15.0)) {
    double h, t = is_small ? x : reflects ? a : x - 1.0;
    int start = gpulua_find_piece(t, 3, 0.5, &h);
    GPULUA_EVALUATE_PIECE(y, gpulua_lgamma_pieces, start, h);
    y = gpulua_multiply(gpulua_times(y, t), gpulua_sum(t, -1.0));
  } else {
    gpulua_pair inverse = gpulua_divide(gpulua_pair_of(1.0, 0.0), gpulua_pair_of(a, 0.0));
    double z = inverse.hi * inverse.hi;
    gpulua_pair series = {0.25 * GPULUA_THIRD_HI,
                          gpulua_fma(z, gpulua_stirling_tail_fit(z), 0.25 * GPULUA_THIRD_LO)};
    series = gpulua_multiply(gpulua_ordered_sum(series.hi, series.lo), inverse);
    y = gpulua_tighten(gpulua_log_core(gpulua_pair_of(a, 0.0), 0, 0));
    y = gpulua_multiply(y, gpulua_ordered_sum(a, reflects ? 0.5 : -0.5));
    y = gpulua_add(y, gpulua_pair_of(-a, 0.0));
    y = gpulua_add(
        y, gpulua_add(series, gpulua_pair_of(GPULUA_LN_ROOT_TWO_PI_HI, GPULUA_LN_ROOT_TWO_PI_LO)));
  }
  return gpulua_pair_flip(gpulua_ordered_sum(y.hi, y.lo), (unsigned)reflects << 31);
}

// The divisor, within 2^-66, for an x below 1/2 that is not a pole.
GPULUA_FUNCTION gpulua_pair gpulua_gamma_divisor(double x) {
  if (gpulua_below(x, 0.5))
    return gpulua_pair_of(x, 0.0);
  return gpulua_multiply(gpulua_tighten(gpulua_sine(gpulua_angle_times_pi(x), 0)),
                         gpulua_pair_of(GPULUA_INVERSE_PI_HI, GPULUA_INVERSE_PI_LO));
}

// f for a positive f32, within 2^-44 of itself, and within 2^-38.5 if x < 35.
GPULUA_FUNCTION double gpulua_gamma_exponent_estimate(double x) {
  if (gpulua_below(x, 15.0)) {
    double h, t = gpulua_below(x, 0.5) ? x : x - 1.0;
    int start = gpulua_find_piece(t, 3, 0.5, &h);
    double p = gpulua_lgamma_pieces[start + 9];
    for (int i = 8; i >= 0; i--)
      p = gpulua_fma(p, h, gpulua_lgamma_pieces[start + i]);
    return p * t * (t - 1.0);
  }
  double inverse = gpulua_rough_reciprocal(x), z = inverse * inverse;
  double series = gpulua_fma(z, gpulua_stirling_tail_fit(z), 0.25 * GPULUA_THIRD_HI);
  return gpulua_fma(gpulua_fine_log_estimate(x), x - 0.5,
                    gpulua_fma(series, inverse, GPULUA_LN_ROOT_TWO_PI_HI - x));
}

#endif
