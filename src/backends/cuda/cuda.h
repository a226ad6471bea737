// NVIDIA GPUs, through NVRTC and the driver API.
#ifndef GPULUA_BACKENDS_CUDA_CUDA_H
#define GPULUA_BACKENDS_CUDA_CUDA_H

#include "backends/backend.h"

extern const Backend cuda_backend;

#endif
