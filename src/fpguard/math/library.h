// The text of gpulua's own device functions, for pasting ahead of a program.
#pragma once

#include "base/text.h"

// In both, `functions` are names such as "exp", which spaces separate.
bool math_library_has(const char *functions);
// Appends the files of kernels/math/ that define them, unless they are among the `pasted` already.
void math_library_paste(const char *functions, Strings *pasted, Text *out);
// Appends a file of kernels/, with the files that it includes, likewise.
void math_library_paste_file(const char *path, Strings *pasted, Text *out);
