// How one array differs from another, bit for bit and in units in the last place.
#pragma once

#include "data/array.h"

// The fields are those of gpulua.Comparison.
typedef struct {
  size_t count, mismatches;
  double max_ulp, mean_ulp;
  size_t worst; // From 0, if there is a mismatch.
  size_t nan_changes, infinity_changes, subnormal_changes, zero_sign_changes;
} Comparison;

// The types are equal, or `expected` is f64 and `actual` a narrower float; otherwise, and for
// unequal counts, it is a `usage` error.
bool compare_arrays(const Array *actual, const Array *expected, bool nan_bits, Comparison *result,
                    Error *error);
