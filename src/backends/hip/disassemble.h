// The listing of an AMD code object, in a worker.
#ifndef GPULUA_BACKENDS_HIP_DISASSEMBLE_H
#define GPULUA_BACKENDS_HIP_DISASSEMBLE_H

#include "backends/hip/comgr.h"
#include "base/error.h"

// Appends the target, then each function in the order of their addresses: a label, a kernel's
// denormal modes, and the instructions. It shows no addresses, so two listings compare well.
bool hip_disassemble(const Comgr *comgr, const Text *binary, Text *listing, Error *error);

#endif
