#include "simulator/shadow.h"

#include "base/memory.h"

#include <float.h>
#include <string.h>

#ifdef __clang__
#define WIDE(function) function##l
#define WIDE_DIGITS LDBL_MANT_DIG
#else
#define WIDE(function) function##f128
#define WIDE_DIGITS __FLT128_MANT_DIG__
#endif

// A sum that costs fewer than four bits is an ordinary one.
#define LEAST_GAIN 16
#define MOST_GAIN 1e30

typedef enum {
  SHAPE_UNKNOWN,
  SHAPE_WHOLE, // It rounds to an integer, which ends the error.
  SHAPE_FUNCTION,
  SHAPE_SUM,
  SHAPE_DIFFERENCE,
  SHAPE_FMA,
  SHAPE_MIX,
  SHAPE_LEAST,
  SHAPE_GREATEST,
  SHAPE_CLAMP,
  SHAPE_EXCESS,
  SHAPE_DOT, // This and the rest mix lanes.
  SHAPE_CROSS,
  SHAPE_DISTANCE,
  SHAPE_LENGTH,
  SHAPE_NORMALIZE,
} Shape;

struct Formula {
  const char *name;
  Shape shape;
  Wide (*unary)(Wide);
  Wide (*binary)(Wide, Wide);
};

static Wide same(Wide x) {
  return x;
}

static Wide negative(Wide x) {
  return -x;
}

static Wide reciprocal(Wide x) {
  return 1 / x;
}

static Wide reciprocal_root(Wide x) {
  return 1 / WIDE(sqrt)(x);
}

static Wide sine_pi(Wide x) {
  return x == WIDE(rint)(x) ? 0 : WIDE(sin)(x * WIDE(acos)(-1));
}

static Wide cosine_pi(Wide x) {
  return sine_pi(x + 0.5);
}

static Wide product(Wide a, Wide b) {
  return a * b;
}

static Wide quotient(Wide a, Wide b) {
  return a / b;
}

// clang-format off
#define UNARY(name) {#name, SHAPE_FUNCTION, .unary = WIDE(name)}
#define BINARY(name) {#name, SHAPE_FUNCTION, .binary = WIDE(name)}
#define SHAPED(name, form) {name, .shape = (form)}
static const Formula formulas[] = {
    SHAPED("add", SHAPE_SUM), SHAPED("subtract", SHAPE_DIFFERENCE), SHAPED("fma", SHAPE_FMA),
    SHAPED("mad", SHAPE_FMA), SHAPED("mix", SHAPE_MIX), SHAPED("dot", SHAPE_DOT),
    SHAPED("cross", SHAPE_CROSS), SHAPED("distance", SHAPE_DISTANCE),
    SHAPED("length", SHAPE_LENGTH), SHAPED("normalize", SHAPE_NORMALIZE),
    SHAPED("fmin", SHAPE_LEAST), SHAPED("min", SHAPE_LEAST), SHAPED("fmax", SHAPE_GREATEST),
    SHAPED("max", SHAPE_GREATEST), SHAPED("clamp", SHAPE_CLAMP), SHAPED("fdim", SHAPE_EXCESS),
    {"sinpi", SHAPE_FUNCTION, .unary = sine_pi}, {"cospi", SHAPE_FUNCTION, .unary = cosine_pi},
    SHAPED("floor", SHAPE_WHOLE), SHAPED("ceil", SHAPE_WHOLE), SHAPED("trunc", SHAPE_WHOLE),
    SHAPED("round", SHAPE_WHOLE), SHAPED("rint", SHAPE_WHOLE), SHAPED("logb", SHAPE_WHOLE),
    SHAPED("sign", SHAPE_WHOLE), SHAPED("step", SHAPE_WHOLE),
    {"multiply", SHAPE_FUNCTION, .binary = product}, {"divide", SHAPE_FUNCTION, .binary = quotient},
    {"convert", SHAPE_FUNCTION, .unary = same}, {"negate", SHAPE_FUNCTION, .unary = negative},
    {"recip", SHAPE_FUNCTION, .unary = reciprocal}, {"powr", SHAPE_FUNCTION, .binary = WIDE(pow)},
    {"rsqrt", SHAPE_FUNCTION, .unary = reciprocal_root},
    {"sincos", SHAPE_FUNCTION, .unary = WIDE(sin)},
    UNARY(fabs), UNARY(sqrt), UNARY(cbrt), UNARY(exp), UNARY(exp2), UNARY(exp10), UNARY(expm1),
    UNARY(log), UNARY(log2), UNARY(log10), UNARY(log1p), UNARY(sin), UNARY(cos), UNARY(tan),
    UNARY(asin), UNARY(acos), UNARY(atan), UNARY(sinh), UNARY(cosh), UNARY(tanh), UNARY(asinh),
    UNARY(acosh), UNARY(atanh), UNARY(erf), UNARY(erfc), UNARY(tgamma), UNARY(lgamma),
    BINARY(pow), BINARY(atan2), BINARY(hypot), BINARY(copysign),
    {"pown", SHAPE_FUNCTION, .binary = WIDE(pow)},
};
// clang-format on

