// Returns sin(x), and stores cos(x).
#ifndef GPULUA_TRIG_SINCOS_H
#define GPULUA_TRIG_SINCOS_H

#include "trig/cos.h"
#include "trig/sin.h"

// Both functions keep what they need in memory, where it takes no registers from a rare call.
GPULUA_FUNCTION float gpulua_sincos_f32(float x, float *cosine) {
  double s = gpulua_rough_sin(x), c = gpulua_rough_cos(x);
  *cosine = (float)c;
  if (gpulua_below_f32(x, 0x1p28f) && gpulua_decides_f32(s, 42) && gpulua_decides_f32(c, 42))
    return (float)s;
  volatile float both[2] = {x, x};
  both[0] = gpulua_sin_rare(both[0]);
  *cosine = gpulua_cos_rare(both[1]);
  return both[0];
}

GPULUA_FUNCTION double gpulua_sincos_f64(double x, double *cosine) {
  if (!gpulua_between(x, 0x1p-27, GPULUA_INFINITY)) {
    *cosine = gpulua_is_finite(x) ? 1.0 : GPULUA_NAN;
    return gpulua_is_finite(x) ? x : GPULUA_NAN;
  }
  gpulua_angle angle = gpulua_angle_of(x);
  unsigned steps = angle.steps, i = gpulua_sin_row(steps);
  gpulua_pair s = gpulua_sin_table[i], c = gpulua_sin_table[128 - i];
  gpulua_pair r = gpulua_pair_flip(angle.r, steps << 24);
  double sine;
  int decides = gpulua_decides(gpulua_sine_beside(s, c, r, angle.error), &sine);
  r = gpulua_pair_of(-r.hi, -r.lo);
  decides &= gpulua_decides(gpulua_sine_beside(c, s, r, angle.error), cosine);
  *cosine = gpulua_flip(*cosine, (steps + 128) << 23);
  if (decides)
    return gpulua_flip(sine, steps << 23);
  volatile double both[2];
  GPULUA_ROLLED
  for (unsigned quarters = 0; quarters != 2; quarters++)
    both[quarters] = gpulua_trig_slow(x, 0, quarters, 0);
  *cosine = both[1];
  return both[0];
}

#endif
