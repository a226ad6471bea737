// AMD GPUs, through hiprtc and the HIP runtime.
#ifndef GPULUA_BACKENDS_HIP_HIP_H
#define GPULUA_BACKENDS_HIP_HIP_H

#include "backends/backend.h"

extern const Backend hip_backend;

#endif
