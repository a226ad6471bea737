// What pow, powr, pown and rootn share.
#ifndef GPULUA_POWER_SHARED_H
#define GPULUA_POWER_SHARED_H

#include "exp/shared.h"
#include "log/shared.h"
#include "wide/log.h"

// |x|^y for a finite x other than 0, and a tight y below 2^64. The logarithm's error grows by y,
// and the product adds less than 2^-90.
GPULUA_FUNCTION gpulua_near gpulua_power(double x, gpulua_pair y) {
  gpulua_near logarithm = gpulua_log_of(gpulua_abs(x));
  gpulua_pair t = gpulua_multiply(gpulua_tighten(logarithm), y);
  if (!gpulua_below(t.hi, 746.0))
    return gpulua_exp_beyond(t.hi);
  gpulua_near v = gpulua_exp_of(t.hi, t.lo);
  v.error = gpulua_fma(2 * gpulua_abs(y.hi), logarithm.error, v.error);
  return v;
}

// Rounds |x|^(y / divisor), within 2^-220.
GPULUA_RARE double gpulua_wide_power(double x, double y, int divisor, int to_odd) {
  gpulua_wide w, n;
  gpulua_wide_log_of(&w, gpulua_abs(x));
  gpulua_wide_times(&w, &w, y);
  if (divisor != 1) {
    gpulua_wide_set(&n, divisor);
    gpulua_wide_divide(&w, &w, &n);
  }
  gpulua_wide_exp(&w, &w);
  return gpulua_wide_round_as(&w, to_odd);
}

// The base-2 logarithm of |x|^y. If that is below 126, its error adds 2^-38.5 to the power's.
GPULUA_FUNCTION double gpulua_power_exponent(double x, double y) {
  return gpulua_fine_log_estimate(gpulua_abs(x), 0.0) * (y * GPULUA_INVERSE_LN2_HI);
}

#endif
