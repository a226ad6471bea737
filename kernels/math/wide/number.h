// Floats of 256 bits, for the rare arguments that pairs cannot decide.
//
// Each operation truncates, so it is within 2^-254 of its result, or a sum within that of its
// larger operand. A result may be one of the operands. Numbers stay in memory and loops stay
// rolled, because a kernel is given as many registers as its rarest path needs.
#ifndef GPULUA_WIDE_NUMBER_H
#define GPULUA_WIDE_NUMBER_H

#include "core/pair.h"
#include "tables/constants.h"

// The limbs, least first, are a fraction from 1/2 to 1, or 0. It is multiplied by 2^exponent.
typedef struct {
  gpulua_u64 limbs[4];
  int exponent, negative;
} gpulua_wide;

// The 64 bits from bit `place` on, of an integer with zeros on both sides.
GPULUA_FUNCTION gpulua_u64 gpulua_window(const gpulua_u64 *words, unsigned count, int place) {
  unsigned i = (unsigned)(place >> 6), k = (unsigned)place & 63;
  gpulua_u64 lower = i < count ? words[i] : 0, upper = i + 1 < count ? words[i + 1] : 0;
  return lower >> k | upper << 1 << (63 - k);
}

// Sets r to an integer of `count` words times 2^exponent.
GPULUA_RARE void gpulua_wide_pack(gpulua_wide *r, const gpulua_u64 *words, int count, int exponent,
                                  int negative) {
  GPULUA_ROLLED
  while (count > 1 && words[count - 1] == 0)
    count--;
  int length = 64 * count - gpulua_leading_zeros(words[count - 1] | 1);
  GPULUA_ROLLED
  for (int i = 0; i < 4; i++)
    r->limbs[i] = gpulua_window(words, (unsigned)count, length - 256 + 64 * i);
  r->exponent = r->limbs[3] ? exponent + length : -0x100000;
  r->negative = negative;
}

GPULUA_RARE void gpulua_wide_set(gpulua_wide *r, double x) {
  int exponent = -0x100000;
  r->limbs[0] = r->limbs[1] = r->limbs[2] = 0;
  r->limbs[3] = x == 0 ? 0 : gpulua_bits(gpulua_split(x, &exponent)) << 11 | (gpulua_u64)1 << 63;
  r->exponent = exponent + 1;
  r->negative = gpulua_is_negative(x);
}

// For a GPULUA_NAME_WIDE.
GPULUA_FUNCTION void gpulua_wide_constant(gpulua_wide *r, int exponent, gpulua_u64 limb3,
                                          gpulua_u64 limb2, gpulua_u64 limb1, gpulua_u64 limb0) {
  gpulua_wide value = {{limb0, limb1, limb2, limb3}, exponent, 0};
  *r = value;
}

// Within 2^-52, and 0 for a number below 2^-1000.
GPULUA_FUNCTION double gpulua_wide_estimate(const gpulua_wide *a) {
  int exponent = a->exponent;
  double y = exponent < -1000 ? 0.0 : gpulua_shift((double)(a->limbs[3] >> 11), exponent - 53);
  return gpulua_flip(y, (unsigned)a->negative << 31);
}

GPULUA_RARE void gpulua_wide_add(gpulua_wide *r, const gpulua_wide *a, const gpulua_wide *b) {
  int gap = a->exponent - b->exponent;
  const gpulua_wide *larger = gap < 0 ? b : a, *smaller = gap < 0 ? a : b;
  gap = gap < 0 ? -gap : gap;
  gpulua_u64 words[5], carry = (gpulua_u64)(a->negative ^ b->negative), mask = 0 - carry;
  GPULUA_ROLLED
  for (int i = 0; i < 4; i++) {
    gpulua_u64 term = gpulua_window(smaller->limbs, 4, gap + 64 * i) ^ mask;
    gpulua_u64 partial = larger->limbs[i] + term, total = partial + carry;
    carry = partial < term || total < partial;
    words[i] = total;
  }
  words[4] = mask ? 0 : carry;
  int borrowed = mask && !carry;
  carry = 1;
  GPULUA_ROLLED
  for (int i = 0; borrowed && i < 4; i++) {
    words[i] = ~words[i] + carry;
    carry = carry && words[i] == 0;
  }
  gpulua_wide_pack(r, words, 5, larger->exponent - 256, larger->negative ^ borrowed);
}

