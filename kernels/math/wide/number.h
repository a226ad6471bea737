// Floats of 256 bits, for the rare arguments that pairs cannot decide.
//
// Sums and products truncate, so they are within 2^-254 of their result, or a sum within that of
// its larger operand. A result may be one of the operands. A kernel is given as many registers as
// its rarest path needs. So numbers stay in memory, loops over them are never unrolled whole, and
// calls go only two deep, since each level holds on to its pointers.
#ifndef GPULUA_WIDE_NUMBER_H
#define GPULUA_WIDE_NUMBER_H

#include "core/pair.h"
#include "tables/constants.h"

// The limbs, least first, are a fraction from 1/2 to 1, or 0. It is multiplied by 2^exponent.
typedef struct {
  unsigned limbs[8];
  int exponent, negative;
} gpulua_wide;

// The two limbs from limb i on.
GPULUA_FUNCTION gpulua_u64 gpulua_wide_word(const gpulua_wide *a, int i) {
  return (gpulua_u64)a->limbs[i + 1] << 32 | a->limbs[i];
}

GPULUA_FUNCTION void gpulua_wide_set_word(gpulua_wide *r, int i, gpulua_u64 word) {
  r->limbs[i] = (unsigned)word;
  r->limbs[i + 1] = (unsigned)(word >> 32);
}

// Sets r to a fraction of nine words, least first, times 2^exponent. It changes the words.
GPULUA_FUNCTION void gpulua_wide_pack(gpulua_wide *r, unsigned *words, int exponent, int negative) {
  GPULUA_ROLLED
  for (int n = 0; n < 8 && words[8] == 0; n++) {
    GPULUA_ROLLED
    for (int i = 8; i > 0; i--)
      words[i] = words[i - 1];
    words[0] = 0;
    exponent -= 32;
  }
  int k = gpulua_leading_zeros(words[8] | 1) & 31;
  GPULUA_IN_FOURS
  for (int i = 0; i < 8; i++)
    r->limbs[i] = (unsigned)(((gpulua_u64)words[i + 1] << 32 | words[i]) << k >> 32);
  r->exponent = words[8] ? exponent - k : -0x100000;
  r->negative = negative;
}

GPULUA_RARE void gpulua_wide_set(gpulua_wide *r, double x) {
  int exponent = -0x100000;
  for (int i = 0; i < 6; i++)
    r->limbs[i] = 0;
  gpulua_u64 word =
      x == 0 ? 0 : gpulua_bits(gpulua_split(x, &exponent)) << 11 | (gpulua_u64)1 << 63;
  gpulua_wide_set_word(r, 6, word);
  r->exponent = exponent + 1;
  r->negative = gpulua_is_negative(x);
}

// For a GPULUA_NAME_WIDE.
GPULUA_FUNCTION void gpulua_wide_constant(gpulua_wide *r, int exponent, gpulua_u64 first,
                                          gpulua_u64 second, gpulua_u64 third, gpulua_u64 fourth) {
  gpulua_wide_set_word(r, 6, first);
  gpulua_wide_set_word(r, 4, second);
  gpulua_wide_set_word(r, 2, third);
  gpulua_wide_set_word(r, 0, fourth);
  r->exponent = exponent;
  r->negative = 0;
}

// The first 53 bits, as an integer.
GPULUA_FUNCTION double gpulua_wide_leading(const gpulua_wide *a) {
  return (double)(gpulua_wide_word(a, 6) >> 11);
}

// Within 2^-52, and 0 for a number below 2^-1000.
GPULUA_FUNCTION double gpulua_wide_estimate(const gpulua_wide *a) {
  int exponent = a->exponent;
  double y = exponent < -1000 ? 0.0 : gpulua_shift(gpulua_wide_leading(a), exponent - 53);
  return gpulua_flip(y, (unsigned)a->negative << 31);
}

GPULUA_RARE void gpulua_wide_add(gpulua_wide *r, const gpulua_wide *a, const gpulua_wide *b) {
  int gap = a->exponent - b->exponent;
  const gpulua_wide *larger = gap < 0 ? b : a, *smaller = gap < 0 ? a : b;
  gap = gap < 0 ? -gap : gap;
  int skipped = gap >> 5, k = gap & 31, subtracts = a->negative ^ b->negative;
  unsigned words[9], carry = (unsigned)subtracts;
  GPULUA_IN_FOURS
  for (int i = 0; i < 8; i++) {
    gpulua_u64 lower = skipped + i < 8 ? smaller->limbs[skipped + i] : 0;
    gpulua_u64 upper = skipped + i < 7 ? smaller->limbs[skipped + i + 1] : 0;
    unsigned term = (unsigned)((upper << 32 | lower) >> k) ^ (unsigned)-subtracts;
    gpulua_u64 total = (gpulua_u64)larger->limbs[i] + term + carry;
    words[i] = (unsigned)total;
    carry = (unsigned)(total >> 32);
  }
  words[8] = carry && !subtracts;
  int borrows = subtracts && !carry;
  if (borrows)
    GPULUA_IN_FOURS
  for (int i = 0; i < 8; i++) {
    words[i] = ~words[i] + !carry;
    carry |= words[i];
  }
  gpulua_wide_pack(r, words, larger->exponent + 32, larger->negative ^ borrows);
}

