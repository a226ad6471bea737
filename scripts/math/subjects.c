#include "subjects.h"

#include <math.h>
#include <string.h>

int forced_slow;
Observation observations[4];
size_t observation_count;
WideObservation wide_observation;

#define GPULUA_MATH_FORCE_SLOW forced_slow
#define GPULUA_MATH_OBSERVE(hi, lo, error, scale)                                                  \
  observations[observation_count++ % 4] = (Observation) {                                          \
    hi, lo, error, scale                                                                           \
  }
#define GPULUA_MATH_OBSERVE_WIDE(a)                                                                \
  (wide_observation = (WideObservation){.exponent = (a)->exponent, .is_set = true},                \
   memcpy(wide_observation.limbs, (a)->limbs, sizeof wide_observation.limbs))

#include "arc/acos.h"
#include "arc/asin.h"
#include "arc/atan.h"
#include "arc/atan2.h"
#include "exp/exp.h"
#include "exp/exp10.h"
#include "exp/exp2.h"
#include "exp/expm1.h"
#include "hyperbolic/acosh.h"
#include "hyperbolic/asinh.h"
#include "hyperbolic/atanh.h"
#include "hyperbolic/cosh.h"
#include "hyperbolic/sinh.h"
#include "hyperbolic/tanh.h"
#include "log/log.h"
#include "log/log10.h"
#include "log/log1p.h"
#include "log/log2.h"
#include "power/cbrt.h"
#include "power/hypot.h"
#include "power/pow.h"
#include "power/pown.h"
#include "power/powr.h"
#include "power/rootn.h"
#include "power/rsqrt.h"
#include "special/erf.h"
#include "special/erfc.h"
#include "special/lgamma.h"
#include "special/tgamma.h"
#include "trig/cos.h"
#include "trig/cospi.h"
#include "trig/sin.h"
#include "trig/sincos.h"
#include "trig/sinpi.h"
#include "trig/tan.h"
#include "trig/tanpi.h"

static void forget_observations(void) {
  observation_count = 0;
  wide_observation.is_set = false;
}

// The two results of sincos are checked as two functions. It observes both, so neither is measured.
#define SINCOS(type, bits)                                                                         \
  static type gpulua_sincos_sin_f##bits(type x) {                                                  \
    type cosine, sine = gpulua_sincos_f##bits(x, &cosine);                                         \
    forget_observations();                                                                         \
    return sine;                                                                                   \
  }                                                                                                \
  static type gpulua_sincos_cos_f##bits(type x) {                                                  \
    type cosine;                                                                                   \
    gpulua_sincos_f##bits(x, &cosine);                                                             \
    forget_observations();                                                                         \
    return cosine;                                                                                 \
  }
SINCOS(float, 32)
SINCOS(double, 64)

// MPFR gives +infinity for -0, and IEEE 754 does not.
static int exact_inverse_root(mpfr_ptr result, mpfr_srcptr x, mpfr_rnd_t rounding) {
  return mpfr_zero_p(x) ? mpfr_ui_div(result, 1, x, rounding) : mpfr_rec_sqrt(result, x, rounding);
}

static int exact_log_gamma(mpfr_ptr result, mpfr_srcptr x, mpfr_rnd_t rounding) {
  int sign;
  return mpfr_lgamma(result, &sign, x, rounding);
}

// OpenCL has NaN for powr(1, NaN).
static int exact_real_power(mpfr_ptr result, mpfr_srcptr x, mpfr_srcptr y, mpfr_rnd_t rounding) {
  return mpfr_nan_p(y) ? mpfr_set(result, y, rounding) : mpfr_powr(result, x, y, rounding);
}