GPULUA_RARE void gpulua_wide_multiply(gpulua_wide *r, const gpulua_wide *a, const gpulua_wide *b) {
  gpulua_u64 words[8] = {0, 0, 0, 0, 0, 0, 0, 0};
  GPULUA_ROLLED
  for (int i = 0; i < 4; i++) {
    gpulua_u64 factor = b->limbs[i], carry = 0;
    GPULUA_ROLLED
    for (int k = 0; factor && k < 4; k++) {
      gpulua_u64 term = a->limbs[k] * factor, partial = words[i + k] + term, total = partial + carry;
      carry = gpulua_high_product(a->limbs[k], factor) + (partial < term) + (total < partial);
      words[i + k] = total;
    }
    words[i + 4] = carry;
  }
  gpulua_wide_pack(r, words, 8, a->exponent + b->exponent - 512, a->negative ^ b->negative);
}

GPULUA_RARE void gpulua_wide_plus(gpulua_wide *r, const gpulua_wide *a, double x) {
  gpulua_wide b;
  gpulua_wide_set(&b, x);
  gpulua_wide_add(r, a, &b);
}

GPULUA_RARE void gpulua_wide_times(gpulua_wide *r, const gpulua_wide *a, double x) {
  gpulua_wide b;
  gpulua_wide_set(&b, x);
  gpulua_wide_multiply(r, a, &b);
}

GPULUA_FUNCTION void gpulua_wide_set_sum(gpulua_wide *r, double x, double y) {
  gpulua_wide_set(r, x);
  gpulua_wide_plus(r, r, y);
}

// Sets r to a / b. Each of Newton's steps doubles the 51 bits of the first reciprocal.
GPULUA_RARE void gpulua_wide_divide(gpulua_wide *r, const gpulua_wide *a, const gpulua_wide *b) {
  gpulua_wide inverse, rest;
  gpulua_wide_set(&inverse, gpulua_reciprocal((double)(b->limbs[3] >> 11)));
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
GPULUA_RARE void gpulua_wide_root(gpulua_wide *r, const gpulua_wide *a) {
  gpulua_wide inverse, rest;
  int odd = (a->exponent + 1) & 1;
  gpulua_wide_set(&inverse, gpulua_inverse_root((double)(a->limbs[3] >> 11 << odd)));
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
GPULUA_RARE void gpulua_wide_series(gpulua_wide *r, const gpulua_wide *z, int count, int square,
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
  gpulua_u64 last = a->limbs[0] >> 56, word = a->limbs[3];
  int carries = (a->limbs[2] & a->limbs[1]) + 1 == 0 && last == 255;
  int inexact = carries ? (word & 3) != 3 : (word & 3 || a->limbs[2] || a->limbs[1] || last);
  word = ((word >> 2) + (carries && !inexact)) | (gpulua_u64)inexact;
  int k = a->exponent + 1021, dropped = k >= 0 ? 9 : k > -54 ? 9 - k : 63;
  gpulua_u64 kept = word >> dropped, rest = word << (64 - dropped), midpoint = (gpulua_u64)1 << 63;
  kept = to_odd ? kept | (rest != 0) : kept + ((rest | (kept & 1)) > midpoint);
  double y = k > 2045 ? GPULUA_INFINITY : gpulua_from_bits(((gpulua_u64)(k > 0 ? k : 0) << 52) + kept);
  return gpulua_flip(y, (unsigned)a->negative << 31);
}

GPULUA_FUNCTION double gpulua_wide_round(const gpulua_wide *a) {
  return gpulua_wide_round_as(a, 0);
}

#endif
