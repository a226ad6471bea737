// What the trigonometric functions share.
#ifndef GPULUA_TRIG_SHARED_H
#define GPULUA_TRIG_SHARED_H

#include "core/round.h"
#include "tables/constants.h"
#include "tables/trig.h"

// sin(r + n pi) within 2^-43, for |r| <= pi/2. The low word of `rounded` is n.
GPULUA_FUNCTION double gpulua_sin_estimate(double r, double rounded) {
  return gpulua_flip(r * gpulua_sin_ratio_fit(r * r), gpulua_low(rounded) << 31);
}

// x - n pi within 2^-52 of itself plus 2^-106 n. No f32 is within 2^-30 of a multiple of pi/2.
GPULUA_FUNCTION double gpulua_less_half_turns(double x, double n) {
  return gpulua_fma(n, -GPULUA_PI_LO, gpulua_fma(n, -GPULUA_PI_HI, x));
}

// The angle steps pi/256 + r, within `error`, where r is tight and at most pi/512.
typedef struct {
  gpulua_pair r;
  double error;
  unsigned steps;
} gpulua_angle;

// Sets 10 words, least first, to the fraction of |x| / (2 pi), within 2^-267, for |x| >= 2^-70.
// Bits of 1/(2 pi) that would only add whole turns are skipped.
GPULUA_RARE void gpulua_turns(unsigned *words, double x) {
  unsigned upper = (gpulua_high(x) & 0xfffff) | 0x100000;
  int place = gpulua_exponent(x) + 76;
  gpulua_u64 carry = 0;
  GPULUA_ROLLED
  for (int i = 0; i < 10; i++) {
    int row = (place >> 5) + 9 - i;
    gpulua_u64 word = (gpulua_u64)gpulua_turn_table[row] << 32 | gpulua_turn_table[row + 1];
    word = word << (place & 31) >> 32;
    gpulua_u64 total = word * gpulua_low(x) + (unsigned)carry;
    words[i] = (unsigned)total;
    carry = word * upper + (total >> 32) + (carry >> 32);
  }
}

// For any finite x from 2^-70 on. No double is within 2^-62 of a multiple of pi/2, so 192 bits
// leave r its full precision where that matters.
GPULUA_RARE gpulua_angle gpulua_far_angle(double x) {
  unsigned words[10];
  gpulua_turns(words, x);
  unsigned steps = (words[9] + 0x400000u) >> 23;
  double weight = 0x1p-31;
  gpulua_pair r = {(int)(words[9] - (steps << 23)) * weight, 0.0};
  GPULUA_ROLLED
  for (int i = 8; i > 3; i--) {
    weight *= 0x1p-32;
    r = gpulua_add(r, gpulua_pair_of(words[i] * weight, 0.0));
  }
  r = gpulua_multiply(r, gpulua_pair_of(GPULUA_PI_HI, GPULUA_PI_LO));
  gpulua_angle angle = {gpulua_pair_flip(gpulua_ordered_sum(r.hi, r.lo), gpulua_high(x)), 0.0,
                        gpulua_is_negative(x) ? 0 - steps : steps};
  return angle;
}

// For any finite x from 2^-30 on. The first reduction is exact. The second has an error below
// 2^-105 |x|, which would be too much of a tiny r.
GPULUA_FUNCTION gpulua_angle gpulua_angle_of(double x) {
  double rounded = gpulua_fma(x, 256 * GPULUA_INVERSE_PI_HI, GPULUA_ROUNDER);
  double n = rounded - GPULUA_ROUNDER;
  gpulua_pair r = gpulua_fused(n, -0x1p-8 * GPULUA_PI_LO, gpulua_fma(n, -0x1p-8 * GPULUA_PI_HI, x));
  gpulua_angle angle = {r, gpulua_abs(x) * 0x1p-104, gpulua_low(rounded)};
  if (!gpulua_below(x, 0x1p20) || gpulua_below(r.hi, 0x1p-30))
    angle = gpulua_far_angle(x);
  return angle;
}

// A finite x less a multiple of 2, so that it is below 2^42.
GPULUA_FUNCTION double gpulua_less_even(double x) {
  if (gpulua_below(x, 0x1p42))
    return x;
  return gpulua_below(x, 0x1p53) ? x - gpulua_from_words(gpulua_high(x), 0u) : 0.0;
}

// The angle pi x, for a finite x from 2^-900 on, or 0.
GPULUA_FUNCTION gpulua_angle gpulua_angle_times_pi(double x) {
  x = gpulua_less_even(x);
  double rounded = gpulua_fma(x, 256.0, GPULUA_ROUNDER);
  double r = gpulua_fma(rounded - GPULUA_ROUNDER, -0x1p-8, x);
  gpulua_angle angle = {gpulua_times(gpulua_pair_of(GPULUA_PI_HI, GPULUA_PI_LO), r), 0.0,
                        gpulua_low(rounded)};
  return angle;
}

// sin(a + r), from s = sin(a) and c = cos(a) of the table: s + r (c - r s/2) and a tail. The tail is
// below |r|^3 / 6 and has 8 errors of 2^-53; what is left out of r.lo adds 2^-54 |r|^3 for each last
// place in it. Where a and r are 0, so are hi and the bound.
GPULUA_FUNCTION gpulua_near gpulua_sine_beside(gpulua_pair s, gpulua_pair c, gpulua_pair r,
                                               double r_error) {
  double z = r.hi * r.hi, cube = z * r.hi;
  gpulua_pair y = gpulua_step(r.hi, gpulua_step(-0.5 * r.hi, s, c), s);
  double turn = s.hi * r.hi;
  double tail = gpulua_fma(c.hi, gpulua_sin_tail_fit(z), turn * gpulua_cos_tail_fit(z));
  y.lo = gpulua_fma(cube, tail, gpulua_fma(r.lo, c.hi - turn, y.lo));
  double error = gpulua_fma(gpulua_abs(y.hi), 0x1p-49, gpulua_abs(cube));
  return gpulua_near_of(y, gpulua_fma(error, 0x1.4p-52, r_error), 0);
}

// The row of the table that has |sin(steps pi/256)|.
GPULUA_FUNCTION unsigned gpulua_sin_row(unsigned steps) {
  return steps & 128 ? 128 - (steps & 127) : steps & 127;
}

// The sine of the angle plus `quarters` right angles.
GPULUA_FUNCTION gpulua_near gpulua_sine(gpulua_angle angle, unsigned quarters) {
  unsigned steps = angle.steps + 128 * quarters, i = gpulua_sin_row(steps);
  gpulua_near v = gpulua_sine_beside(gpulua_sin_table[i], gpulua_sin_table[128 - i],
                                     gpulua_pair_flip(angle.r, steps << 24), angle.error);
  return gpulua_near_flip(v, steps << 23);
}

#endif
