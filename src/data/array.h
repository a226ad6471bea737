// Typed data in host memory.
#pragma once

#include "data/layout.h"

typedef struct Array Array;

struct Array {
  size_t references;
  char *data; // Never NULL, and perhaps not aligned.
  // What keeps `data` alive, and how the last reference lets go of it.
  void *owner;
  void (*release_owner)(void *owner);
  Layout layout;
};

// Fails with a `limit` error if `count` items of `size` bytes are more than this machine has.
bool host_memory_holds(size_t count, size_t size, Error *error);

// Zeros.
Array *array_new(const Layout *layout, Error *error);
// An array in memory that something else owns.
Array *array_wrap(const Layout *layout, void *data, void *owner, void (*release_owner)(void *));
// Shares the bytes from `offset` on, which must be enough for `layout`.
Array *array_view(Array *array, size_t offset, const Layout *layout);
Array *array_retain(Array *array);
void array_release(Array *array);

static inline Element array_bits(const Array *array, size_t index) {
  return element_load(array->data, scalar_size(array->layout.type), index);
}

static inline Number array_get(const Array *array, size_t index) {
  return element_decode(array->layout.type, array_bits(array, index));
}

// Borrows the same bytes as a flat array of parts; see scalar_part.
static inline Array array_parts(const Array *array) {
  ScalarType type = array->layout.type;
  return (Array){.data = array->data,
                 .layout =
                     layout_flat(scalar_part(type), array->layout.count * scalar_parts(type))};
}

void array_fill(Array *array, Element bits);
// The counts are equal. Between equal types every bit is kept, and the arrays may overlap.
bool array_convert(Array *to, const Array *from, Error *error);

// Ranges and seeded random values. Scripts rely on getting the same bits for ever, so the
// arithmetic here never changes; docs/data.md states it. A failure leaves the array as it was.
bool generate_range(Array *array, Number start, Number step, Error *error);
// The bounds are of the type of the array's parts, or NULL for the defaults.
bool generate_uniform(Array *array, uint64_t seed, const Element *low, const Element *high,
                      Error *error);
void generate_bits(Array *array, uint64_t seed);

// Needs little more memory than the array itself, in either memory order.
Array *npy_load(const char *path, Error *error);
// With the guarantees of base/save.h.
bool npy_save(const Array *array, const char *path, Error *error);
