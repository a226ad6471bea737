// Keeps a miss on PoCL as cheap as its compile.
//
// Asked for a binary, PoCL first generates general-purpose code for every kernel, which takes about
// six times as long as the compile. That code goes unused: a launch generates code for its own
// group size, from the bitcode that the binary also holds. So a worker lets PoCL load an empty
// library in the place of each kernel's, and deletes them before the binary is read. PoCL remembers
// having loaded them and leaves the code out. If a version of PoCL looks elsewhere, it generates
// the code as usual; an empty library cannot reach a binary.
#ifndef GPULUA_BACKENDS_OPENCL_POCL_H
#define GPULUA_BACKENDS_OPENCL_POCL_H

#include "backends/opencl/opencl.h"

// `cache` is the worker's own POCL_CACHE_DIR, holding just this program. Does nothing for another
// driver's program. Returns false if an empty library could not be deleted.
bool pocl_skip_generic_code(cl_program program, const Artifact *artifact, const char *cache);

#endif
