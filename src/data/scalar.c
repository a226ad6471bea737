#include "data/scalar.h"

#include <math.h>
#include <string.h>

static const struct {
  const char *name;
  size_t size;
} types[SCALAR_COUNT] = {
    {"unknown", 0}, {"f16", 2}, {"f32", 4}, {"f64", 8}, {"i8", 1},  {"i16", 2},
    {"i32", 4},     {"i64", 8}, {"u8", 1},  {"u16", 2}, {"u32", 4}, {"u64", 8},
};

const char *scalar_name(ScalarType type) {
  return types[type].name;
}

ScalarType scalar_from_name(const char *name) {
  for (ScalarType type = SCALAR_F16; type < SCALAR_COUNT; type++)
    if (strcmp(types[type].name, name) == 0)
      return type;
  return SCALAR_NONE;
}

size_t scalar_size(ScalarType type) {
  return types[type].size;
}

uint16_t half_from_double(double value) {
  unsigned sign = signbit(value) ? 0x8000 : 0;
  double size = fabs(value);
  if (isnan(value))
    return (uint16_t)(sign | 0x7e00);
  if (size >= 65520.0)
    return (uint16_t)(sign | 0x7c00);
  // Subnormals share the smallest normal exponent. A significand that rounds up to 2048 carries
  // into the exponent field, as it should.
  int exponent = size < 0x1p-14 ? -14 : ilogb(size);
  unsigned significand = (unsigned)nearbyint(ldexp(size, 10 - exponent));
  return (uint16_t)(sign | (((unsigned)(exponent + 14) << 10) + significand));
}

double half_to_double(uint16_t bits) {
  int exponent = (bits >> 10) & 0x1f;
  int fraction = bits & 0x3ff;
  double size = exponent == 0x1f ? (fraction ? NAN : INFINITY)
                : exponent == 0  ? ldexp(fraction, -24)
                                 : ldexp(fraction + 0x400, exponent - 25);
  return bits & 0x8000 ? -size : size;
}
