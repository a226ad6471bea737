// What tan and tanpi share.
#ifndef GPULUA_TRIG_TANGENT_H
#define GPULUA_TRIG_TANGENT_H

#include "tables/tan.h"
#include "trig/shared.h"

// tan(r + n pi/2) within 2^-38.6, for |r| <= pi/4, from seven steps of Lambert's fraction.
GPULUA_FUNCTION double gpulua_tan_estimate(double r, double rounded) {
  double z = r * r;
  double sine = r * gpulua_fma(gpulua_fma(378.0 - z, z, -17325.0), z, 135135.0);
  double cosine = gpulua_fma(gpulua_fma(gpulua_fma(z, -28.0, 3150.0), z, -62370.0), z, 135135.0);
  unsigned odd = gpulua_low(rounded) << 31;
  return gpulua_flip((odd ? cosine : sine) * gpulua_rough_reciprocal(odd ? sine : cosine), odd);
}

// For an angle that is not a multiple of pi/2: (T + t) / (1 - T t), or that of the angle's
// complement, with T from the table and t = tan(r). The cubic term of t has 4 errors of 2^-53,
// which count as errors of the angle. The rough reciprocal leaves 2^-77.3 of the result.
GPULUA_FUNCTION gpulua_near gpulua_tangent(gpulua_angle angle) {
  unsigned steps = angle.steps + 64;
  double r = angle.r.hi, z = r * r, cube = z * r;
  gpulua_pair t = gpulua_fused(cube, gpulua_tan_tail_fit(z), r);
  t.lo += gpulua_fma(z, angle.r.lo, angle.r.lo);
  gpulua_pair entry = gpulua_tan_table[steps & 127], sum = gpulua_ordered_sum(entry.hi, t.hi);
  sum.lo += entry.lo + t.lo;
  gpulua_pair rest = gpulua_step(-t.hi, entry, gpulua_pair_of(1.0, -entry.hi * t.lo));
  gpulua_pair divisor = steps & 128 ? sum : rest;
  gpulua_pair y =
      gpulua_divide_by(steps & 128 ? rest : sum, divisor, gpulua_rough_reciprocal(divisor.hi));
  double error = gpulua_fma(gpulua_abs(cube), 0x1.8p-53, angle.error);
  error = gpulua_fma(gpulua_fma(y.hi, y.hi, 1.0), error, gpulua_abs(y.hi) * 0x1p-76);
  return gpulua_near_of(gpulua_pair_flip(y, steps << 24), error, 0);
}

#endif
