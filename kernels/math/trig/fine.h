// What the trigonometric functions do when their first f64 approximation does not decide.
#ifndef GPULUA_TRIG_FINE_H
#define GPULUA_TRIG_FINE_H

#include "trig/shared.h"
#include "wide/trig.h"

// 11! times the sine of steps pi/256 + r, within 2^-96, from Taylor's series. Its derivatives are
// the sines a right angle further on.
GPULUA_FUNCTION gpulua_pair gpulua_fine_sine(unsigned steps, gpulua_pair r) {
  gpulua_pair y = {0.0, 0.0};
  unsigned factor = 1;
  GPULUA_ROLLED
  for (unsigned k = 12; k-- != 0; factor *= k) {
    unsigned turned = steps + 128 * k;
    y = gpulua_multiply(y, r);
    y = gpulua_add(y, gpulua_times(gpulua_sin_table[gpulua_sin_row(turned)],
                                   gpulua_flip(factor, turned << 23)));
  }
  return y;
}

// Takes what gpulua_wide_trig does, and gives NaN if it cannot decide.
GPULUA_RARE double gpulua_fine_trig(double x, int times_pi, unsigned quarters, int is_tangent) {
  if (gpulua_below(x, 0x1p-100))
    return GPULUA_NAN;
  gpulua_angle angle = times_pi ? gpulua_angle_times_pi(x) : gpulua_angle_of(x);
  gpulua_pair y = gpulua_fine_sine(angle.steps + 128 * quarters, angle.r);
  y = gpulua_divide(y, is_tangent ? gpulua_fine_sine(angle.steps + 128, angle.r)
                                  : gpulua_pair_of(39916800.0, 0.0));
  double error = gpulua_fma(gpulua_fma(y.hi, y.hi, 1.0), angle.error, gpulua_abs(y.hi) * 0x1p-94);
  double rounded;
  return gpulua_decides(gpulua_near_of(y, error, 0), &rounded) ? rounded : GPULUA_NAN;
}

// The two calls are not nested, which would take more registers.
GPULUA_FUNCTION double gpulua_trig_slow(double x, int times_pi, unsigned quarters, int is_tangent) {
  double y = gpulua_fine_trig(x, times_pi, quarters, is_tangent);
  return gpulua_is_finite(y) ? y : gpulua_wide_trig(x, times_pi, quarters, is_tangent);
}

#endif
