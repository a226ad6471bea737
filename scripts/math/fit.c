#include "fit.h"

#include <math.h>

double take(mpfr_ptr value) {
  double part = mpfr_get_d(value, RN);
  mpfr_sub_d(value, value, part, RN);
  return part;
}

void interpolate(Fit *fit) {
  int n = fit->terms;
  mpfr_t nodes[MOST_TERMS], c[MOST_TERMS];
  NUMBER(t);
  for (int i = 0; i < n; i++) {
    mpfr_inits2(PRECISION, nodes[i], c[i], (mpfr_ptr)NULL);
    // The small offset keeps a node off 0, where several of the functions are 0/0.
    mpfr_set_d(t, 2 * i + 1 + 0x1p-20, RN);
    mpfr_cosu(t, t, 4UL * (unsigned)n, RN);
    mpfr_mul_d(t, t, (fit->to - fit->from) / 2, RN);
    mpfr_add_d(t, t, (fit->to + fit->from) / 2, RN);
    fit->function(c[i], t, RN);
    mpfr_sub_d(nodes[i], t, fit->centre, RN);
  }
  // Divided differences, and then from Newton's form to powers.
  for (int order = 1; order < n; order++)
    for (int i = n - 1; i >= order; i--) {
      mpfr_sub(c[i], c[i], c[i - 1], RN);
      mpfr_sub(t, nodes[i], nodes[i - order], RN);
      mpfr_div(c[i], c[i], t, RN);
    }
  for (int node = n - 2; node >= 0; node--)
    for (int i = node; i < n - 1; i++) {
      mpfr_mul(t, c[i + 1], nodes[node], RN);
      mpfr_sub(c[i], c[i], t, RN);
    }
  for (int i = 0; i < n; i++) {
    fit->hi[i] = take(c[i]);
    fit->lo[i] = i < fit->pairs ? take(c[i]) : 0;
    mpfr_clears(nodes[i], c[i], (mpfr_ptr)NULL);
  }
}

double worst_error(const Fit *fit, int points) {
  NUMBER(x);
  NUMBER(exact);
  NUMBER(sum);
  double worst = 0;
  for (int point = 0; point <= points; point++) {
    mpfr_set_d(x, fit->from + (fit->to - fit->from) * (point + 0x1p-20) / points, RN);
    fit->function(exact, x, RN);
    mpfr_sub_d(x, x, fit->centre, RN);
    mpfr_set_zero(sum, 1);
    for (int i = fit->terms - 1; i >= 0; i--) {
      mpfr_mul(sum, sum, x, RN);
      mpfr_add_d(sum, sum, fit->hi[i], RN);
      mpfr_add_d(sum, sum, fit->lo[i], RN);
    }
    mpfr_div(sum, sum, exact, RN);
    mpfr_sub_ui(sum, sum, 1, RN);
    worst = fmax(worst, fabs(mpfr_get_d(sum, RN)));
  }
  return worst;
}
