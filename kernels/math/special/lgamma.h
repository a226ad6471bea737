// log |gamma(x)|. The f64 form is not always correctly rounded, but is within 1 ULP.
#ifndef GPULUA_SPECIAL_LGAMMA_H
#define GPULUA_SPECIAL_LGAMMA_H

#include "special/gamma.h"
#include "wide/log.h"

// The sign of gamma(x), as lgamma_r gives it: 0 at NaN and the negative integers.
GPULUA_FUNCTION int gpulua_lgamma_sign(double x) {
  if (!gpulua_is_negative(x))
    return !gpulua_is_nan(x);
  if (x != 0 && gpulua_parity(x) != 0)
    return 0;
  // The sign is that of sin(pi x), so of x's distance from the nearest even integer.
  double rest = x - ((x - 0x1p53) + 0x1p53);
  return x == 0 || gpulua_is_negative(rest) ? -1 : 1;
}

GPULUA_FUNCTION gpulua_near gpulua_lgamma_near(double x, int is_rare) {
  int negative = gpulua_is_negative(x);
  if (x == 0 || !gpulua_is_finite(x) || (negative && gpulua_parity(x) != 0))
    return gpulua_exactly(gpulua_is_nan(x) ? GPULUA_NAN : GPULUA_INFINITY);
  if (x == 1 || x == 2)
    return gpulua_exactly(0.0);
  // Here the result is x (log x - 1), and may overflow.
  if (!gpulua_below(x, 0x1p200)) {
    gpulua_pair y = gpulua_add(gpulua_tighten(gpulua_log_of(x)), gpulua_pair_of(-1.0, 0.0));
    y = gpulua_times(y, 0x1p-100 * x);
    return gpulua_near_of(y, y.hi * 0x1p-68, 100);
  }
  gpulua_pair y = gpulua_gamma_exponent(x, is_rare);
  double error = gpulua_abs(y.hi) * 0x1p-68;
  if (negative || gpulua_below(x, 0.5)) {
    gpulua_pair divisor = gpulua_gamma_divisor(x);
    int k;
    double m = gpulua_abs(gpulua_split(divisor.hi, &k));
    double rest = gpulua_below(x, 0.5) ? 0.0 : divisor.lo * gpulua_rough_reciprocal(divisor.hi);
    gpulua_pair logarithm = gpulua_tighten(gpulua_log_core(gpulua_pair_of(m, 0.0), 0, k));
    y = gpulua_add(y, gpulua_pair_of(-logarithm.hi, -logarithm.lo - rest));
    y = gpulua_sum(y.hi, y.lo);
    error += 0x1p-66;
  }
  return gpulua_near_of(y, error, 0);
}

GPULUA_RARE float gpulua_lgamma_rare(float x) {
  return gpulua_narrow(gpulua_lgamma_near(x, 1));
}

// The estimate is within 2^-41 of the result, or of 1 if that is larger.
GPULUA_FUNCTION float gpulua_lgamma_f32(float x) {
  if (!gpulua_within_f32(x, GPULUA_LEAST_F32, 0x1p120f))
    return gpulua_lgamma_rare(x);
  double z = x, y = GPULUA_STIRLING_START;
  if (gpulua_below_f32(x, 6.0f)) {
    y = gpulua_fine_log_estimate(gpulua_rising(z), y);
    z += 6.0;
  }
  y = gpulua_stirling_estimate(z, gpulua_rough_reciprocal(z), y);
  int k = gpulua_exponent(y);
  return k > -16 && gpulua_decides_f32(y, k < 0 ? 41 + k : 41) ? (float)y : gpulua_lgamma_rare(x);
}

// Beside a zero on the negative axis, the two parts cancel. There gamma(x) is, within 2^-110,
// n^x e^-n (1 + n/(x + 1) (1 + n/(x + 2) (1 + ...))) / x, with n = 64.
GPULUA_RARE double gpulua_lgamma_slow(double x) {
  gpulua_wide numerator, denominator, w;
  gpulua_wide_set(&numerator, 1.0);
  gpulua_wide_set(&denominator, 1.0);
  GPULUA_ROLLED
  for (int k = 220; k > 0; k--) {
    gpulua_wide_set_sum(&w, x, k);
    gpulua_wide_multiply(&denominator, &denominator, &w);
    numerator.exponent += 6;
    gpulua_wide_add(&numerator, &numerator, &denominator);
  }
  gpulua_wide_times(&denominator, &denominator, x);
  gpulua_wide_divide(&numerator, &numerator, &denominator);
  gpulua_wide_constant(&w, GPULUA_LN2_WIDE);
  gpulua_wide_times(&w, &w, x);
  gpulua_wide_times(&w, &w, 6.0);
  gpulua_wide_plus(&w, &w, -64.0);
  gpulua_wide_exp(&w, &w);
  gpulua_wide_multiply(&w, &w, &numerator);
  w.negative = 0;
  gpulua_near v = gpulua_lgamma_near(x, 1);
  gpulua_wide_log(&w, &w, v.hi, v.lo);
  return gpulua_wide_round(&w);
}

GPULUA_FUNCTION double gpulua_lgamma_f64(double x) {
  gpulua_near v = gpulua_lgamma_near(x, 0);
  double y;
  gpulua_decides(v, &y);
  int cancels = gpulua_exceeds(v.error * (GPULUA_MATH_FORCE_SLOW ? 0x1p66 : 0x1p55), y);
  return cancels && gpulua_within(-x, 2.0, 32.0) ? gpulua_lgamma_slow(x) : y;
}

#endif
