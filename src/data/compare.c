#include "data/compare.h"

#include <math.h>

typedef struct {
  int fraction_bits, least_exponent;
} FloatFormat;

static const FloatFormat formats[] = {
    [SCALAR_F16] = {10, -14},
    [SCALAR_F32] = {23, -126},
    [SCALAR_F64] = {52, -1022},
};

typedef struct {
  Comparison *result;
  ScalarType type;
  size_t size;
  bool nan_bits;
  double error_sum, worst_error;
  size_t infinite_errors;
} Tally;

// Neighbouring values of a type have neighbouring ranks, and both zeros have rank 0.
static WideInteger rank_of(ScalarType type, uint64_t bits) {
  WideInteger rank = 0;
  if (scalar_is_float(type)) {
    uint64_t sign = (uint64_t)1 << (8 * scalar_size(type) - 1);
    rank = bits & (sign - 1);
    return bits & sign ? -rank : rank;
  }
  number_to_integer(element_decode(type, bits), &rank);
  return rank;
}

static double rank_distance(ScalarType type, uint64_t a, uint64_t b) {
  WideInteger difference = rank_of(type, a) - rank_of(type, b);
  return (double)(uint64_t)(difference < 0 ? -difference : difference);
}

static bool is_subnormal(ScalarType type, double value) {
  return value != 0 && fabs(value) < ldexp(1, formats[type].least_exponent);
}

// Counts what changed between two floats whose bits differ, and gives their distance.
static double float_change(Tally *tally, uint64_t actual_bits, uint64_t expected_bits) {
  Comparison *result = tally->result;
  double actual = element_decode(tally->type, actual_bits).real;
  double expected = element_decode(tally->type, expected_bits).real;
  bool has_nan = isnan(actual) || isnan(expected);
  bool has_infinity = isinf(actual) || isinf(expected);
  result->nan_changes += has_nan;
  result->infinity_changes += has_infinity;
  result->subnormal_changes +=
      is_subnormal(tally->type, actual) != is_subnormal(tally->type, expected);
  result->zero_sign_changes += actual == 0 && expected == 0;
  return has_nan || has_infinity ? INFINITY
                                 : rank_distance(tally->type, actual_bits, expected_bits);
}

static bool are_equal_nans(const Tally *tally, uint64_t a, uint64_t b) {
  return !tally->nan_bits && scalar_is_float(tally->type) &&
         isnan(element_decode(tally->type, a).real) && isnan(element_decode(tally->type, b).real);
}

// In units of the spacing of the narrow type at the exact value.
static double fractional_error(ScalarType type, double actual, double exact) {
  int exponent = ilogb(exact);
  if (exponent < formats[type].least_exponent)
    exponent = formats[type].least_exponent;
  return ldexp(fabs(actual - exact), formats[type].fraction_bits - exponent);
}

// `exact` is the wider value that `expected` was rounded from, or NULL.
static void compare_element(Tally *tally, size_t index, uint64_t actual, uint64_t expected,
                            const double *exact) {
  Comparison *result = tally->result;
  bool differs = actual != expected && !are_equal_nans(tally, actual, expected);
  double error = !differs                       ? 0
                 : scalar_is_float(tally->type) ? float_change(tally, actual, expected)
                                                : rank_distance(tally->type, actual, expected);
  if (exact && isfinite(error)) {
    double value = element_decode(tally->type, actual).real;
    error = isfinite(value) ? fractional_error(tally->type, value, *exact) : 0;
  }
  if (differs && (result->mismatches++ == 0 || error > tally->worst_error)) {
    result->worst = index;
    tally->worst_error = error;
  }
  if (error > result->max_ulp)
    result->max_ulp = error;
  if (isfinite(error))
    tally->error_sum += error;
  else
    tally->infinite_errors++;
}

static void compare_alike(Tally *tally, const Array *actual, const Array *expected) {
  for (size_t i = 0; i < actual->layout.count; i++) {
    uint64_t a = element_load(actual->data, tally->size, i);
    uint64_t b = element_load(expected->data, tally->size, i);
    if (a != b)
      compare_element(tally, i, a, b, NULL);
  }
}

static void compare_with_wider(Tally *tally, const Array *actual, const Array *expected) {
  for (size_t i = 0; i < actual->layout.count; i++) {
    Number exact = array_get(expected, i);
    uint64_t rounded = 0;
    element_encode(tally->type, exact, &rounded);
    compare_element(tally, i, element_load(actual->data, tally->size, i), rounded, &exact.real);
  }
}

bool compare_arrays(const Array *actual, const Array *expected, bool nan_bits, Comparison *result,
                    Error *error) {
  Layout wanted = actual->layout;
  if (scalar_is_float(wanted.type) && expected->layout.type == SCALAR_F64)
    wanted.type = SCALAR_F64;
  if (!layout_match(&wanted, &expected->layout, "the expected array", error))
    return false;

  ScalarType type = actual->layout.type;
  *result = (Comparison){.count = wanted.count};
  Tally tally = {.result = result, .type = type, .size = scalar_size(type), .nan_bits = nan_bits};
  if (wanted.type == type)
    compare_alike(&tally, actual, expected);
  else
    compare_with_wider(&tally, actual, expected);
  if (result->count > tally.infinite_errors)
    result->mean_ulp = tally.error_sum / (double)(result->count - tally.infinite_errors);
  return true;
}
