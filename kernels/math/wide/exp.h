// Exponentials and logarithms, within 2^-230.
#ifndef GPULUA_WIDE_EXP_H
#define GPULUA_WIDE_EXP_H

#include "wide/number.h"

// Sets r so that e^a = (1 + r) 2^k, and returns k. If k is 0, r has its full relative precision.
GPULUA_FUNCTION int gpulua_wide_exp_parts(gpulua_wide *r, const gpulua_wide *a) {
  gpulua_wide z;
  int k =
      (int)gpulua_low(gpulua_fma(gpulua_wide_estimate(a), GPULUA_INVERSE_LN2_HI, GPULUA_ROUNDER));
  gpulua_wide_constant(&z, GPULUA_LN2_WIDE);
  gpulua_wide_times(&z, &z, -k);
  gpulua_wide_add(&z, &z, a);
  // Now |z| < 2^-9.5, so the first term left out is below 2^-250.
  z.exponent -= 8;
  gpulua_wide_series(r, &z, 19, 0, 1, 1);
  gpulua_wide_multiply(r, r, &z);
  GPULUA_ROLLED
  for (int i = 0; i < 8; i++) {
    gpulua_wide_plus(&z, r, 2.0);
    gpulua_wide_multiply(r, r, &z);
  }
  return k;
}

GPULUA_FUNCTION void gpulua_wide_exp(gpulua_wide *r, const gpulua_wide *a) {
  int k = gpulua_wide_exp_parts(r, a);
  gpulua_wide_plus(r, r, 1.0);
  r->exponent += k;
}

GPULUA_FUNCTION void gpulua_wide_expm1(gpulua_wide *r, const gpulua_wide *a) {
  int k = gpulua_wide_exp_parts(r, a);
  if (k != 0) {
    gpulua_wide_plus(r, r, 1.0);
    r->exponent += k;
    gpulua_wide_plus(r, r, -1.0);
  }
}

// Sets r to log(a), from a guess within 2^-62. With t = a e^-guess - 1, the rest is log(1 + t).
GPULUA_FUNCTION void gpulua_wide_log(gpulua_wide *r, const gpulua_wide *a, double hi, double lo) {
  gpulua_wide t, rest, scaled = *a;
  gpulua_wide_set_sum(&t, -hi, -lo);
  scaled.exponent += gpulua_wide_exp_parts(&rest, &t);
  gpulua_wide_multiply(&rest, &rest, &scaled);
  gpulua_wide_plus(&scaled, &scaled, -1.0);
  t.negative ^= 1;
  *r = t;
  gpulua_wide_add(&t, &scaled, &rest);
  gpulua_wide_set_sum(&rest, -0.5, gpulua_wide_estimate(&t) * GPULUA_THIRD_HI);
  gpulua_wide_multiply(&rest, &rest, &t);
  gpulua_wide_multiply(&rest, &rest, &t);
  gpulua_wide_add(&t, &t, &rest);
  gpulua_wide_add(r, r, &t);
}

#endif