const Formula *formula_named(const char *name) {
  static const Formula unknown = {0};
  for (size_t i = 0; i < COUNT_OF(formulas); i++)
    if (strcmp(formulas[i].name, name) == 0)
      return &formulas[i];
  return &unknown;
}

bool formula_mixes_lanes(const Formula *formula) {
  return formula->shape >= SHAPE_DOT;
}

double shadow_ulps(const Lane *lane, double actual) {
  if (!isfinite(actual))
    return INFINITY;
  double size = fabs(actual + lane->error);
  double unit = lane->size == sizeof(float) ? fmax(size, FLT_MIN) * FLT_EPSILON
                                            : fmax(size, DBL_MIN) * DBL_EPSILON;
  return fabs(lane->error) / unit;
}

// A value that is exactly 0, as far as the shadow can tell, has no digits to lose. The correction
// of a compensated sum, and the low half of a pair of floats, are such values.
bool shadow_has_culprit(const Lane *lane, double actual) {
  if (!lane->size || lane->gain < LEAST_GAIN)
    return false;
  int spare_digits = WIDE_DIGITS - (lane->size == sizeof(float) ? FLT_MANT_DIG : DBL_MANT_DIG);
  return !isfinite(actual) ||
         fabs((double)lane->exact) > ldexp(fabs(actual), -spare_digits * 3 / 4);
}

// A part of a formula: its exact value, about what the actual operands give and how far that is
// off, and the lane that has brought it most error. Only the first needs slow, wide arithmetic.
typedef struct {
  Wide exact;
  double given, error;
  const Lane *source;
} Term;

static Term term_of(const Number *number) {
  const Lane *lane = number->lane;
  return lane->size ? (Term){lane->exact, number->actual, lane->error, lane}
                    : (Term){number->actual, number->actual, 0, lane};
}

static double error_of(const Term *term) {
  return isnan(term->error) ? INFINITY : fabs(term->error);
}

static double size_of(const Term *term) {
  return fabs(isfinite(term->given) ? term->given + term->error : (double)term->exact);
}

static const Term *less_accurate(const Term *a, const Term *b) {
  if (!a->source->size || !b->source->size)
    return a->source->size ? a : b;
  return error_of(a) / size_of(a) < error_of(b) / size_of(b) ? b : a;
}

static Term times(Term a, Term b) {
  double error = a.error * b.given + b.error * (a.given + a.error);
  return (Term){a.exact * b.exact, a.given * b.given, error, less_accurate(&a, &b)->source};
}

static Term minus(Term term) {
  return (Term){-term.exact, -term.given, -term.error, term.source};
}

static Lane descendant(const Lane *source, Wide exact) {
  Lane lane = *source;
  lane.exact = exact;
  return lane;
}

// The relative error of the term with most error is multiplied by its ratio to the sum. A line that
// does so again and again, as in an alternating series, gets the product of its ratios.
static Lane sum_of(const Term *terms, size_t count, const Moment *moment) {
  Wide exact = terms[0].exact;
  double rest = 0;
  const Term *worst = terms;
  for (const Term *term = terms + 1; term < terms + count; term++) {
    exact += term->exact;
    rest += term->given;
    double lead = error_of(term) - error_of(worst);
    worst = lead > 0 || (lead == 0 && size_of(term) > size_of(worst)) ? term : worst;
  }
  Lane lane = descendant(worst->source, exact);
  if (!isfinite(terms[0].given + rest))
    return lane;
  double part = size_of(worst), whole = fabs((double)exact);
  double ratio = part == 0 ? 0 : fmin(part / whole, MOST_GAIN);
  bool is_again = lane.gain > 0 && lane.culprit.step == moment->step;
  if (is_again || ratio <= 1) {
    lane.gain = (float)fmin(lane.gain * ratio, MOST_GAIN);
  } else if (ratio > lane.gain) {
    lane.gain = (float)ratio;
    lane.culprit = *moment;
    lane.terms[0] = terms[0].given;
    lane.terms[1] = rest;
  }
  return lane;
}

