// What in a program can give different results on different devices.
#pragma once

#include "fpguard/screen/source_screen.h"

// Every reason that concerns float atomics ends in this.
#define FROM_RUN_TO_RUN "changes from run to run"
#define DIFFERS_BY_SWAP "can make an atomic sum of floats, whose order " FROM_RUN_TO_RUN
#define DIFFERS_BY_FILTER "may filter an image, which each device does in its own way"

// Everything is owned.
typedef struct {
  char *name; // A function, an instruction or a rule.
  char *why;  // A predicate that follows the name.
  char *file; // NULL if it has no place in the source.
  uint32_t line;
} Difference;

typedef LIST(Difference) Differences;

// Copies the strings. It leaves out one that the list has, and all past a few hundred.
void differences_add(Differences *differences, const char *name, const char *why, const char *file,
                     uint32_t line);
// Such as "a.cl:3: j0 is the vendor's own function". The caller frees it.
char *difference_describe(const Difference *difference);
void differences_free(Differences *differences);

// Finds the uses of samplers that filter. `files` are OpenCL texts by their names.
void differences_of_samplers(const Pairs *files, Differences *out);
// Whether source text names an exact function, such as fmod, that vendors make of estimates.
bool differences_excuse_estimates(const char *text);
// Adds the relaxed inline assembly that the screen has `listed`, and instructions of PTX or AMD
// `code` whose results the hardware or the timing decides. Then it warns once of each name.
void differences_conclude(const SourceScreen *screen, const Intrinsics *listed, const char *code,
                          bool excuses_estimates, Differences *found, Strings *warnings);