// Name, arguments, MPFR's function, ordinary range, the C library's function.
#define SUBJECTS(X)                                                                                \
  X(exp, ONE_ARGUMENT, mpfr_exp, -20, 20, exp)                                                     \
  X(exp2, ONE_ARGUMENT, mpfr_exp2, -30, 30, exp2)                                                  \
  X(exp10, ONE_ARGUMENT, mpfr_exp10, -10, 10, exp10)                                               \
  X(expm1, ONE_ARGUMENT, mpfr_expm1, -2, 2, expm1)                                                 \
  X(log, ONE_ARGUMENT, mpfr_log, 0, 4, log)                                                        \
  X(log2, ONE_ARGUMENT, mpfr_log2, 0, 4, log2)                                                     \
  X(log10, ONE_ARGUMENT, mpfr_log10, 0, 4, log10)                                                  \
  X(log1p, ONE_ARGUMENT, mpfr_log1p, -1, 2, log1p)                                                 \
  X(sin, ONE_ARGUMENT, mpfr_sin, -10, 10, sin)                                                     \
  X(cos, ONE_ARGUMENT, mpfr_cos, -10, 10, cos)                                                     \
  X(tan, ONE_ARGUMENT, mpfr_tan, -10, 10, tan)                                                     \
  X(sincos_sin, ONE_ARGUMENT, mpfr_sin, -10, 10, NULL)                                             \
  X(sincos_cos, ONE_ARGUMENT, mpfr_cos, -10, 10, NULL)                                             \
  X(sinpi, ONE_ARGUMENT, mpfr_sinpi, -4, 4, NULL)                                                  \
  X(cospi, ONE_ARGUMENT, mpfr_cospi, -4, 4, NULL)                                                  \
  X(tanpi, ONE_ARGUMENT, mpfr_tanpi, -4, 4, NULL)                                                  \
  X(asin, ONE_ARGUMENT, mpfr_asin, -1, 1, asin)                                                    \
  X(acos, ONE_ARGUMENT, mpfr_acos, -1, 1, acos)                                                    \
  X(atan, ONE_ARGUMENT, mpfr_atan, -4, 4, atan)                                                    \
  X(atan2, TWO_ARGUMENTS, mpfr_atan2, -4, 4, NULL)                                                 \
  X(sinh, ONE_ARGUMENT, mpfr_sinh, -5, 5, sinh)                                                    \
  X(cosh, ONE_ARGUMENT, mpfr_cosh, -5, 5, cosh)                                                    \
  X(tanh, ONE_ARGUMENT, mpfr_tanh, -5, 5, tanh)                                                    \
  X(asinh, ONE_ARGUMENT, mpfr_asinh, -5, 5, asinh)                                                 \
  X(acosh, ONE_ARGUMENT, mpfr_acosh, 1, 5, acosh)                                                  \
  X(atanh, ONE_ARGUMENT, mpfr_atanh, -1, 1, atanh)                                                 \
  X(pow, TWO_ARGUMENTS, mpfr_pow, 0, 4, NULL)                                                      \
  X(powr, TWO_ARGUMENTS, exact_real_power, 0, 4, NULL)                                             \
  X(pown, WITH_INTEGER, mpfr_pow_si, -4, 4, NULL)                                                  \
  X(rootn, WITH_INTEGER, mpfr_rootn_si, -100, 100, NULL)                                           \
  X(cbrt, ONE_ARGUMENT, mpfr_cbrt, -8, 8, cbrt)                                                    \
  X(hypot, TWO_ARGUMENTS, mpfr_hypot, -4, 4, NULL)                                                 \
  X(rsqrt, ONE_ARGUMENT, exact_inverse_root, 0, 4, NULL)                                           \
  X(erf, ONE_ARGUMENT, mpfr_erf, -6, 6, erf)                                                       \
  X(erfc, ONE_ARGUMENT, mpfr_erfc, -6, 28, erfc)                                                   \
  X(tgamma, ONE_ARGUMENT, mpfr_gamma, -20, 36, tgamma)                                             \
  X(lgamma, ONE_ARGUMENT, exact_log_gamma, -8, 20, lgamma)

#define CALL_ONE_ARGUMENT(f, type) ((void)y, f((type)x))
#define CALL_TWO_ARGUMENTS(f, type) f((type)x, (type)y)
#define CALL_WITH_INTEGER(f, type) f((type)x, (int)y)
#define EXACT_ONE_ARGUMENT(f) ((void)y, f(result, x, rounding))
#define EXACT_TWO_ARGUMENTS(f) f(result, x, y, rounding)
#define EXACT_WITH_INTEGER(f) f(result, x, mpfr_get_si(y, MPFR_RNDN), rounding)

#define ADAPTERS(name, arguments, exact, low, high, libm)                                          \
  static double name##_f32(double x, double y) {                                                   \
    return CALL_##arguments(gpulua_##name##_f32, float);                                           \
  }                                                                                                \
  static double name##_f64(double x, double y) {                                                   \
    return CALL_##arguments(gpulua_##name##_f64, double);                                          \
  }                                                                                                \
  static int name##_exact(mpfr_ptr result, mpfr_srcptr x, mpfr_srcptr y, mpfr_rnd_t rounding) {    \
    return EXACT_##arguments(exact);                                                               \
  }
SUBJECTS(ADAPTERS)

#define ROW(name, arguments, exact, low, high, libm)                                               \
  {#name, arguments, low, high, name##_exact, name##_f32, name##_f64, libm},
const Subject subjects[] = {SUBJECTS(ROW)};
const size_t subject_count = sizeof subjects / sizeof *subjects;
