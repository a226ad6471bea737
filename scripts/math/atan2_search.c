// Finds how near atan2 of two f32 numbers comes to a midpoint between two f32 numbers, which is how
// precise gpulua_atan2_f32 must be. It takes about four minutes.
//
// The quotient of the arguments is a power of 2 times p/q, where both are below 2^24. Any such
// fraction within 2^-49 of the tangent of a midpoint is a convergent of its continued fraction.
// Angles below 2^-25 need no search: they are within 2^-51 of the quotient, which is at least 2^-49
// from any midpoint that it does not equal.

#include <math.h>
#include <mpfr.h>
#include <stdint.h>
#include <stdio.h>

__extension__ typedef unsigned __int128 Fixed;

#define RN MPFR_RNDN
#define NUMBER(name) MPFR_DECL_INIT(name, 192)

// The relative distance of the best p/q from numerator / denominator, which is from 1/2 to 2.
static double best_fraction(Fixed numerator, Fixed denominator) {
  double whole = (double)numerator;
  uint64_t p = 1, q = 0, p_before = 0, q_before = 1;
  while (denominator != 0) {
    Fixed quotient = numerator / denominator, rest = numerator - quotient * denominator;
    Fixed p_next = quotient * p + p_before, q_next = quotient * q + q_before;
    if ((quotient | p_next | q_next) >> 24)
      break;
    p_before = p, q_before = q, p = (uint64_t)p_next, q = (uint64_t)q_next;
    numerator = denominator, denominator = rest;
  }
  return (double)denominator / ((double)q * whole);
}

// The leading 126 bits of a number's magnitude. It changes the number.
static Fixed leading_bits(mpfr_ptr x) {
  mpfr_abs(x, x, RN);
  mpfr_set_exp(x, 63);
  uint64_t high = mpfr_get_ui(x, MPFR_RNDZ);
  mpfr_sub_ui(x, x, high, RN);
  mpfr_mul_2si(x, x, 63, RN);
  return (Fixed)high << 63 | mpfr_get_ui(x, MPFR_RNDZ);
}

// The least relative distance for the midpoints from 2^exponent to twice that, or to pi.
static double search(int exponent) {
  NUMBER(tangent);
  NUMBER(stride);
  NUMBER(scratch);
  double step = ldexp(1, exponent - 23), first = ldexp(1, exponent) + step / 2, least = 1;
  mpfr_set_d(tangent, first, RN);
  mpfr_tan(tangent, tangent, RN);
  mpfr_set_d(stride, step, RN);
  mpfr_tan(stride, stride, RN);
  for (int i = 0; i < 1 << 23 && first + i * step < M_PI + step; i++) {
    double size = fabs(mpfr_get_d(tangent, RN));
    mpfr_set(scratch, tangent, RN);
    Fixed bits = leading_bits(scratch);
    double distance =
        fmin(best_fraction(bits, (Fixed)1 << 125), best_fraction(bits, (Fixed)1 << 126));
    least = fmin(least, distance * size / (1 + size * size) / (first + i * step));
    mpfr_mul(scratch, tangent, stride, RN);
    mpfr_ui_sub(scratch, 1, scratch, RN);
    mpfr_add(tangent, tangent, stride, RN);
    mpfr_div(tangent, tangent, scratch, RN);
  }
  return least;
}

int main(void) {
  double least = 1;
  for (int exponent = 1; exponent >= -25; exponent--) {
    double distance = search(exponent);
    least = fmin(least, distance);
    printf("From 2^%d: 2^%.1f, and 2^%.1f so far\n", exponent, log2(distance), log2(least));
    fflush(stdout);
  }
  mpfr_free_cache();
  return least < 0x1p-90;
}
