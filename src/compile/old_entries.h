// Whether a cache entry that an earlier release wrote may hold a claim that this one would not
// make. Each test errs towards yes and starts no worker. `compilation` is the request that the
// entry matches, and needs no result.
#pragma once

#include "compile/compilation.h"

// Inline assembly, and the intrinsics in a -D option, went unscreened. It reads the user's headers.
bool old_entry_missed_assembly(const Compilation *compilation, const Manifest *manifest);
// Any header with /lib/clang/ in its path was taken for the toolchain's.
bool old_entry_missed_header(const Compilation *compilation, const Manifest *manifest);
// The audit had no say in the verdict. What assembly does is left to the first test.
bool old_entry_missed_violation(const Compilation *compilation, const Artifact *artifact);
