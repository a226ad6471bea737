// Numbers as C source text that every compiler reads back bit for bit, in any locale.
#ifndef GPULUA_SOURCE_LITERAL_H
#define GPULUA_SOURCE_LITERAL_H

#include "base/scalar.h"
#include "base/text.h"

// `bits` points to a value of `type`. An f16 becomes the `float` of the same value. Integers stay
// usable in #if.
void literal_write(Text *out, ScalarType type, const void *bits);
// An integer of whichever type C gives it.
void literal_write_integer(Text *out, int64_t value);

#endif
