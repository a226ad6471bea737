// Ranges and seeded random values. Scripts rely on getting the same bits for ever, so the
// arithmetic here never changes; docs/data.md states it. A failure leaves the array as it was.
#pragma once

#include "data/array.h"

bool generate_range(Array *array, Number start, Number step, Error *error);
// The bounds are of the type of the array's parts, or NULL for the defaults.
bool generate_uniform(Array *array, uint64_t seed, const Element *low, const Element *high,
                      Error *error);
void generate_bits(Array *array, uint64_t seed);
