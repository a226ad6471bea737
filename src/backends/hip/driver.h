// The HIP runtime, for the stream runtime.
#ifndef GPULUA_BACKENDS_HIP_DRIVER_H
#define GPULUA_BACKENDS_HIP_DRIVER_H

#include "backends/stream/driver.h"

extern Driver hip_driver;

// Whether this machine has an AMD GPU, which it tells without loading anything.
bool hip_has_gpu(Error *error);
// As driver_start, with the runtime that belongs to this library and major version of hiprtc.
bool hip_start(const char *hiprtc, int version, Error *error);

#endif
