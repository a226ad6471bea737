#pragma once
#include "utility.h"
#if !__has_include(<cuda/std/array>)
#error "<array> needs libcu++: install conda-forge's cuda-cccl or pip's nvidia-cuda-cccl"
#endif
#include <cuda/std/array>

namespace std {
GPULUA_FORWARD(array) GPULUA_FORWARD(get) GPULUA_FORWARD(swap)
}
