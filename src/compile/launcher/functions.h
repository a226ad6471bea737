// Puts gpulua's math functions in the place of NVIDIA's, in nvcc's preprocessed device code.
//
// There each of the C functions, such as expf, is declared as built in, and every C++ spelling
// leads to one of them. Without that attribute it is an ordinary function, which gpulua can define.
// Those not known to be called get a stand-in that marks the PTX, and the next compile has them.
#pragma once

#include "fpguard/math/differences.h"

// All zeroes is empty. Everything is owned.
typedef struct {
  Strings wanted;   // Those to define.
  Strings released; // Those that stay NVIDIA's.
  Differences differences;
  bool is_relocatable; // The code will be linked with that of other files.
} Functions;

// Guesses from the user's text what the code will call, and notes the built-ins that can differ.
void functions_note_source(Functions *functions, const char *text);
// Says whether the PTX lacks a function, so that it must be compiled again.
bool functions_note_code(Functions *functions, const char *ptx);
// Appends lines for the start of the source. They lead __builtin_expf, which libcu++ calls, to
// expf.
void functions_prelude(Text *out);
void functions_replace(const Functions *functions, Text *source);
// The compile also writes a `stub` of host code, which registers each device variable by name. This
// takes out the functions' tables, which the host's source lacks. They load with the code anyway.
bool functions_unregister(const char *stub, Error *error);
void functions_free(Functions *functions);
