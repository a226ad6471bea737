// The user's headers that a compile read, found again with no compiler, so also after a hit.
#pragma once

#include "compile/compilation.h"

// Appends each header's name, as diagnostics give it, and its text. The toolchain's go to
// `system_files`, unless that is NULL, and gpulua's own are left out. No manifest lists the header
// map, so one of those counts if any file names it, or has
// a macro name what it includes. `manifest` is of a compile of this
// compilation's inputs; if a file has changed since, this fails with a `driver` error.
bool included_files(const Compilation *compilation, const Manifest *manifest, Pairs *files,
                    Pairs *system_files, Error *error);
