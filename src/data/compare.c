#include "data/compare.h"

#include <math.h>

typedef struct {
  Comparison *result;
  ScalarType type; // Of the parts, which are compared one by one.
  size_t parts, last_mismatch;
  bool nan_bits;
  double error_sum, worst_error;
  size_t infinite_errors;
} Tally;

// Neighbouring values of a type have neighbouring ranks, and both zeros have rank 0.
static WideInteger rank_of(ScalarType type, Element bits) {
  WideInteger rank = 0;
  if (scalar_is_float(type)) {
    Element sign = (Element)1 << (8 * scalar_size(type) - 1);
    rank = (WideInteger)(bits & (sign - 1));
    return bits & sign ? -rank : rank;
  }
  number_to_integer(element_decode(type, bits), &rank);
  return rank;
}

static double rank_distance(ScalarType type, Element a, Element b) {
  WideInteger difference = rank_of(type, a) - rank_of(type, b);
  return (double)(uint64_t)(difference < 0 ? -difference : difference);
}

static bool is_subnormal(ScalarType type, double value) {
  return value != 0 && fabs(value) < ldexp(1, 1 - scalar_most_exponent(type));
}

// Counts what changed between two floats whose bits differ, and gives their distance.
static double float_change(Tally *tally, Element actual_bits, Element expected_bits) {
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

static bool are_equal_nans(const Tally *tally, Element a, Element b) {
  return !tally->nan_bits && scalar_is_float(tally->type) &&
         isnan(element_decode(tally->type, a).real) && isnan(element_decode(tally->type, b).real);
}

// In units of the spacing of the narrow type at the exact value.
static double fractional_error(ScalarType type, double actual, double exact) {
  int exponent = ilogb(exact), least = 1 - scalar_most_exponent(type);
  return ldexp(fabs(actual - exact),
               scalar_rows[type].fraction_bits - (exponent < least ? least : exponent));
}

// `exact` is the wider value that `expected` was rounded from, or NULL.
static void compare_part(Tally *tally, size_t index, Element actual, Element expected,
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
  if (differs) {
    size_t element = index / tally->parts;
    if (result->mismatches == 0 || error > tally->worst_error) {
      result->worst = element;
      tally->worst_error = error;
    }
    result->mismatches += result->mismatches == 0 || element != tally->last_mismatch;
    tally->last_mismatch = element;
  }
  if (error > result->max_ulp)
    result->max_ulp = error;
  if (isfinite(error))
    tally->error_sum += error;
  else
    tally->infinite_errors++;
}

static void compare_alike(Tally *tally, const Array *actual, const Array *expected) {
  const size_t block = 256, size = scalar_size(tally->type), count = actual->layout.count;
  for (size_t start = 0; start < count; start += block) {
    size_t end = count - start < block ? count : start + block;
    if (memcmp(actual->data + start * size, expected->data + start * size, (end - start) * size) !=
        0)
      for (size_t i = start; i < end; i++)
        compare_part(tally, i, array_bits(actual, i), array_bits(expected, i), NULL);
  }
}

static void compare_with_wider(Tally *tally, const Array *actual, const Array *expected) {
  for (size_t i = 0; i < actual->layout.count; i++) {
    Number exact = array_get(expected, i);
    Element rounded = 0;
    element_encode(tally->type, exact, &rounded);
    compare_part(tally, i, array_bits(actual, i), rounded, &exact.real);
  }
}

typedef struct {
  Tally *tally;
  const Array *actual, *expected;
  size_t element, parts;
} RecordWalk;

static void compare_field(void *context, const RecordField *field, size_t offset) {
  RecordWalk *walk = context;
  walk->tally->type = scalar_part(field->layout.type);
  size_t size = scalar_size(walk->tally->type), parts = layout_bytes(&field->layout) / size;
  for (size_t i = 0; i < parts; i++)
    compare_part(walk->tally, walk->element, element_load(walk->actual->data + offset, size, i),
                 element_load(walk->expected->data + offset, size, i), NULL);
  walk->parts += parts;
}

// Kernels may leave anything in the padding. Gives the number of parts.
static size_t compare_records(Tally *tally, const Array *actual, const Array *expected) {
  const Record *record = actual->layout.record;
  RecordWalk walk = {tally, actual, expected, 0, 0};
  for (; walk.element < actual->layout.count; walk.element++)
    record_visit(record, walk.element * record->size, compare_field, &walk);
  return walk.parts;
}

bool compare_arrays(const Array *actual, const Array *expected, bool nan_bits, Comparison *result,
                    Error *error) {
  Layout wanted = actual->layout;
  Array parts = array_parts(actual), expected_parts = array_parts(expected);
  size_t per_element = scalar_parts(wanted.type);
  if (scalar_is_float(wanted.type) && expected_parts.layout.type == SCALAR_F64 &&
      scalar_parts(expected->layout.type) == per_element)
    wanted.type = expected->layout.type;
  if (!layout_match(&wanted, &expected->layout, "the expected array", error))
    return false;

  *result = (Comparison){.count = wanted.count};
  Tally tally = {result, parts.layout.type, per_element, .nan_bits = nan_bits};
  if (wanted.record)
    parts.layout.count = compare_records(&tally, actual, expected);
  else if (wanted.type == actual->layout.type)
    compare_alike(&tally, &parts, &expected_parts);
  else
    compare_with_wider(&tally, &parts, &expected_parts);
  if (parts.layout.count > tally.infinite_errors)
    result->mean_ulp = tally.error_sum / (double)(parts.layout.count - tally.infinite_errors);
  return true;
}
