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
  double sine;
  int has_sine = gpulua_decides(gpulua_sine(angle, 0), &sine);
  if (!gpulua_decides(gpulua_sine(angle, 1), cosine))
    *cosine = gpulua_wide_trig(x, 0, 1, 0);
  return has_sine ? sine : gpulua_wide_trig(x, 0, 0, 0);
}

#endif
