#include "data/element.h"

#include <inttypes.h>
#include <math.h>

double number_to_double(Number number) {
  return number.kind == NUMBER_REAL     ? number.real
         : number.kind == NUMBER_SIGNED ? (double)number.integer
                                        : (double)number.natural;
}

bool number_to_integer(Number number, WideInteger *integer) {
  if (number.kind == NUMBER_SIGNED)
    *integer = number.integer;
  else if (number.kind == NUMBER_UNSIGNED)
    *integer = number.natural;
  else if (number.real >= -0x1p63 && number.real < 0x1p64 && number.real == floor(number.real))
    *integer = (WideInteger)number.real;
  else
    return false;
  return true;
}

static void describe(Number number, int digits, Text *out) {
  if (number.kind == NUMBER_REAL)
    text_format(out, "%.*g", digits, number.real);
  else if (number.kind == NUMBER_SIGNED)
    text_format(out, "%" PRId64, number.integer);
  else
    text_format(out, "%" PRIu64, number.natural);
}

WideInteger element_least(ScalarType type) {
  return scalar_is_signed(type) ? -element_most(type) - 1 : 0;
}

WideInteger element_most(ScalarType type) {
  if (type == SCALAR_BOOL)
    return 1;
  return UINT64_MAX >> (64 - 8 * scalar_size(type) + scalar_is_signed(type));
}

// Bits that a double has no room for are folded into one that it has, so that rounding it to a
// narrower float gives what rounding the integer would.
static inline double double_to_narrow(Number number) {
  if (number.kind == NUMBER_REAL)
    return number.real;
  const uint64_t low = 0x7ff;
  bool is_negative = number.kind == NUMBER_SIGNED && number.integer < 0;
  uint64_t size = is_negative ? -number.natural : number.natural;
  if (size >> 53 && size & low)
    size = (size & ~low) | (low + 1);
  return is_negative ? -(double)size : (double)size;
}

// These two serve the float types that C lacks. The first rounds to nearest even.

static uint64_t small_float_encode(ScalarType type, double value) {
  int fraction_bits = scalar_rows[type].fraction_bits, most = scalar_most_exponent(type);
  uint64_t sign = signbit(value) ? (uint64_t)1 << (8 * scalar_size(type) - 1) : 0;
  uint64_t infinity = (uint64_t)(2 * most + 1) << fraction_bits;
  // CUDA gives this one pattern for every NaN that it rounds to bf16.
  if (isnan(value))
    return type == SCALAR_BF16 ? 0x7fff : sign | infinity | (uint64_t)1 << (fraction_bits - 1);
  // Subnormals share the least normal exponent. A significand that rounds up to the next power of
  // two carries into the exponent field, as it should.
  int exponent = ilogb(value);
  if (exponent < 1 - most)
    exponent = 1 - most;
  if (exponent > most)
    return sign | infinity;
  uint64_t significand = (uint64_t)nearbyint(ldexp(fabs(value), fraction_bits - exponent));
  return sign | (((uint64_t)(exponent + most - 1) << fraction_bits) + significand);
}

static double small_float_decode(ScalarType type, uint64_t bits) {
  int fraction_bits = scalar_rows[type].fraction_bits, most = scalar_most_exponent(type);
  int field = (int)(bits >> fraction_bits) & (2 * most + 1), one = 1 << fraction_bits;
  int fraction = (int)bits & (one - 1);
  double size = field > 2 * most ? (fraction ? NAN : INFINITY)
                : field == 0     ? ldexp(fraction, 1 - most - fraction_bits)
                                 : ldexp(fraction + one, field - most - fraction_bits);
  return bits >> (8 * scalar_size(type) - 1) ? -size : size;
}

HOT bool element_encode(ScalarType type, Number number, Element *bits) {
  type = scalar_part(type);
  if (type == SCALAR_F32) {
    *bits = element_load(&(float){(float)double_to_narrow(number)}, sizeof(float), 0);
  } else if (type == SCALAR_F64) {
    *bits = element_load(&(double){number_to_double(number)}, sizeof(double), 0);
  } else if (scalar_is_float(type)) {
    *bits = small_float_encode(type, double_to_narrow(number));
  } else {
    WideInteger integer, least = element_least(type), most = element_most(type);
    if (!number_to_integer(number, &integer) || integer < least || integer > most)
      return false;
    *bits = (Element)(integer & (most - least));
  }
  return true;
}

bool element_misfit(ScalarType type, Number number, const char *what, Error *error) {
  Text given = {0};
  describe(number, 17, &given);
  error_format(error, ERROR_USAGE,
               "%s must be an integer from %" PRId64 " to %" PRIu64 " to fit %s, not %s", what,
               (int64_t)element_least(type), (uint64_t)element_most(type), scalar_name(type),
               text_string(&given));
  text_free(&given);
  return false;
}

Number element_decode(ScalarType type, Element bits) {
  Number number = {.kind = NUMBER_REAL, .natural = (uint64_t)bits};
  if (type == SCALAR_F32) {
    float single;
    memcpy(&single, &number.natural, sizeof single);
    number.real = single;
  } else if (scalar_is_signed(type)) {
    uint64_t sign = (uint64_t)element_most(type) + 1;
    number = (Number){.kind = NUMBER_SIGNED, .natural = (number.natural ^ sign) - sign};
  } else if (!scalar_is_float(type)) {
    number.kind = NUMBER_UNSIGNED;
    if (type == SCALAR_BOOL)
      number.natural = bits != 0;
  } else if (type != SCALAR_F64) {
    number.real = small_float_decode(type, number.natural);
  }
  return number;
}

void element_describe(ScalarType type, Element bits, Text *out) {
  if (type == SCALAR_BOOL) {
    text_add(out, bits ? "true" : "false");
    return;
  }
  ScalarType part = scalar_part(type);
  int digits = 2 + (int)((scalar_rows[part].fraction_bits + 1) * log10(2));
  describe(element_decode(part, element_load(&bits, scalar_size(part), 0)), digits, out);
  if (part != type)
    text_format(out, "%+.*gi", digits, element_decode(part, bits >> 8 * scalar_size(part)).real);
}
