// The screened text that a worker gave its compiler. With it, a driver that gives or takes no
// binary can compile the same bytes in the script's own process.
#pragma once

#include "base/error.h"

// All zeroes is empty. Everything is owned.
typedef struct {
  char *top;       // The string that includes the rest; NULL when there is nothing here.
  Strings options; // Complete. Their include paths start from the directory of `files`.
  Pairs files;     // The compiler's relative name for each, to its text.
  Pairs links;     // Each further name for one of those, to the name in `files`.
} Served;

// Lays the files out in a new temporary directory and calls `use` with that as the current one,
// because OpenCL compilers look there first. Afterwards both are as before.
bool served_with_files(const Served *served, bool (*use)(void *, Error *), void *argument,
                       Error *error);

void served_encode(Text *out, const Served *served);
void served_decode(Reader *in, Served *served);
void served_free(Served *served);
