// Numbers as C source text that every compiler reads back bit for bit, in any locale.
#include "compile/source/source.h"

#include "data/element.h"

#include <inttypes.h>

// printf's %a would write the locale's decimal point.
static void write_float(Text *out, uint64_t bits, int exponent_bits, int fraction_bits,
                        const char *suffix) {
  uint64_t fraction = bits & ((UINT64_C(1) << fraction_bits) - 1);
  uint64_t quiet = UINT64_C(1) << (fraction_bits - 1);
  int top = (1 << exponent_bits) - 1;
  int exponent = (int)(bits >> fraction_bits) & top;
  bool negative = (bits >> (exponent_bits + fraction_bits)) & 1;
  text_add(out, negative ? "(-" : "");
  if (exponent == top && fraction == 0) {
    text_format(out, "__builtin_huge_val%s()", suffix);
  } else if (exponent == top) {
    text_format(out, "__builtin_nan%s%s(\"0x%" PRIx64 "\")", fraction & quiet ? "" : "s", suffix,
                fraction & ~quiet);
  } else {
    int digits = (fraction_bits + 3) / 4;
    text_format(out, "0x%d.%0*" PRIx64 "p%d%s", exponent != 0, digits,
                fraction << (digits * 4 - fraction_bits), (exponent ? exponent : 1) - top / 2,
                suffix);
  }
  text_add(out, negative ? ")" : "");
}

// C has no negative literals, and negating the least value's magnitude would change its type.
static void write_signed(Text *out, int64_t value, const char *suffix) {
  if (value == INT64_MIN || value == INT32_MIN)
    text_format(out, "(%" PRId64 "%s-1)", value + 1, suffix);
  else
    text_format(out, value < 0 ? "(%" PRId64 "%s)" : "%" PRId64 "%s", value, suffix);
}

void literal_write_integer(Text *out, int64_t value) {
  write_signed(out, value, "");
}

void literal_write(Text *out, ScalarType type, const void *bits) {
  ScalarType part = scalar_part(type);
  size_t size = scalar_size(part);
  uint64_t value = (uint64_t)element_load(bits, size, 0);
  Number number = element_decode(part, value);
  if (part == SCALAR_F32)
    write_float(out, value, 8, 23, "f");
  else if (part == SCALAR_F64)
    write_float(out, value, 11, 52, "");
  else if (number.kind == NUMBER_REAL)
    literal_write(out, SCALAR_F32, &(float){(float)number.real});
  else if (number.kind == NUMBER_SIGNED)
    write_signed(out, number.integer, size == 8 ? "L" : "");
  else
    text_format(out, "%" PRIu64 "%s", value, size == 8 ? "UL" : size == 4 ? "U" : "");
  if (part != type) {
    text_add(out, ", ");
    literal_write(out, part, (const char *)bits + size);
  }
}
