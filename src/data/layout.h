// The type and shape of the elements of an array, buffer or image.
#pragma once

#include "data/element.h"

#define LAYOUT_MAX_RANK 32

typedef struct Record Record;

// Row-major. A rank of 0 is NumPy's single value, and also stands for the type alone.
typedef struct {
  ScalarType type; // SCALAR_NONE for a record.
  Record *record;  // Or NULL. The array, buffer or record that has this layout holds a reference.
  size_t count;    // The product of the lengths.
  size_t rank;
  size_t lengths[LAYOUT_MAX_RANK];
} Layout;

// Sets `count` from the lengths. A size in bytes past PTRDIFF_MAX is a `limit` error.
bool layout_measure(Layout *layout, Error *error);
// For a count that is known to be within that limit.
Layout layout_flat(ScalarType type, size_t count);
// The same, with the elements of `like`.
Layout layout_flat_like(const Layout *like, size_t count);
size_t layout_element_size(const Layout *layout);
size_t layout_bytes(const Layout *layout);
// What the address of an element must be a multiple of.
size_t layout_alignment(const Layout *layout);
// Borrowed.
const char *layout_type_name(const Layout *layout);
bool layout_same_type(const Layout *a, const Layout *b);

// The same bytes as the elements of `like`. The shape stays if the size of an element does.
bool layout_retype(const Layout *from, const Layout *like, Layout *to, Error *error);
// Fails with a `usage` error, which calls `given` by `what`, unless type and count are equal.
bool layout_match(const Layout *wanted, const Layout *given, const char *what, Error *error);
// Appends such as "f32[2, 3]".
void layout_describe(const Layout *layout, Text *out);
