// erf(x)
#ifndef GPULUA_SPECIAL_ERF_H
#define GPULUA_SPECIAL_ERF_H

#include "special/error_function.h"

// Taylor's series, for |x| < 2^-6, whose terms from x^5 on are below 2^-27 of the result.
GPULUA_FUNCTION gpulua_near gpulua_small_erf(double x) {
  if (x == 0)
    return gpulua_exactly(x);
  int scale = gpulua_below(x, 0x1p-500) ? -200 : 0;
  gpulua_pair z = gpulua_product(x, x);
  double tail = gpulua_fma(gpulua_fma(z.hi, -1.0 / 1320, 1.0 / 216), z.hi, -1.0 / 42);
  gpulua_pair p = {-GPULUA_THIRD_HI,
                   gpulua_fma(gpulua_fma(tail, z.hi, 0.1), z.hi, -GPULUA_THIRD_LO)};
  p = gpulua_step(z.hi, p, gpulua_pair_of(1.0, z.lo * -GPULUA_THIRD_HI));
  p = gpulua_multiply(p, gpulua_pair_of(GPULUA_INVERSE_ROOT_PI_HI, GPULUA_INVERSE_ROOT_PI_LO));
  p = gpulua_times(p, x * gpulua_two_to(1 - scale));
  return gpulua_near_of(p, gpulua_abs(p.hi) * 0x1p-76, scale);
}

GPULUA_FUNCTION gpulua_near gpulua_erf_near(double x) {
  if (gpulua_below(x, 0x1p-6))
    return gpulua_small_erf(x);
  if (!gpulua_below(x, 6.0))
    return gpulua_exactly(gpulua_is_nan(x) ? GPULUA_NAN : gpulua_flip(1.0, gpulua_high(x)));
  return gpulua_near_flip(gpulua_less_erfc(1.0, gpulua_erfc_of(gpulua_abs(x))), gpulua_high(x));
}

GPULUA_RARE float gpulua_erf_rare(float x) {
  return gpulua_narrow(gpulua_erf_near(x));
}

GPULUA_FUNCTION float gpulua_erf_f32(float x) {
  if (gpulua_between_f32(x, 4.0f, GPULUA_INFINITY_F32))
    return gpulua_from_bits_f32((gpulua_bits_f32(x) & GPULUA_SIGN) | 0x3f800000u);
  double y = x * gpulua_erf_ratio_fit(gpulua_fma(x, x, -8.0));
  int is_usual = gpulua_between_f32(x, 0x1p-126f, 4.0f);
  return is_usual && gpulua_decides_f32(y) ? (float)y : gpulua_erf_rare(x);
}

GPULUA_FUNCTION double gpulua_erf_f64(double x) {
  double y;
  return gpulua_decides(gpulua_erf_near(x), &y) ? y : gpulua_wide_error_function(x, 0);
}

#endif
