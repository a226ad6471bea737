// x^y
#ifndef GPULUA_POWER_POW_H
#define GPULUA_POWER_POW_H

#include "power/shared.h"

GPULUA_FUNCTION gpulua_near gpulua_pow_near(double x, double y) {
  int parity = gpulua_is_negative(x) ? gpulua_parity(y) : 2;
  unsigned sign = (unsigned)parity << 31;
  if (parity != 0 && gpulua_has_finite_log(gpulua_abs(x)) && gpulua_below(y, 0x1p64))
    return gpulua_near_flip(gpulua_power(x, gpulua_pair_of(y, 0.0)), sign);
  if (y == 0 || x == 1)
    return gpulua_exactly(1.0);
  if (gpulua_is_nan(x) || gpulua_is_nan(y) || (parity == 0 && x != 0 && gpulua_is_finite(x)))
    return gpulua_exactly(GPULUA_NAN);
  int grows = gpulua_below(x, 1.0) == gpulua_is_negative(y);
  return gpulua_exactly(x == -1 ? 1.0 : gpulua_flip(grows ? GPULUA_INFINITY : 0.0, sign));
}

// x^y, within the range of f32, if y is an integer from 2 to 15 and a double holds the result.
// Otherwise 0.
GPULUA_FUNCTION double gpulua_exact_power(double x, double y) {
  double power = x;
  GPULUA_ROLLED
  for (int n = 2; n != 16; n++) {
    gpulua_pair next = gpulua_product(power, x);
    power = next.lo == 0 ? next.hi : 0.0;
    if (y == n)
      return power;
  }
  return 0.0;
}

// Small powers of short numbers are the common ties, so they do not go on to the wide path.
GPULUA_RARE float gpulua_pow_rare(float x, double y) {
  float power;
  gpulua_near v = gpulua_pow_near(x, y);
  if (gpulua_narrows(v, &power))
    return power;
  double exact = GPULUA_MATH_FORCE_SLOW == 1 ? 0.0 : gpulua_exact_power(x, y);
  return (float)(exact != 0 ? exact : gpulua_flip(gpulua_wide_power(x, y, 1, 1), gpulua_high(v.hi)));
}

// Whether x is positive and the estimate, *power, decides. y is a double, so that it holds any int.
GPULUA_FUNCTION int gpulua_pow_decides_f32(float x, double y, double *power) {
  double t = gpulua_power_exponent(x, y);
  *power = gpulua_exp2_estimate(t);
  return gpulua_has_finite_log_f32(x) && gpulua_below(t, 126.0) && gpulua_decides_f32(*power, 37);
}

GPULUA_FUNCTION float gpulua_pow_f32(float x, float y) {
  double power;
  return gpulua_pow_decides_f32(x, y, &power) ? (float)power : gpulua_pow_rare(x, y);
}

GPULUA_FUNCTION double gpulua_pow_f64(double x, double y) {
  double power;
  if (gpulua_decides(gpulua_pow_near(x, y), &power))
    return power;
  return y == 2 ? gpulua_fma(x, x, 0.0)
                : gpulua_flip(gpulua_wide_power(x, y, 1, 0), gpulua_high(power));
}

#endif