// The exact values decide, so that a clamp does not hide what has sent a value past its bound.
static Term extreme(Term a, Term b, bool is_greatest) {
  return isnan((double)a.exact) || (is_greatest ? b.exact > a.exact : b.exact < a.exact) ? b : a;
}

static Lane geometric(const Operation *operation, const Term *a) {
  size_t lanes = operation->lanes, own = operation->lane;
  const Term *b = a + lanes;
  Shape shape = operation->formula->shape;
  Term terms[MOST_LANES] = {0};
  if (shape == SHAPE_CROSS) {
    size_t next = (own + 1) % 3, last = (own + 2) % 3;
    terms[0] = times(a[next], b[last]);
    terms[1] = minus(times(a[last], b[next]));
    return own < 3 ? sum_of(terms, 2, &operation->moment) : (Lane){0};
  }
  Lane gaps[MOST_LANES];
  for (size_t i = 0; i < lanes; i++) {
    Term factor = a[i];
    if (shape == SHAPE_DISTANCE) {
      gaps[i] = sum_of((Term[]){a[i], minus(b[i])}, 2, &operation->moment);
      gaps[i].size = operation->size;
      factor = (Term){gaps[i].exact, a[i].given - b[i].given, a[i].error - b[i].error, &gaps[i]};
    }
    terms[i] = times(factor, shape == SHAPE_DOT ? b[i] : factor);
  }
  Lane lane = sum_of(terms, lanes, &operation->moment);
  if (shape != SHAPE_DOT)
    lane.exact = WIDE(sqrt)(lane.exact);
  return shape == SHAPE_NORMALIZE ? descendant(a[own].source, a[own].exact / lane.exact) : lane;
}

static Lane evaluate(const Operation *operation, const Term *x) {
  const Formula *formula = operation->formula;
  const Moment *moment = &operation->moment;
  switch (formula->shape) {
  case SHAPE_SUM:
    return sum_of(x, 2, moment);
  case SHAPE_DIFFERENCE:
    return sum_of((Term[]){x[0], minus(x[1])}, 2, moment);
  case SHAPE_FMA:
    return sum_of((Term[]){times(x[0], x[1]), x[2]}, 2, moment);
  case SHAPE_MIX:
    return sum_of((Term[]){x[0], times(x[1], x[2]), minus(times(x[0], x[2]))}, 3, moment);
  case SHAPE_FUNCTION:
    return formula->unary ? descendant(x->source, formula->unary(x->exact))
                          : descendant(less_accurate(x, x + 1)->source,
                                       formula->binary(x[0].exact, x[1].exact));
  case SHAPE_LEAST:
  case SHAPE_GREATEST:
  case SHAPE_CLAMP: {
    Term chosen = extreme(x[0], x[1], formula->shape != SHAPE_LEAST);
    chosen = formula->shape == SHAPE_CLAMP ? extreme(chosen, x[2], false) : chosen;
    return descendant(chosen.source, chosen.exact);
  }
  case SHAPE_EXCESS:
    return x[0].exact > x[1].exact ? sum_of((Term[]){x[0], minus(x[1])}, 2, moment) : (Lane){0};
  case SHAPE_WHOLE:
    return (Lane){.exact = operation->result};
  case SHAPE_UNKNOWN: {
    const Term *worst = x;
    for (size_t i = 1; i < MOST_OPERANDS; i++)
      worst = less_accurate(worst, x + i);
    Wide scale = worst->source->size ? worst->exact / (Wide)worst->given : 1;
    return descendant(worst->source, operation->result * scale);
  }
  default:
    return geometric(operation, x);
  }
}

Lane shadow_of(const Operation *operation) {
  static const Lane plain;
  Term terms[MOST_OPERANDS * MOST_LANES];
  size_t filled = formula_mixes_lanes(operation->formula) ? COUNT_OF(terms) : MOST_OPERANDS;
  for (size_t i = 0; i < filled; i++)
    terms[i] = i < operation->count ? term_of(&operation->numbers[i]) : (Term){.source = &plain};
  Lane lane = evaluate(operation, terms);
  lane.size = operation->size;
  // An overflow is a finding of its own, and what follows from it is no cancellation.
  bool is_lost = !isfinite(operation->result) && lane.gain < LEAST_GAIN;
  lane.error = (double)(lane.exact - operation->result);
  bool has_exact = isfinite(isfinite(operation->result) ? lane.error : (double)lane.exact);
  if (is_lost || !has_exact || lane.error == 0)
    return plain;
  if (lane.gain > 0)
    lane.gain = (float)fmin(lane.gain, shadow_ulps(&lane, operation->result));
  return lane;
}