// Each round drops the last word of the sum so far, and adds a times a limb of b.
GPULUA_RARE void gpulua_wide_multiply(gpulua_wide *r, const gpulua_wide *a, const gpulua_wide *b) {
  unsigned words[9] = {0, 0, 0, 0, 0, 0, 0, 0, 0};
  int n = 0;
  GPULUA_ROLLED
  while (n < 7 && b->limbs[n] == 0)
    n++;
  GPULUA_ROLLED
  for (; n < 8; n++) {
    gpulua_u64 factor = b->limbs[n], total = 0;
    GPULUA_IN_FOURS
    for (int i = 0; i < 8; i++) {
      total = a->limbs[i] * factor + words[i + 1] + (total >> 32);
      words[i] = (unsigned)total;
    }
    words[8] = (unsigned)(total >> 32);
  }
  gpulua_wide_pack(r, words, a->exponent + b->exponent, a->negative ^ b->negative);
}

GPULUA_FUNCTION void gpulua_wide_plus(gpulua_wide *r, const gpulua_wide *a, double x) {
  gpulua_wide b;
  gpulua_wide_set(&b, x);
  gpulua_wide_add(r, a, &b);
}

GPULUA_FUNCTION void gpulua_wide_times(gpulua_wide *r, const gpulua_wide *a, double x) {
  gpulua_wide b;
  gpulua_wide_set(&b, x);
  gpulua_wide_multiply(r, a, &b);
}

GPULUA_FUNCTION void gpulua_wide_set_sum(gpulua_wide *r, double x, double y) {
  gpulua_wide_set(r, x);
  gpulua_wide_plus(r, r, y);
}

// Sets r to a / b. Each of Newton's steps doubles the 51 bits of the first reciprocal.
GPULUA_FUNCTION void gpulua_wide_divide(gpulua_wide *r, const gpulua_wide *a,
                                        const gpulua_wide *b) {
  gpulua_wide inverse, rest;
  gpulua_wide_set(&inverse, gpulua_reciprocal(gpulua_wide_leading(b)));
  inverse.exponent += 53 - b->exponent;
  inverse.negative = b->negative;
  GPULUA_ROLLED
  for (int i = 0; i < 3; i++) {
    gpulua_wide_multiply(&rest, b, &inverse);
    rest.negative = 1;
    gpulua_wide_plus(&rest, &rest, 2.0);
    gpulua_wide_multiply(&inverse, &inverse, &rest);
  }
  gpulua_wide_multiply(r, a, &inverse);
}

// Sets r to the root of a, which is not negative, likewise.
GPULUA_FUNCTION void gpulua_wide_root(gpulua_wide *r, const gpulua_wide *a) {
  gpulua_wide inverse, rest;
  int odd = (a->exponent + 1) & 1;
  gpulua_wide_set(&inverse, gpulua_inverse_root(gpulua_wide_leading(a) * (1 + odd)));
  inverse.exponent += (53 + odd - a->exponent) / 2;
  GPULUA_ROLLED
  for (int i = 0; i < 3; i++) {
    gpulua_wide_multiply(&rest, a, &inverse);
    gpulua_wide_multiply(&rest, &rest, &inverse);
    rest.negative = 1;
    gpulua_wide_plus(&rest, &rest, 3.0);
    gpulua_wide_multiply(&inverse, &inverse, &rest);
    inverse.exponent--;
  }
  gpulua_wide_multiply(r, a, &inverse);
}

// Sets r to 1 + z/q(1) (1 + z/q(2) (1 + ...)) with q(k) = (square k + linear) k + offset. It
// carries a fraction, and so divides only once.
GPULUA_FUNCTION void gpulua_wide_series(gpulua_wide *r, const gpulua_wide *z, int count, int square,
                                        int linear, int offset) {
  gpulua_wide numerator, denominator;
  gpulua_wide_set(&numerator, 1.0);
  gpulua_wide_set(&denominator, 1.0);
  GPULUA_ROLLED
  for (int k = count; k > 0; k--) {
    gpulua_wide_times(&denominator, &denominator, (square * k + linear) * k + offset);
    gpulua_wide_multiply(&numerator, &numerator, z);
    gpulua_wide_add(&numerator, &numerator, &denominator);
  }
  gpulua_wide_divide(r, &numerator, &denominator);
}

// Rounds to f64: to nearest even, or else to odd, for a caller that goes on to f32. A number within
// 2^-200 of a midpoint is taken to be on it, which settles the exact cases of pow and its kin.
GPULUA_RARE double gpulua_wide_round_as(const gpulua_wide *a, int to_odd) {
  GPULUA_MATH_OBSERVE_WIDE(a);
  gpulua_u64 word = gpulua_wide_word(a, 6), second = gpulua_wide_word(a, 4);
  gpulua_u64 third = gpulua_wide_word(a, 2), last = a->limbs[1] >> 24;
  int carries = (second & third) + 1 == 0 && last == 255;
  int inexact = carries ? (word & 3) != 3 : (word & 3 || second || third || last);
  word = ((word >> 2) + (carries && !inexact)) | (gpulua_u64)inexact;
  int k = a->exponent + 1021, dropped = k >= 0 ? 9 : k > -54 ? 9 - k : 63;
  gpulua_u64 kept = word >> dropped, rest = word << (64 - dropped), midpoint = (gpulua_u64)1 << 63;
  kept = to_odd ? kept | (rest != 0) : kept + ((rest | (kept & 1)) > midpoint);
  double y =
      k > 2045 ? GPULUA_INFINITY : gpulua_from_bits(((gpulua_u64)(k > 0 ? k : 0) << 52) + kept);
  return gpulua_flip(y, (unsigned)a->negative << 31);
}

GPULUA_FUNCTION double gpulua_wide_round(const gpulua_wide *a) {
  return gpulua_wide_round_as(a, 0);
}

#endif
