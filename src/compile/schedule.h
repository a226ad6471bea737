// Takes prepared builds through the cache and, on a miss, the workers.
#ifndef GPULUA_COMPILE_SCHEDULE_H
#define GPULUA_COMPILE_SCHEDULE_H

#include "compile/pool.h"
#include "runtime/build.h"

// Gives each build its result, or fills the error with the same index; either is recorded in its
// program. NULL builds are skipped. Up to `jobs` compile at once, and 0 means one for each core.
// Fails as a whole only for an interrupt or a malformed cache setting.
bool builds_complete(Build *const *builds, Error *errors, size_t count, size_t jobs, Error *error);

// Appends why a prepared build would miss, which is nothing if it would hit. Compiles nothing.
bool build_predict(const Build *build, Strings *reasons, Error *error);

// The job that compiles a build's inputs, which it borrows.
Job build_job(const Build *build);

#endif
