// Reads the two things that CUDA's driver loads: cubins and PTX. The bytes are untrusted.
#ifndef GPULUA_BACKENDS_CUDA_CUBIN_H
#define GPULUA_BACKENDS_CUDA_CUBIN_H

#include "compile/artifact/artifact.h"

// Such as "sm_90" for a cubin and "compute_90" for PTX; NULL for anything else. The caller frees
// it.
char *cubin_arch(const Text *binary);
// Adds a symbol, under its lowered name, for each kernel of the binary. Where there is PTX, as the
// binary or the listing, the parameters come from it.
bool cubin_read_symbols(Artifact *artifact, Error *error);

#endif
