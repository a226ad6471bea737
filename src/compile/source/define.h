// A define as one #define line, which cannot reach into the lines after it.
#pragma once

#include "base/text.h"

// Why some compiler would read past the end of this text, if it followed "#define NAME"; or NULL.
const char *define_fault(const char *value);
// Whether some compiler would join the next line to one that ends with this text.
bool define_ends_in_splice(const char *value);
// For a value that has no fault.
void define_write(Text *out, const char *name, const char *value);
