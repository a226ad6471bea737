// x^n, for an integer n.
#ifndef GPULUA_POWER_POWN_H
#define GPULUA_POWER_POWN_H

#include "power/pow.h"

GPULUA_FUNCTION float gpulua_pown_f32(float x, int n) {
  unsigned word = gpulua_bits_f32(x);
  float power = gpulua_pow_of_f32(gpulua_from_bits_f32(word & ~GPULUA_SIGN), n);
  unsigned sign = x == x ? word & (unsigned)n << 31 : 0;
  return gpulua_from_bits_f32(gpulua_bits_f32(power) | sign);
}

GPULUA_FUNCTION double gpulua_pown_f64(double x, int n) {
  return gpulua_pow_f64(x, n);
}

#endif
