// Ranges and seeded random values. Scripts rely on getting the same bits for ever, so the
// arithmetic here never changes; docs/internals/runtime.md states it. A failure changes nothing.
#include "data/array.h"

#include <math.h>

static uint64_t splitmix64(uint64_t *state) {
  uint64_t z = *state += 0x9e3779b97f4a7c15;
  z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9;
  z = (z ^ (z >> 27)) * 0x94d049bb133111eb;
  return z ^ (z >> 31);
}

static Element round_to(ScalarType type, double real) {
  Element bits = 0;
  element_encode(type, (Number){.real = real}, &bits);
  return bits;
}

static bool integer_range(Array *array, Number start, Number step, Error *error) {
  ScalarType type = array->layout.type;
  size_t count = array->layout.count, size = scalar_size(type);
  Element bits;
  WideInteger first = 0, stride;
  if (!element_encode(type, start, &bits))
    return element_misfit(type, start, "the start", error);
  number_to_integer(start, &first);
  if (!number_to_integer(step, &stride))
    return element_misfit(SCALAR_I64, step, "the step", error);
  WideInteger last = first + stride * (WideInteger)(count ? count - 1 : 0);
  if (last < element_least(type) || last > element_most(type))
    return FAIL(error, ERROR_USAGE, "a range of %zu elements would end outside what %s can hold",
                count, scalar_name(type));
  for (size_t i = 0; i < count; i++)
    element_store(array->data, size, i, (uint64_t)first + (uint64_t)stride * i);
  return true;
}

bool generate_range(Array *array, Number start, Number step, Error *error) {
  ScalarType type = array->layout.type;
  if (!scalar_is_float(type))
    return integer_range(array, start, step, error);
  double first = number_to_double(start), stride = number_to_double(step);
  size_t size = scalar_size(type);
  for (size_t i = 0; i < array->layout.count; i++)
    element_store(array->data, size, i, round_to(type, first + (double)i * stride));
  return true;
}

static bool uniform_floats(Array *array, uint64_t state, double low, double high, Error *error) {
  ScalarType type = array->layout.type;
  size_t size = scalar_size(type);
  if (!isfinite(low) || !isfinite(high) || low >= high)
    return FAIL(error, ERROR_USAGE, "low must be less than high, and both finite, as %s values",
                scalar_name(type));
  for (size_t i = 0; i < array->layout.count;) {
    double fraction = (double)(splitmix64(&state) >> 11) * 0x1p-53;
    Element bits = round_to(type, low * (1 - fraction) + high * fraction);
    double rounded = element_decode(type, bits).real;
    if (rounded >= low && rounded < high)
      element_store(array->data, size, i++, bits);
  }
  return true;
}

static bool uniform_integers(Array *array, uint64_t state, WideInteger low, WideInteger high,
                             Error *error) {
  if (low > high)
    return FAIL(error, ERROR_USAGE, "low must not be more than high");
  size_t size = scalar_size(array->layout.type);
  uint64_t span = (uint64_t)(high - low);
  uint64_t mask = span ? UINT64_MAX >> __builtin_clzll(span) : 0;
  for (size_t i = 0; i < array->layout.count;) {
    uint64_t offset = splitmix64(&state) & mask;
    if (offset <= span)
      element_store(array->data, size, i++, (uint64_t)low + offset);
  }
  return true;
}

bool generate_uniform(Array *array, uint64_t seed, const Element *low, const Element *high,
                      Error *error) {
  Array parts = array_parts(array);
  ScalarType type = parts.layout.type;
  if (scalar_is_float(type))
    return uniform_floats(&parts, seed, low ? element_decode(type, *low).real : 0,
                          high ? element_decode(type, *high).real : 1, error);
  WideInteger least = element_least(type), most = element_most(type);
  if (low)
    number_to_integer(element_decode(type, *low), &least);
  if (high)
    number_to_integer(element_decode(type, *high), &most);
  return uniform_integers(array, seed, least, most, error);
}

void generate_bits(Array *array, uint64_t seed) {
  Array parts = array_parts(array);
  uint64_t mask = parts.layout.type == SCALAR_BOOL ? 1 : UINT64_MAX;
  for (size_t i = 0; i < parts.layout.count; i++)
    element_store(parts.data, scalar_size(parts.layout.type), i, splitmix64(&seed) & mask);
}
