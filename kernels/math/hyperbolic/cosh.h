// cosh(x) = (e^|x| + 1 / e^|x|) / 2
#ifndef GPULUA_HYPERBOLIC_COSH_H
#define GPULUA_HYPERBOLIC_COSH_H

#include "hyperbolic/shared.h"

GPULUA_FUNCTION gpulua_near gpulua_cosh_near(double x) {
  gpulua_near v = gpulua_half_exp(x);
  if (!gpulua_below(x, 40.0))
    return v;
  gpulua_pair up = gpulua_tighten(v);
  gpulua_pair down = gpulua_divide(gpulua_pair_of(gpulua_two_to(-2 * v.scale - 2), 0.0), up);
  return gpulua_near_of(gpulua_add(up, down), 2 * v.error, v.scale);
}

GPULUA_RARE float gpulua_cosh_rare(float x) {
  return gpulua_narrow(gpulua_cosh_near(x));
}

GPULUA_FUNCTION float gpulua_cosh_f32(float x) {
  double y = gpulua_hyperbolic_estimate(x, 0);
  return gpulua_below_f32(x, 89.0f) && gpulua_decides_f32(y, 38) ? (float)y : gpulua_cosh_rare(x);
}

GPULUA_FUNCTION double gpulua_cosh_f64(double x) {
  double y;
  return gpulua_decides(gpulua_cosh_near(x), &y) ? y : gpulua_wide_hyperbolic(x, 0, 0);
}

#endif
