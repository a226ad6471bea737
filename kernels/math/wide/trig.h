// The slow path of the trigonometric functions, within 2^-200.
#ifndef GPULUA_WIDE_TRIG_H
#define GPULUA_WIDE_TRIG_H

#include "trig/shared.h"
#include "wide/sine.h"

// Rounds the sine of x or pi x, plus `quarters` right angles, or else its tangent.
GPULUA_RARE double gpulua_wide_trig(double x, int times_pi, unsigned quarters, int is_tangent) {
  gpulua_wide angle, w;
  unsigned steps;
  if (times_pi) {
    x = gpulua_less_even(x);
    double rounded = gpulua_fma(x, 2.0, GPULUA_ROUNDER);
    steps = gpulua_low(rounded);
    gpulua_wide_set(&angle, gpulua_fma(rounded - GPULUA_ROUNDER, -0.5, x));
  } else {
    unsigned words[10];
    gpulua_turns(words, x);
    steps = (words[9] + 0x20000000u) >> 30;
    words[9] -= steps << 30;
    int negative = (int)(words[9] >> 31);
    GPULUA_ROLLED
    for (int i = 0; negative && i < 10; i++)
      words[i] = ~words[i];
    gpulua_wide_pack(&angle, words + 1, 1, negative ^ gpulua_is_negative(x));
    steps = gpulua_is_negative(x) ? 0 - steps : steps;
  }
  gpulua_wide_constant(&w, GPULUA_PI_WIDE);
  gpulua_wide_multiply(&angle, &angle, &w);
  gpulua_wide_sine(&w, &angle, steps + quarters, 25);
  if (is_tangent) {
    gpulua_wide_sine(&angle, &angle, steps + 1, 25);
    gpulua_wide_divide(&w, &w, &angle);
  }
  return gpulua_wide_round(&w);
}

#endif
