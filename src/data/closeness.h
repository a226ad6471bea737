// How far one array is from another by value, as numpy.isclose measures it.
#pragma once

#include "data/array.h"

typedef struct {
  double absolute, relative;
  bool nan_bits; // Whether two NaNs must have the same bits.
} Allowance;

// The fields are those of gpulua.Comparison.
typedef struct {
  double max_absolute, max_relative;
  size_t outliers;
  size_t first_outlier; // From 0, if there is one.
} Closeness;

// The arrays are a pair that compare_arrays accepts.
Closeness closeness_of(const Array *actual, const Array *expected, Allowance allowance);

// The elements that hold a NaN, and those that hold an infinity. One may hold both.
typedef struct {
  size_t nans, infinities;
} Nonfinite;

Nonfinite nonfinite_in(const Array *array);
