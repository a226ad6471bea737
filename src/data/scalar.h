// The element types of arrays, buffers and kernel parameters.
#ifndef GPULUA_DATA_SCALAR_H
#define GPULUA_DATA_SCALAR_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Cache entries store these numbers, so new types go last.
typedef enum {
  SCALAR_NONE,
  SCALAR_F16,
  SCALAR_F32,
  SCALAR_F64,
  SCALAR_I8,
  SCALAR_I16,
  SCALAR_I32,
  SCALAR_I64,
  SCALAR_U8,
  SCALAR_U16,
  SCALAR_U32,
  SCALAR_U64,
  SCALAR_COUNT,
} ScalarType;

// "f32" and so on.
const char *scalar_name(ScalarType type);
// SCALAR_NONE for an unknown name.
ScalarType scalar_from_name(const char *name);
size_t scalar_size(ScalarType type);

static inline bool scalar_is_float(ScalarType type) {
  return type >= SCALAR_F16 && type <= SCALAR_F64;
}

static inline bool scalar_is_signed(ScalarType type) {
  return type >= SCALAR_I8 && type <= SCALAR_I64;
}

// Rounds once, to nearest even.
uint16_t half_from_double(double value);
double half_to_double(uint16_t bits);

#endif
