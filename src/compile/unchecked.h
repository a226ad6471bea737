// The kernel templates of a build that have no instance. A compiler makes no code for them, so
// nothing in them has been held to the policy. They are found on request, and no entry stores them.
#pragma once

#include "compile/compilation.h"

// Everything is owned.
typedef struct {
  char *name, *file, *warning;
  uint32_t line;
} UncheckedTemplate;

typedef LIST(UncheckedTemplate) Unchecked;

// A template in a header or a macro is there for whoever wants it, so it counts only if the build
// has no kernel at all.
void unchecked_find(const Compilation *compilation, Unchecked *out);
void unchecked_free(Unchecked *unchecked);
