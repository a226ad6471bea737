// gamma(x). The f64 form is not always correctly rounded, but is within 0.501 ULP.
#ifndef GPULUA_SPECIAL_TGAMMA_H
#define GPULUA_SPECIAL_TGAMMA_H

#include "exp/shared.h"
#include "special/gamma.h"

GPULUA_FUNCTION gpulua_near gpulua_tgamma_near(double x, int is_rare) {
  int negative = gpulua_is_negative(x);
  if (!gpulua_exceeds(x, 0x1p-1024))
    return gpulua_exactly(gpulua_flip(GPULUA_INFINITY, gpulua_high(x)));
  if (gpulua_is_nan(x) || (negative && gpulua_parity(x) != 0))
    return gpulua_exactly(GPULUA_NAN);
  if (!gpulua_below(x, 200.0))
    return gpulua_exactly(negative ? 0.0 * gpulua_gamma_divisor(x).hi : GPULUA_INFINITY);
  gpulua_pair exponent = gpulua_gamma_exponent(x, is_rare);
  gpulua_near v = gpulua_exp_of(exponent.hi, exponent.lo);
  gpulua_pair y = gpulua_tighten(v);
  if (negative || gpulua_below(x, 0.5)) {
    int k;
    gpulua_pair divisor = gpulua_gamma_divisor(x);
    divisor.hi = gpulua_split(divisor.hi, &k);
    divisor.lo = gpulua_below(x, 0.5) ? 0.0 : divisor.lo * gpulua_two_to(-k);
    y = gpulua_divide(y, divisor);
    v.scale -= k;
  }
  return gpulua_near_of(y, gpulua_abs(y.hi) * 0x1p-64, v.scale);
}

GPULUA_RARE float gpulua_tgamma_rare(float x) {
  return gpulua_narrow(gpulua_tgamma_near(x, 1));
}

GPULUA_FUNCTION float gpulua_tgamma_f32(float x) {
  if (!gpulua_within_f32(x, 0x1p-126f, 35.0f))
    return gpulua_tgamma_rare(x);
  int is_low = gpulua_below_f32(x, 6.0f);
  double z = is_low ? x + 6.0 : x, rising = is_low ? gpulua_rising(x) : 1.0;
  double inverse = gpulua_reciprocal(z * rising);
  double exponent = gpulua_stirling_estimate(z, inverse * rising, GPULUA_STIRLING_START);
  double y = gpulua_exp2_estimate(exponent * GPULUA_INVERSE_LN2_HI) * (inverse * z);
  return gpulua_decides_f32(y, 38) ? (float)y : gpulua_tgamma_rare(x);
}

GPULUA_FUNCTION double gpulua_tgamma_f64(double x) {
  double y;
  gpulua_decides(gpulua_tgamma_near(x, 0), &y);
  return y;
}

#endif
