// NVIDIA GPUs, through NVRTC and the driver API: what the back end's files share.
#pragma once

#include "backends/stream/driver.h"

extern Driver cuda_driver;
extern const Compiler nvrtc_compiler;

// As driver_start.
bool cuda_start(Error *error);
// The 90 of "sm_90a" or "compute_90", or 0. `suffix` is set to what follows it.
int cuda_capability(const char *arch, const char **suffix);
// As ToolchainSearch.find_companion. It loads nothing, so it needs no worker.
char *nvrtc_find_builtins(const char *library, Error *error);
// Whether `arch` is "sm_" and one of these numbers, with a suffix that the number allows.
bool nvrtc_arch_is_among(const char *arch, const int *capabilities, size_t count);

// Such as "sm_90" for a cubin and "compute_90" for PTX; NULL for anything else. The caller frees
// it.
char *cubin_arch(const Text *binary);
// Adds a symbol, under its lowered name, for each kernel of the binary. Where there is PTX, as the
// binary or the listing, the parameters come from it.
bool cubin_read_symbols(Artifact *artifact, Error *error);
