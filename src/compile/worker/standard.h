// The standard headers of kernels/std/ for NVRTC and hiprtc, and the constants of <gpulua.h>.
//
// A program gets either only after it has failed without them. So one that built before they
// existed still gives the same code, under the same key, and its own definitions never clash.
#pragma once

#include "compile/source/unit.h"
#include "fpguard/verdict.h"

// It comes last on the include path, so a user's header of the same name wins.
#define STANDARD_DIRECTORY UNIT_DIRECTORY "/std"

// Set the first group and zero the rest.
typedef struct {
  const FpTarget *target;
  bool has_headers;

  bool was_asked; // The compiler has looked for one of the headers.
  bool uses_math; // It has read the functions of <cmath>.
  Text constants; // The #define lines that the program has been found to need.
} Standard;

// Whether the compiler needs STANDARD_DIRECTORY, for lack of a library of its own.
bool standard_is_searched(const Standard *standard);
// These take a path below that directory, without dots. The caller frees the text, which is NULL if
// there is no such file.
bool standard_is_directory(const char *path);
char *standard_text(Standard *standard, const char *path);
// Whether the file only names what the compiler has, so that nothing in it needs a repair.
bool standard_is_of_c(const char *name);

// Adds the constants that the log misses, and says whether there were any.
bool standard_note_log(Standard *standard, const char *log);
// Appends what must come before the takeover's macros.
void standard_prelude(const Standard *standard, bool takes_names, Text *out);
// Whether the result depends on kernels/std/.
bool standard_is_used(const Standard *standard);
