// A kernel argument that carries its own type. It never changes.
#pragma once

#include "data/element.h"

// The most that CUDA passes to a kernel; OpenCL devices take less.
#define VALUE_MAX_BYTES ((size_t)32764)

typedef enum {
  VALUE_SCALAR,
  VALUE_VEC,
  VALUE_STRUCT,
  VALUE_SHARED, // It has a size, and no bytes.
  VALUE_NULL,
} ValueKind;

typedef struct {
  size_t references;
  ValueKind kind;
  ScalarType type; // Of a scalar or vector.
  size_t lanes;    // The same.
  size_t size, alignment;
  _Alignas(16) char bytes[];
} Value;

// A scalar if `lanes` is 1. Three lanes take the room of four, as in OpenCL.
Value *value_of_elements(ScalarType type, const Element *elements, size_t lanes);
Value *value_of_size(ValueKind kind, size_t size);
Value *value_retain(Value *value);
void value_release(Value *value);

// A struct as it is being laid out. All zeroes is an empty one; free `bytes` to release it.
typedef struct {
  Text bytes;
  size_t alignment;
} StructLayout;

bool struct_add(StructLayout *layout, const void *member, size_t size, size_t alignment,
                Error *error);
Value *value_of_struct(const StructLayout *layout);

bool value_equal(const Value *a, const Value *b);
// Appends such as "f32", "vec of 4 f32" or "struct of 16 bytes".
void value_describe_type(const Value *value, Text *out);
