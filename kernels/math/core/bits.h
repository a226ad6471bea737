// Classifying and scaling doubles through their bits.
#ifndef GPULUA_CORE_BITS_H
#define GPULUA_CORE_BITS_H

#include "base.h"

#define GPULUA_SIGN 0x80000000u
#define GPULUA_INFINITY gpulua_from_words(0x7ff00000u, 0u)
#define GPULUA_NAN gpulua_from_words(0x7ff80000u, 0u)
// Adding this rounds a number below 2^51 to an integer, which is then in the low word.
#define GPULUA_ROUNDER 0x1.8p52

// Whether |x| < limit, for a limit of at most 21 bits. It is false for NaN.
GPULUA_FUNCTION int gpulua_below(double x, double limit) {
  unsigned size = gpulua_high(x) & ~GPULUA_SIGN, edge = gpulua_high(limit);
  return size < edge;
}

// Whether least <= |x| < limit, likewise.
GPULUA_FUNCTION int gpulua_between(double x, double least, double limit) {
  unsigned size = gpulua_high(x) & ~GPULUA_SIGN, start = gpulua_high(least);
  unsigned edge = gpulua_high(limit);
  return size - start < edge - start;
}

// Whether least <= x < limit, likewise, for positive ends.
GPULUA_FUNCTION int gpulua_within(double x, double least, double limit) {
  unsigned size = gpulua_high(x), start = gpulua_high(least), edge = gpulua_high(limit);
  return size - start < edge - start;
}

// Whether |x| > |y|. NaN is above infinity.
GPULUA_FUNCTION int gpulua_exceeds(double x, double y) {
  gpulua_u64 size = gpulua_bits(x) << 1, edge = gpulua_bits(y) << 1;
  return size > edge;
}

GPULUA_FUNCTION int gpulua_is_finite(double x) {
  return gpulua_below(x, GPULUA_INFINITY);
}

GPULUA_FUNCTION int gpulua_is_nan(double x) {
  return gpulua_exceeds(x, GPULUA_INFINITY);
}

// The sign bit, so 1 for -0.
GPULUA_FUNCTION int gpulua_is_negative(double x) {
  return (int)(gpulua_high(x) >> 31);
}

// Negates x if the top bit of `word` is set.
GPULUA_FUNCTION double gpulua_flip(double x, unsigned word) {
  return gpulua_from_words(gpulua_high(x) ^ (word & GPULUA_SIGN), gpulua_low(x));
}

GPULUA_FUNCTION double gpulua_abs(double x) {
  return gpulua_from_words(gpulua_high(x) & ~GPULUA_SIGN, gpulua_low(x));
}

// floor(log2 |x|) of a normal number, and -1023 for a smaller one.
GPULUA_FUNCTION int gpulua_exponent(double x) {
  return (int)(gpulua_high(x) >> 20 & 0x7ff) - 1023;
}

// x 2^k, if both that and x are normal.
GPULUA_FUNCTION double gpulua_shift(double x, int k) {
  return gpulua_from_words(gpulua_high(x) + ((unsigned)k << 20), gpulua_low(x));
}

GPULUA_FUNCTION double gpulua_two_to(int k) {
  return gpulua_shift(1.0, k);
}

// Gives m, with 1 <= |m| < 2 and x = m 2^exponent, for a finite x other than 0.
GPULUA_FUNCTION double gpulua_split(double x, int *exponent) {
  int boost = gpulua_below(x, 0x1p-1022) ? 64 : 0;
  if (boost)
    x *= 0x1p64;
  int k = gpulua_exponent(x);
  *exponent = k - boost;
  return gpulua_shift(x, -k);
}

// 0 for a fraction, 1 for an odd integer, and 2 for an even integer or what is not finite.
GPULUA_FUNCTION int gpulua_parity(double x) {
  int k = gpulua_exponent(x);
  if (k < 0)
    return x == 0 ? 2 : 0;
  if (k > 52)
    return 2;
  gpulua_u64 rest = (gpulua_bits(x) | (gpulua_u64)1 << 52) << (11 + k);
  return rest << 1 ? 0 : rest ? 1 : 2;
}

#endif
