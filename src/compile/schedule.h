// Takes prepared compilations through the cache and, on a miss, the workers.
#pragma once

#include "compile/compilation.h"

// Gives each its result, or fills the error with the same index. NULL ones are skipped. None starts
// while the session runs `jobs` compiles, or for 0, one for each core.
// Fails as a whole only for an interrupt or a malformed cache setting.
bool compilations_complete(Session *session, Compilation *const *all, Error *errors, size_t count,
                           size_t jobs, Error *error);

// Appends why a prepared one would miss, which is nothing if it would hit. Compiles nothing.
bool compilation_predict(const Compilation *compilation, Strings *reasons, Error *error);
