// Whether a finished compilation gives the same bits on every device, and if not, why.
#pragma once

#include "compile/compilation.h"

// Appends all that can differ, in it and in its instances, with the user's names for files. It is
// reproducible if there is nothing.
void reproducible_find_differences(const Compilation *compilation, Differences *out);
// Appends the calls of the vendor's math functions. Without `reproducible` they are found in the
// text, on request, so dead branches count.
void reproducible_find_vendor_math(const Compilation *compilation, Differences *out);
