// Typed data in host memory.
#pragma once

#include "data/record.h"

typedef struct Array Array;

// Fills `into`, which has the layout of a deferred array, from that array's owner.
typedef bool ArrayFetcher(void *owner, Array *into, Error *error);

struct Array {
  size_t references;
  char *data; // Perhaps not aligned. NULL only until array_fetch, for one from array_defer.
  // What keeps `data` alive, and how the last reference lets go of it.
  void *owner;
  void (*release_owner)(void *owner);
  Layout layout;
  ArrayFetcher *fetch;
};

// Fails with a `limit` error if `count` items of `size` bytes are more than this machine has.
bool host_memory_holds(size_t count, size_t size, Error *error);

// Zeros.
Array *array_new(const Layout *layout, Error *error);
// An array in memory that something else owns.
Array *array_wrap(const Layout *layout, void *data, void *owner, void (*release_owner)(void *));
// An array whose elements are still in a file. Only its layout may be used before array_fetch.
Array *array_defer(const Layout *layout, ArrayFetcher *fetch, void *owner,
                   void (*release_owner)(void *));
// Does nothing if the elements are there. After a failure it may be tried again.
bool array_fetch(Array *array, Error *error);
// Shares the bytes from `offset` on, which must be enough for `layout`.
Array *array_view(Array *array, size_t offset, const Layout *layout);
Array *array_retain(Array *array);
void array_release(Array *array);

// These three, array_fill and the generators are not for records.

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
// The counts are equal. Between equal types every bit is kept, and the arrays may overlap. Between
// other records, fields go by name.
bool array_convert(Array *to, const Array *from, Error *error);

// A copy of one field of every record. Its shape is the array's, and then the field's.
Array *array_get_field(const Array *array, const RecordField *field, Error *error);
// `values` holds that field of every record, one after another.
void array_set_field(Array *array, const RecordField *field, const char *values);

// Ranges and seeded random values. Scripts rely on getting the same bits for ever, so the
// arithmetic here never changes; docs/internals/runtime.md states it. A failure changes nothing.
bool generate_range(Array *array, Number start, Number step, Error *error);
// The bounds are of the type of the array's parts, or NULL for the defaults.
bool generate_uniform(Array *array, uint64_t seed, const Element *low, const Element *high,
                      Error *error);
void generate_bits(Array *array, uint64_t seed);
