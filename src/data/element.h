// One element of an array, buffer or argument, and its conversions.
#pragma once

#include "base/error.h"
#include "data/scalar.h"

#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "elements are stored little-endian");

// The bits of an element, at the low end.
__extension__ typedef unsigned __int128 Element;
// Holds every value of every integer type, and sums of them.
__extension__ typedef __int128 WideInteger;

typedef enum {
  NUMBER_REAL,
  NUMBER_SIGNED,
  NUMBER_UNSIGNED,
} NumberKind;

// An exact value of any real element type.
typedef struct {
  NumberKind kind;
  union {
    double real;
    int64_t integer;
    uint64_t natural;
  };
} Number;

double number_to_double(Number number);
// False if it is not a whole number that 64 bits, signed or not, can hold.
bool number_to_integer(Number number, WideInteger *integer);

// The bounds of an integer type.
WideInteger element_least(ScalarType type);
WideInteger element_most(ScalarType type);

// Rounds once to a float type, and gives a complex one no imaginary part. False if an integer type
// cannot hold the number.
bool element_encode(ScalarType type, Number number, Element *bits);
// Fills the `usage` error for such a number, which it calls `what`, and returns false.
bool element_misfit(ScalarType type, Number number, const char *what, Error *error);
// `type` is not complex.
Number element_decode(ScalarType type, Element bits);
// Appends it with enough digits to tell it from its neighbours.
void element_describe(ScalarType type, Element bits, Text *out);

// `data` need not be aligned. Each constant size becomes one move.
static inline Element element_load(const void *data, size_t size, size_t index) {
  const char *at = (const char *)data + index * size;
#define LOAD(Type) (*(const Type *)memcpy(&(Type){0}, at, sizeof(Type)))
  return size == 4   ? LOAD(uint32_t)
         : size == 8 ? LOAD(uint64_t)
         : size == 2 ? LOAD(uint16_t)
         : size == 1 ? LOAD(uint8_t)
                     : LOAD(Element);
#undef LOAD
}

static inline void element_store(void *data, size_t size, size_t index, Element bits) {
  char *at = (char *)data + index * size;
  uint64_t low = (uint64_t)bits;
  if (size == 4)
    memcpy(at, &low, 4);
  else if (size == 8)
    memcpy(at, &low, 8);
  else if (size == 2)
    memcpy(at, &low, 2);
  else if (size == 1)
    memcpy(at, &low, 1);
  else
    memcpy(at, &(Element){bits}, sizeof bits);
}
