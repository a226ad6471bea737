#include "data/closeness.h"

#include <math.h>

// A number is a scalar element, or one scalar in a record. It may be complex.
typedef void NumberVisitor(void *context, size_t element, ScalarType type, size_t offset);

typedef struct {
  NumberVisitor *visit;
  void *context;
  size_t element;
} Walk;

static void visit_field(void *context, const RecordField *field, size_t offset) {
  const Walk *walk = context;
  for (size_t i = 0; i < field->layout.count; i++)
    walk->visit(walk->context, walk->element, field->layout.type,
                offset + i * scalar_size(field->layout.type));
}

static inline void visit_numbers(const Layout *layout, NumberVisitor *visit, void *context) {
  for (size_t i = 0; i < layout->count; i++) {
    if (layout->record)
      record_visit(layout->record, i * layout->record->size, visit_field,
                   &(Walk){visit, context, i});
    else
      visit(context, i, layout->type, i * scalar_size(layout->type));
  }
}

typedef struct {
  double real, imaginary;
} Complex;

static Complex decode_float(ScalarType type, Element bits) {
  ScalarType part = scalar_part(type);
  if (part == type)
    return (Complex){element_decode(type, bits).real, 0};
  size_t size = scalar_size(part);
  return (Complex){element_decode(part, element_load(&bits, size, 0)).real,
                   element_decode(part, element_load(&bits, size, 1)).real};
}

static double modulus(double real, double imaginary) {
  return imaginary == 0 ? fabs(real) : hypot(real, imaginary);
}

typedef struct {
  double error;
  double size; // Of the expected value.
  bool is_unbounded;
} Distance;

static Distance float_distance(Complex actual, Complex expected, bool are_nans_equal) {
  bool actual_nan = isnan(actual.real) || isnan(actual.imaginary);
  bool expected_nan = isnan(expected.real) || isnan(expected.imaginary);
  if (actual_nan && expected_nan
          ? are_nans_equal
          : actual.real == expected.real && actual.imaginary == expected.imaginary)
    return (Distance){0};
  if (!isfinite(actual.real) || !isfinite(actual.imaginary) || !isfinite(expected.real) ||
      !isfinite(expected.imaginary))
    return (Distance){INFINITY, 0, true};
  return (Distance){modulus(actual.real - expected.real, actual.imaginary - expected.imaginary),
                    modulus(expected.real, expected.imaginary), false};
}

static Distance integer_distance(ScalarType type, Element actual_bits, Element expected_bits) {
  WideInteger actual = 0, expected = 0;
  number_to_integer(element_decode(type, actual_bits), &actual);
  number_to_integer(element_decode(type, expected_bits), &expected);
  return (Distance){fabs((double)(actual - expected)), fabs((double)expected), false};
}

typedef struct {
  const Array *actual, *expected;
  Allowance allowance;
  Closeness result;
  size_t last_outlier;
} Measure;

static void note_distance(Measure *measure, size_t element, Distance distance) {
  Closeness *result = &measure->result;
  if (distance.error == 0)
    return;
  result->max_absolute = fmax(result->max_absolute, distance.error);
  result->max_relative = fmax(result->max_relative, distance.error / distance.size);
  double scaled = distance.size > 0 ? measure->allowance.relative * distance.size : 0;
  if (!distance.is_unbounded && distance.error <= measure->allowance.absolute + scaled)
    return;
  if (result->outliers == 0)
    result->first_outlier = element;
  result->outliers += result->outliers == 0 || element != measure->last_outlier;
  measure->last_outlier = element;
}

// A wider NaN counts with the bits that it gets by rounding.
static bool have_same_bits(ScalarType type, Element actual, Complex expected) {
  Element real = 0, imaginary = 0;
  ScalarType part = scalar_part(type);
  element_encode(part, (Number){NUMBER_REAL, .real = expected.real}, &real);
  element_encode(part, (Number){NUMBER_REAL, .real = expected.imaginary}, &imaginary);
  return actual == (real | imaginary << 8 * scalar_size(part));
}

static inline void measure_alike(void *context, size_t element, ScalarType type, size_t offset) {
  Measure *measure = context;
  Element actual = element_load(measure->actual->data + offset, scalar_size(type), 0);
  Element expected = element_load(measure->expected->data + offset, scalar_size(type), 0);
  if (actual != expected)
    note_distance(measure, element,
                  scalar_is_float(type)
                      ? float_distance(decode_float(type, actual), decode_float(type, expected),
                                       !measure->allowance.nan_bits)
                      : integer_distance(type, actual, expected));
}

static void measure_with_wider(Measure *measure) {
  ScalarType type = measure->actual->layout.type, wider = measure->expected->layout.type;
  for (size_t i = 0; i < measure->actual->layout.count; i++) {
    Element actual = array_bits(measure->actual, i);
    Complex expected = decode_float(wider, array_bits(measure->expected, i));
    bool are_nans_equal = !measure->allowance.nan_bits || have_same_bits(type, actual, expected);
    note_distance(measure, i, float_distance(decode_float(type, actual), expected, are_nans_equal));
  }
}

Closeness closeness_of(const Array *actual, const Array *expected, Allowance allowance) {
  Measure measure = {actual, expected, .allowance = allowance};
  if (actual->layout.type != expected->layout.type)
    measure_with_wider(&measure);
  else if (memcmp(actual->data, expected->data, layout_bytes(&actual->layout)) != 0)
    visit_numbers(&actual->layout, measure_alike, &measure);
  return measure.result;
}

typedef struct {
  const char *data;
  Nonfinite result;
  size_t after_nan, after_infinity; // The first elements that have not been counted.
} Census;

static inline void count_number(void *context, size_t element, ScalarType type, size_t offset) {
  Census *census = context;
  if (!scalar_is_float(type))
    return;
  Complex value = decode_float(type, element_load(census->data + offset, scalar_size(type), 0));
  if ((isnan(value.real) || isnan(value.imaginary)) && element >= census->after_nan) {
    census->result.nans++;
    census->after_nan = element + 1;
  }
  if ((isinf(value.real) || isinf(value.imaginary)) && element >= census->after_infinity) {
    census->result.infinities++;
    census->after_infinity = element + 1;
  }
}

Nonfinite nonfinite_in(const Array *array) {
  Census census = {.data = array->data};
  visit_numbers(&array->layout, count_number, &census);
  return census.result;
}
