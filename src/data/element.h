// One element of an array, buffer or argument. Its bits travel in the low end of a uint64_t.
#ifndef GPULUA_DATA_ELEMENT_H
#define GPULUA_DATA_ELEMENT_H

#include "base/error.h"
#include "data/scalar.h"

#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "elements are stored little-endian");

// Holds every value of every integer type, and sums of them.
__extension__ typedef __int128 WideInteger;

typedef enum {
  NUMBER_REAL,
  NUMBER_SIGNED,
  NUMBER_UNSIGNED,
} NumberKind;

// An exact value of any element type.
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

// Rounds once to a float type. False if an integer type cannot hold the number.
bool element_encode(ScalarType type, Number number, uint64_t *bits);
// Fills the `usage` error for such a number, which it calls `what`, and returns false.
bool element_misfit(ScalarType type, Number number, const char *what, Error *error);
Number element_decode(ScalarType type, uint64_t bits);
// Appends it with enough digits to tell it from its neighbours.
void element_describe(ScalarType type, uint64_t bits, Text *out);

// `data` need not be aligned. Each constant size becomes one move.
static inline void element_copy(void *to, const void *from, size_t size) {
  if (size == 4)
    memcpy(to, from, 4);
  else if (size == 8)
    memcpy(to, from, 8);
  else if (size == 2)
    memcpy(to, from, 2);
  else
    memcpy(to, from, 1);
}

static inline uint64_t element_load(const void *data, size_t size, size_t index) {
  uint64_t bits = 0;
  element_copy(&bits, (const char *)data + index * size, size);
  return bits;
}

static inline void element_store(void *data, size_t size, size_t index, uint64_t bits) {
  element_copy((char *)data + index * size, &bits, size);
}

#endif
