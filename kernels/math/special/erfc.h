// 1 - erf(x)
#ifndef GPULUA_SPECIAL_ERFC_H
#define GPULUA_SPECIAL_ERFC_H

#include "exp/shared.h"
#include "special/error_function.h"
#include "special/pieces.h"
#include "tables/erfc.h"

// For 6 <= x < 27.5: e^(-x^2) times a polynomial that is within 2^-81.
GPULUA_FUNCTION gpulua_near gpulua_far_erfc(double x) {
  double h;
  int start = gpulua_find_piece(x, 4, 7.0, &h);
  gpulua_pair p, square = gpulua_product(x, x);
  GPULUA_EVALUATE_PIECE(p, gpulua_erfcx_pieces, start, h, GPULUA_ROLLED);
  gpulua_near v = gpulua_exp_of(-square.hi, -square.lo);
  return gpulua_near_of(gpulua_multiply(gpulua_pair_of(v.hi, v.lo), p), p.hi * 0x1.2p-76, v.scale);
}

GPULUA_FUNCTION gpulua_near gpulua_erfc_near(double x, int is_fine) {
  int negative = gpulua_is_negative(x);
  if (gpulua_below(x, 6.0))
    return gpulua_near_flip(gpulua_less_erfc(negative ? 2.0 : 0.0, gpulua_abs(x), is_fine), ~gpulua_high(x));
  if (gpulua_within(x, 6.0, 27.25))
    return gpulua_far_erfc(x);
  return gpulua_exactly(gpulua_is_nan(x) ? GPULUA_NAN : negative ? 2.0 : 0.0);
}

GPULUA_RARE float gpulua_erfc_rare(float x) {
  return gpulua_narrow(gpulua_erfc_near(x, 0));
}

GPULUA_FUNCTION float gpulua_erfc_f32(float x) {
  if (!gpulua_below_f32(x, 6.0f))
    return gpulua_erfc_rare(x);
  unsigned word = gpulua_bits_f32(x);
  double y = gpulua_abs(gpulua_less_erfc_estimate(word >> 31 ? 2.0 : 0.0, gpulua_abs(x)));
  return gpulua_decides_f32(y, 38) ? (float)y : gpulua_erfc_rare(x);
}

// Gives NaN if it cannot decide.
GPULUA_RARE double gpulua_erfc_fine(double x) {
  double y;
  return gpulua_decides(gpulua_erfc_near(x, 1), &y) ? y : GPULUA_NAN;
}

GPULUA_FUNCTION double gpulua_erfc_f64(double x) {
  double y;
  if (gpulua_decides(gpulua_erfc_near(x, 0), &y))
    return y;
  y = gpulua_erfc_fine(x);
  return gpulua_is_finite(y) ? y : gpulua_wide_error_function(x, 1);
}

#endif
