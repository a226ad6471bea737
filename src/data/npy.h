// Arrays in NumPy's .npy files. Errors name the file.
#pragma once

#include "data/array.h"

// Needs little more memory than the array itself, in either memory order.
Array *npy_load(const char *path, Error *error);
// With the guarantees of base/save.h.
bool npy_save(const Array *array, const char *path, Error *error);
