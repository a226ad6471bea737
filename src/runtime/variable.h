// The __constant__ and __device__ variables of a build.
//
// A template's instance and the code for an offset are modules of their own, each with a copy of
// every variable. A shared variable has its home in one module, and a launch from any other copies
// it in before, and back after.
#pragma once

#include "runtime/buffer.h"
#include "runtime/build.h"

// A buffer that keeps the build alive. `type` is a layout of rank 0, or NULL for the variable's
// own.
Buffer *variable_buffer(Build *build, const char *name, const Layout *type, Error *error);

// Shares each variable of the module that a kernel could change.
bool variables_share_all(Build *build, Loaded *loaded, Error *error);
// These surround a launch from the module, if the build has any shared variables.
bool variables_copy_in(Build *build, Loaded *loaded, Error *error);
bool variables_copy_back(const Build *build, const Loaded *loaded, Error *error);

// The OFFSET_VARIABLE of a module from compilation_shift. It is borrowed. Fails with a `usage`
// error unless the kernel may read it.
DeviceMemory *variable_of_offset(const Build *build, Loaded *loaded, const Symbol *kernel,
                                 Error *error);
