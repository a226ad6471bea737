// Returns sin(x), and stores cos(x).
#ifndef GPULUA_TRIG_SINCOS_H
#define GPULUA_TRIG_SINCOS_H

#include "trig/cos.h"
#include "trig/sin.h"

GPULUA_FUNCTION float gpulua_sincos_f32(float x, float *cosine) {
  *cosine = gpulua_cos_f32(x);
  return gpulua_sin_f32(x);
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
  // In memory, the results take no registers from the slow path.
  volatile double both[2];
  GPULUA_ROLLED
  for (unsigned quarters = 0; quarters != 2; quarters++)
    both[quarters] = gpulua_trig_slow(x, 0, quarters, 0);
  *cosine = both[1];
  return both[0];
}

#endif
