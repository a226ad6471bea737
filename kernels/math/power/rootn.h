// x^(1/n), for an integer n.
#ifndef GPULUA_POWER_ROOTN_H
#define GPULUA_POWER_ROOTN_H

#include "power/shared.h"

GPULUA_FUNCTION gpulua_near gpulua_rootn_near(double x, int n) {
  unsigned sign = gpulua_high(x) & (unsigned)n << 31;
  if (n == 0 || gpulua_is_nan(x) || (gpulua_is_negative(x) && x != 0 && !sign))
    return gpulua_exactly(GPULUA_NAN);
  if (!gpulua_has_finite_log(gpulua_abs(x)))
    return gpulua_exactly(gpulua_flip((x == 0) == (n < 0) ? GPULUA_INFINITY : 0.0, sign));
  gpulua_pair y = gpulua_divide(gpulua_pair_of(1.0, 0.0), gpulua_pair_of(n, 0.0));
  return gpulua_near_flip(gpulua_power(x, y), sign);
}

GPULUA_RARE float gpulua_rootn_rare(float x, int n) {
  float root;
  if (gpulua_narrows(gpulua_rootn_near(x, n), &root))
    return root;
  return (float)gpulua_flip(gpulua_wide_power(x, 1.0, n, 1), gpulua_bits_f32(x));
}

GPULUA_FUNCTION float gpulua_rootn_f32(float x, int n) {
  unsigned sign = gpulua_bits_f32(x) & (unsigned)n << 31;
  double t = gpulua_power_exponent(x, gpulua_reciprocal(n));
  double y = gpulua_flip(gpulua_exp2_estimate(t), sign);
  int is_usual = gpulua_has_finite_log_f32(gpulua_from_bits_f32(gpulua_bits_f32(x) ^ sign)) &&
                 n != 0 && gpulua_below(t, 126.0);
  return is_usual && gpulua_decides_f32(y, 37) ? (float)y : gpulua_rootn_rare(x, n);
}

GPULUA_FUNCTION double gpulua_rootn_f64(double x, int n) {
  double y;
  if (gpulua_decides(gpulua_rootn_near(x, n), &y))
    return y;
  return gpulua_flip(gpulua_wide_power(x, 1.0, n, 0), gpulua_high(x));
}

#endif
