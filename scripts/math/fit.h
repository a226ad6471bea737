// Fits a polynomial to a function, with MPFR.
#pragma once

#include <stdbool.h>
#include <stdio.h>

#include <mpfr.h>

#define RN MPFR_RNDN
#define PRECISION 448
#define MOST_TERMS 32
#define NUMBER(name) MPFR_DECL_INIT(name, PRECISION)

typedef int Function(mpfr_ptr y, mpfr_srcptr x, mpfr_rnd_t rounding);

typedef struct {
  Function *function;
  double from, to, centre; // The variable is x - centre.
  int terms, pairs;        // The first `pairs` coefficients have a low part.
  bool is_split;           // The odd and the even terms are summed side by side, which ends sooner.
  double hi[MOST_TERMS], lo[MOST_TERMS];
} Fit;

// Takes the nearest double out of `value`.
double take(mpfr_ptr value);

// Sets the coefficients, so that the polynomial meets the function at Chebyshev's nodes.
void interpolate(Fit *fit);

// The worst relative error at this many evenly spaced points.
double worst_error(const Fit *fit, int points);
