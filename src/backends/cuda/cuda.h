// NVIDIA GPUs, through NVRTC and the driver API: what the back end's files share.
#pragma once

#include "backends/stream/driver.h"

extern Driver cuda_driver;
extern const Compiler nvrtc_compiler;
extern const OfflineCompiler nvcc_offline;

// As driver_start.
bool cuda_start(Error *error);
// The 90 of "sm_90a" or "compute_90", or 0. `suffix` is set to what follows it.
int cuda_capability(const char *arch, const char **suffix);
// As ToolchainSearch.find_companion. It loads nothing, so it needs no worker.
char *nvrtc_find_builtins(const char *library, Error *error);
// As CUDA's driver numbers its versions.
#define NVRTC_VERSION(major, minor) ((major)*1000 + (minor)*10)
// The 90 of "sm_90a"; or 0 unless it starts so, and this version allows the number its suffix.
int nvrtc_capability(const char *arch, int version);

// Such as "sm_90" for a cubin and "compute_90" for PTX; NULL for anything else. The caller frees
// it.
char *cubin_arch(const Text *binary);
// Adds a symbol, under its lowered name, for each kernel of the binary. Where there is PTX, as the
// binary or the listing, the parameters come from it. The listing stands in for an empty binary.
bool cubin_read_symbols(Artifact *artifact, Error *error);
// Whether a cached artifact counts the driver's reserve in a kernel's shared memory, as earlier
// releases did. It reads the binary only if a kernel has that much.
bool cubin_overstates_shared(const Artifact *artifact);
