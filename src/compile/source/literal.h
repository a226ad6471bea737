// Numbers as C source text that every compiler reads back bit for bit, in any locale.
#pragma once

#include "base/text.h"
#include "data/scalar.h"

// `bits` points to a value of `type`. A narrow float becomes the `float` of the same value, and a
// complex number its two parts with a comma between. Integers stay usable in #if.
void literal_write(Text *out, ScalarType type, const void *bits);
// An integer of whichever type C gives it.
void literal_write_integer(Text *out, int64_t value);
