// CUDA's driver, for the stream runtime.
#ifndef GPULUA_BACKENDS_CUDA_DRIVER_H
#define GPULUA_BACKENDS_CUDA_DRIVER_H

#include "backends/stream/driver.h"

extern Driver cuda_driver;

// As driver_start.
bool cuda_start(Error *error);
// The 90 of "sm_90a" or "compute_90", or 0. `suffix` is set to what follows it.
int cuda_capability(const char *arch, const char **suffix);

#endif
