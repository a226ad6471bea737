// x^n, for an integer n.
#ifndef GPULUA_POWER_POWN_H
#define GPULUA_POWER_POWN_H

#include "power/pow.h"

GPULUA_FUNCTION float gpulua_pown_f32(float x, int n) {
  unsigned word = gpulua_bits_f32(x);
  double power;
  if (gpulua_pow_decides_f32(gpulua_from_bits_f32(word & ~GPULUA_SIGN), n, &power))
    return (float)gpulua_flip(power, word & (unsigned)n << 31);
  return gpulua_pow_rare(x, n);
}

GPULUA_FUNCTION double gpulua_pown_f64(double x, int n) {
  return gpulua_pow_f64(x, n);
}

#endif
