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
  return UINT64_MAX >> (64 - 8 * scalar_size(type) + scalar_is_signed(type));
}

// An integer goes straight to f32: by way of a double it could be rounded twice.
static float number_to_float(Number number) {
  return number.kind == NUMBER_REAL     ? (float)number.real
         : number.kind == NUMBER_SIGNED ? (float)number.integer
                                        : (float)number.natural;
}

bool element_encode(ScalarType type, Number number, uint64_t *bits) {
  if (type == SCALAR_F32) {
    float single = number_to_float(number);
    *bits = element_load(&single, sizeof single, 0);
  } else if (type == SCALAR_F64) {
    double real = number_to_double(number);
    *bits = element_load(&real, sizeof real, 0);
  } else if (type == SCALAR_F16) {
    *bits = half_from_double(number_to_double(number));
  } else {
    WideInteger integer;
    WideInteger most = element_most(type);
    bool is_signed = scalar_is_signed(type);
    if (!number_to_integer(number, &integer) || integer > most ||
        integer < (is_signed ? -most - 1 : 0))
      return false;
    *bits = (uint64_t)integer & (uint64_t)(is_signed ? 2 * most + 1 : most);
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

Number element_decode(ScalarType type, uint64_t bits) {
  Number number = {.kind = NUMBER_REAL, .natural = bits};
  if (type == SCALAR_F32) {
    float single;
    memcpy(&single, &bits, sizeof single);
    number.real = single;
  } else if (type == SCALAR_F16) {
    number.real = half_to_double((uint16_t)bits);
  } else if (scalar_is_signed(type)) {
    uint64_t sign = (uint64_t)element_most(type) + 1;
    number = (Number){.kind = NUMBER_SIGNED, .natural = (bits ^ sign) - sign};
  } else if (type != SCALAR_F64) {
    number.kind = NUMBER_UNSIGNED;
  }
  return number;
}

void element_describe(ScalarType type, uint64_t bits, Text *out) {
  describe(element_decode(type, bits), type == SCALAR_F16 ? 5 : type == SCALAR_F32 ? 9 : 17, out);
}
