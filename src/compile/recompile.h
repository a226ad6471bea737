// Compiling the inputs of a finished compilation once more. Its results never change, so these fail
// with a `driver` error if a file that it read has changed since.
#pragma once

#include "compile/compilation.h"

// On HIP and CUDA, a name expression that it lacks is instantiated through the cache. The symbol
// holds while `*owner` lives, which becomes the instance that has the kernel, if one does.
const Symbol *compilation_find_symbol(Compilation **owner, const char *name, Error *error);

// For a binary that the driver has refused with `error`. Runs `job`, which the caller frees, past
// the cache. If no compile could help or may be made, it fails and keeps that error.
bool compilation_repeat(const Compilation *compilation, Job *job, Error *error);
// Puts that job's result in the place of its entry in the cache.
void compilation_replace_entry(const Compilation *compilation, const Job *job);
