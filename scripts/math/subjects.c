#include "subjects.h"

#include <math.h>

int forced_slow;
Observation observations[4];
size_t observation_count;

#define GPULUA_MATH_FORCE_SLOW forced_slow
#define GPULUA_MATH_OBSERVE(hi, lo, error, scale)                                                  \
  observations[observation_count++ % 4] = (Observation) {                                          \
    hi, lo, error, scale                                                                           \
  }

#include "exp/exp.h"
#include "exp/exp10.h"
#include "exp/exp2.h"
#include "exp/expm1.h"
#include "log/log.h"
#include "log/log10.h"
#include "log/log1p.h"
#include "log/log2.h"

// Name, arguments, MPFR's function, ordinary range, the C library's function.
#define SUBJECTS(X)                                                                                \
  X(exp, ONE_ARGUMENT, mpfr_exp, -20, 20, exp)                                                     \
  X(exp2, ONE_ARGUMENT, mpfr_exp2, -30, 30, exp2)                                                  \
  X(exp10, ONE_ARGUMENT, mpfr_exp10, -10, 10, exp10)                                               \
  X(expm1, ONE_ARGUMENT, mpfr_expm1, -2, 2, expm1)                                                 \
  X(log, ONE_ARGUMENT, mpfr_log, 0, 4, log)                                                        \
  X(log2, ONE_ARGUMENT, mpfr_log2, 0, 4, log2)                                                     \
  X(log10, ONE_ARGUMENT, mpfr_log10, 0, 4, log10)                                                  \
  X(log1p, ONE_ARGUMENT, mpfr_log1p, -1, 2, log1p)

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
