// What erf and erfc share.
#ifndef GPULUA_SPECIAL_ERROR_FUNCTION_H
#define GPULUA_SPECIAL_ERROR_FUNCTION_H

#include "exp/shared.h"
#include "special/pieces.h"
#include "tables/erf.h"
#include "wide/exp.h"

// erfc(a) for 0 <= a < 27.5, as e^(-a^2) times a polynomial that is within 2^-81.
GPULUA_FUNCTION gpulua_near gpulua_erfc_of(double a) {
  double h;
  int start = gpulua_find_piece(a, 4, 1.0, &h);
  gpulua_pair p, square = gpulua_product(a, a);
  GPULUA_EVALUATE_PIECE(p, gpulua_erfcx_pieces, start, h);
  gpulua_near v = gpulua_exp_of(-square.hi, -square.lo);
  return gpulua_near_of(gpulua_multiply(gpulua_pair_of(v.hi, v.lo), p), p.hi * 0x1.2p-76, v.scale);
}

// whole - erfc(a), for a < 6.
GPULUA_FUNCTION gpulua_near gpulua_less_erfc(double whole, gpulua_near v) {
  double power = gpulua_two_to(v.scale);
  gpulua_pair y = gpulua_ordered_sum(whole, -gpulua_shift(v.hi, v.scale));
  y.lo = gpulua_fma(v.lo, -power, y.lo);
  return gpulua_near_of(y, gpulua_fma(v.error, 1.25 * power, 0x1p-103), 0);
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
