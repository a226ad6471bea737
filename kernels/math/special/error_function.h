// What erf and erfc share.
#ifndef GPULUA_SPECIAL_ERROR_FUNCTION_H
#define GPULUA_SPECIAL_ERROR_FUNCTION_H

#include "core/round.h"
#include "tables/erf.h"
#include "wide/exp.h"

// The table has a row for each multiple m of 1/64 up to 6, with erfc(m) and g = 2 e^(-m^2) / sqrt(pi).
// Then erfc(m + h) = erfc(m) - g h S, where S is the mean of e^(-2 u t - z t^2) for t from 0 to 1,
// with u = m h and z = h^2. Both h and u are exact.
typedef struct {
  unsigned row;
  double h, u;
} gpulua_erf_place;

// For 0 <= a < 6.
GPULUA_FUNCTION gpulua_erf_place gpulua_erf_place_of(double a) {
  double rounded = a + 0x1p-6 * GPULUA_ROUNDER, m = rounded - 0x1p-6 * GPULUA_ROUNDER;
  gpulua_erf_place place = {gpulua_low(rounded), a - m, gpulua_fma(m, a - m, 0.0)};
  return place;
}

// whole - erfc(a) within 2^-39, for 0 <= a < 6, where `whole` is 0, 1 or 2.
GPULUA_FUNCTION double gpulua_less_erfc_estimate(double whole, double a) {
  gpulua_erf_place place = gpulua_erf_place_of(a);
  gpulua_pair highs = gpulua_erf_table[place.row];
  double u = place.u, z = place.h * place.h;
  double rest = gpulua_fma(z, gpulua_fma(u, -1.0 / 6, 0.1), gpulua_rough_erf_z1_fit(u));
  rest = gpulua_fma(z, rest, gpulua_fma(u, gpulua_fma(u, gpulua_rough_erf_z0_fit(u), -1.0), 1.0));
  return gpulua_fma(highs.lo * place.h, rest, whole - highs.hi);
}

// S within 2^-94. It is the sum of b(n) / (n + 1)!, where b(n + 1) = -2 u b(n) - 2 n z b(n - 1).
GPULUA_FUNCTION gpulua_pair gpulua_fine_erf_mean(double h, double u) {
  gpulua_pair before = {0.0, 0.0}, term = {1.0, 0.0}, total = {1.0, 0.0};
  GPULUA_ROLLED
  for (int n = 0; n < 15; n++) {
    gpulua_pair next = gpulua_times(gpulua_times(gpulua_times(before, h), h), -2 * n);
    before = term;
    term = gpulua_add(next, gpulua_times(term, -2 * u));
    total = gpulua_add(gpulua_times(total, n + 2), term);
  }
  return gpulua_divide(total, gpulua_pair_of(20922789888000.0, 0.0));
}

// whole - erfc(a), likewise, for a result above 2^-400. S is 1 - u and a tail, which
// is below 0.7 (u^2 + z) and has 9 errors of 2^-53. `is_fine` takes longer, and has none of them.
GPULUA_FUNCTION gpulua_near gpulua_less_erfc(double whole, double a, int is_fine) {
  gpulua_erf_place place = gpulua_erf_place_of(a);
  double u = place.u, z = place.h * place.h, square = u * u;
  gpulua_pair mean = is_fine ? gpulua_fine_erf_mean(place.h, u) : gpulua_pair_of(0.0, 0.0);
  double tail = gpulua_fma(z, gpulua_fma(z, 1.0 / 216, gpulua_erf_z3_fit(u)), gpulua_erf_z2_fit(u));
  tail = gpulua_fma(z, z * tail, gpulua_fma(z, gpulua_erf_z1_fit(u), square * gpulua_erf_z0_fit(u)));
  gpulua_pair highs = gpulua_erf_table[place.row], lows = gpulua_erf_table[385 + place.row];
  gpulua_pair w = gpulua_times(gpulua_pair_of(highs.lo, lows.lo), place.h);
  gpulua_pair change = is_fine ? gpulua_multiply(w, mean) : gpulua_step(-u, w, w);
  gpulua_pair start = gpulua_ordered_sum(whole, -highs.hi);
  gpulua_pair y = gpulua_ordered_sum(start.hi, change.hi);
  y.lo += (start.lo - lows.hi) + change.lo;
  if (is_fine)
    return gpulua_near_of(y, gpulua_abs(y.hi) * 0x1p-93, 0);
  y.lo = gpulua_fma(w.hi, tail, y.lo);
  double error = gpulua_fma(gpulua_abs(w.hi), square + z, gpulua_abs(y.hi) * 0x1p-47);
  return gpulua_near_of(y, error * 0x1.ap-51, 0);
}

// Rounds erf(x), or else erfc(x), within 2^-170. Below 6 it sums a series of erf, whose terms are
// positive. From there on it takes Laplace's continued fraction of erfc.
GPULUA_RARE double gpulua_wide_error_function(double x, int is_erfc) {
  gpulua_wide w, z, next;
  int is_series = gpulua_below(x, 6.0);
  gpulua_wide_set(&z, x);
  if (is_series) {
    gpulua_wide_times(&z, &z, 2 * x);
    gpulua_wide_series(&w, &z, 40 + (int)(26 * gpulua_abs(x)), 0, 2, 1);
    gpulua_wide_times(&w, &w, 2 * x);
  } else {
    gpulua_wide_set(&w, 1.0);
    GPULUA_ROLLED
    for (int k = 80; k > 0; k--) {
      gpulua_wide_times(&next, &w, 0.5 * k);
      w = z;
      gpulua_wide_times(&z, &z, x);
      gpulua_wide_add(&z, &z, &next);
    }
    gpulua_wide_divide(&w, &w, &z);
  }
  gpulua_wide_set(&z, x);
  gpulua_wide_times(&z, &z, -x);
  gpulua_wide_exp(&z, &z);
  gpulua_wide_multiply(&w, &w, &z);
  gpulua_wide_constant(&z, GPULUA_ROOT_PI_WIDE);
  gpulua_wide_divide(&w, &w, &z);
  if (is_series && is_erfc) {
    w.negative ^= 1;
    gpulua_wide_plus(&w, &w, 1.0);
  }
  return gpulua_wide_round(&w);
}

#endif
