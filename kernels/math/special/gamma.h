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
GPULUA_FUNCTION gpulua_pair gpulua_gamma_exponent(double x, int is_rare) {
  int is_small = gpulua_below(x, 0.5), reflects = !is_small && gpulua_is_negative(x);
  double a = gpulua_abs(x);
  gpulua_pair y;
  if (gpulua_below(x, 15.0)) {
    double h, t = is_small ? x : reflects ? a : x - 1.0;
    int start = gpulua_find_piece(t, 3, 0.5, &h);
    if (is_rare)
      GPULUA_EVALUATE_PIECE(y, gpulua_lgamma_pieces, start, h, GPULUA_ROLLED);
    else
      GPULUA_EVALUATE_PIECE(y, gpulua_lgamma_pieces, start, h, );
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

// x (x + 1) ... (x + 5), which is gamma(x + 6) / gamma(x). The f32 estimates take this way to
// Stirling's series, and no table, of which each lane of a warp would read a row of its own.
GPULUA_FUNCTION double gpulua_rising(double x) {
  double ends = x * (x + 5.0);
  return ends * gpulua_fma(ends, ends + 10.0, 24.0);
}

#define GPULUA_STIRLING_START (0.5 - GPULUA_LN_ROOT_TWO_PI_HI)

// lgamma(z) + GPULUA_STIRLING_START - `less`, for z >= 6, from 1/z within 2^-38.7. It is within
// 2^-46 z + 2^-43 and a last place.
GPULUA_FUNCTION double gpulua_stirling_estimate(double z, double inverse, double less) {
  double square = inverse * inverse;
  double series = gpulua_fma(square, gpulua_rough_stirling_tail_fit(square), 0.25 * GPULUA_THIRD_HI);
  return gpulua_fma(gpulua_fine_log_estimate(z, -1.0), z - 0.5, gpulua_fma(series, inverse, -less));
}

#endif
