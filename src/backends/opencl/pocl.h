// Keeps a miss on PoCL as cheap as its compile.
//
// Asked for a binary, PoCL first generates general-purpose code for every kernel, which takes about
// six times as long as the compile. That code goes unused: a launch generates code for its own
// group size, from the bitcode that the binary also holds. So a worker lets PoCL load an empty
// library in the place of each kernel's, and deletes them again. PoCL remembers having loaded them,
// and gives a second program of the same source, which comes from its cache, a binary with no such
// code. All this leans on the layout of PoCL's cache, so other versions generate the code as usual.
#ifndef GPULUA_BACKENDS_OPENCL_POCL_H
#define GPULUA_BACKENDS_OPENCL_POCL_H

#include "backends/opencl/opencl.h"

// Whether the device's driver is a version of PoCL that this was tested on.
bool pocl_suits_shortcut(const Device *device);
// `cache` is the worker's POCL_CACHE_DIR, which holds only `program`. Afterwards the binary of
// `program` is worthless. Fails if an empty library cannot be deleted.
bool pocl_load_empty_libraries(cl_program program, const Artifact *artifact, const char *cache,
                               Error *error);
// Once a process has loaded about 128 libraries, PoCL generates code for later kernels after all.
// This says when the next program might pass that number.
bool pocl_is_worn(void);

#endif
