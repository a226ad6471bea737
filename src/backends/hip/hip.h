// AMD GPUs, through hiprtc and the HIP runtime: what the back end's files share.
#ifndef GPULUA_BACKENDS_HIP_HIP_H
#define GPULUA_BACKENDS_HIP_HIP_H

#include "backends/hip/comgr.h"
#include "backends/rtc/compile.h"
#include "backends/stream/driver.h"

extern Driver hip_driver;
extern const Compiler hiprtc_compiler;

// Whether this machine has an AMD GPU, which it tells without loading anything.
bool hip_has_gpu(Error *error);
// As driver_start, with the runtime that belongs to this library and major version of hiprtc.
bool hip_start(const char *hiprtc, int version, Error *error);
// As ToolchainSearch.find_companion. It loads nothing, so it needs no worker.
char *hiprtc_find_comgr(const char *library, Error *error);

// Appends the target, then each function in the order of their addresses: a label, a kernel's
// denormal modes, and the instructions. It shows no addresses, so two listings compare well.
bool hip_disassemble(const Comgr *comgr, const Text *binary, Text *listing, Error *error);
// Makes fpguard's repairs to `artifact`, which is what `input` compiled to.
void hip_repair(const Rtc *rtc, const Comgr *comgr, const CompileInput *input, Artifact *artifact);

#endif
