// The type and shape of the elements of an array, buffer or image.
#pragma once

#include "data/element.h"

#define LAYOUT_MAX_RANK 32

// Row-major. A rank of 0 is NumPy's single value.
typedef struct {
  ScalarType type;
  size_t count; // The product of the lengths.
  size_t rank;
  size_t lengths[LAYOUT_MAX_RANK];
} Layout;

// Sets `count` from the lengths. A size in bytes past PTRDIFF_MAX is a `limit` error.
bool layout_measure(Layout *layout, Error *error);
// For a count that is known to be within that limit.
Layout layout_flat(ScalarType type, size_t count);
size_t layout_bytes(const Layout *layout);

// The same bytes as another type. The shape stays if the size of an element does.
bool layout_retype(const Layout *from, ScalarType type, Layout *to, Error *error);
// Fails with a `usage` error, which calls `given` by `what`, unless type and count are equal.
bool layout_match(const Layout *wanted, const Layout *given, const char *what, Error *error);
// Appends such as "f32[2, 3]".
void layout_describe(const Layout *layout, Text *out);
