// The slow path of the inverse trigonometric functions, within 2^-220.
#ifndef GPULUA_WIDE_ARC_H
#define GPULUA_WIDE_ARC_H

#include "core/round.h"
#include "wide/sine.h"

// Sets r to atan2(y, x), from a guess within 2^-66. Turning the point back by the guess leaves the
// tangent of the rest.
GPULUA_FUNCTION void gpulua_wide_direction(gpulua_wide *r, const gpulua_wide *y,
                                           const gpulua_wide *x, gpulua_near guess) {
  gpulua_wide sine, cosine, t, u;
  gpulua_wide_set_sum(r, guess.hi, guess.lo);
  r->exponent += guess.scale;
  gpulua_wide_sine(&sine, r, 0, 34);
  gpulua_wide_sine(&cosine, r, 1, 34);
  gpulua_wide_multiply(&t, y, &cosine);
  gpulua_wide_multiply(&u, x, &sine);
  u.negative ^= 1;
  gpulua_wide_add(&t, &t, &u);
  gpulua_wide_multiply(&cosine, x, &cosine);
  gpulua_wide_multiply(&sine, y, &sine);
  gpulua_wide_add(&u, &cosine, &sine);
  gpulua_wide_divide(&t, &t, &u);
  gpulua_wide_add(r, r, &t);
  double rest = gpulua_wide_estimate(&t);
  gpulua_wide_plus(r, r, rest * rest * rest * -GPULUA_THIRD_HI);
}

GPULUA_RARE double gpulua_wide_atan2(double y, double x, gpulua_near guess) {
  gpulua_wide r, rise, run;
  gpulua_wide_set(&rise, y);
  gpulua_wide_set(&run, x);
  gpulua_wide_direction(&r, &rise, &run, guess);
  // y/x may be a subnormal midpoint, and then the angle, just below it, must not pass for a tie.
  int exponent = r.exponent;
  if (exponent < -90) {
    gpulua_wide_set_sum(&run, 1.0, -0x1p-180);
    gpulua_wide_multiply(&r, &r, &run);
  }
  return gpulua_wide_round(&r);
}

GPULUA_RARE double gpulua_wide_asin_or_acos(double x, gpulua_near guess, int is_asin) {
  gpulua_wide r, side, other;
  gpulua_wide_set(&side, x);
  gpulua_wide_times(&other, &side, -x);
  gpulua_wide_plus(&other, &other, 1.0);
  gpulua_wide_root(&other, &other);
  gpulua_wide_direction(&r, is_asin ? &side : &other, is_asin ? &other : &side, guess);
  return gpulua_wide_round(&r);
}

#endif
