// NVRTC, as a worker runs it.
#ifndef GPULUA_BACKENDS_CUDA_NVRTC_H
#define GPULUA_BACKENDS_CUDA_NVRTC_H

#include "backends/backend.h"

extern const Compiler nvrtc_compiler;

// These two load nothing, so the script's process may call them.

// As Toolchain.find_companion.
char *nvrtc_find_builtins(const char *library, Error *error);
// Whether `arch` is "sm_" and one of these numbers, with a suffix that the number allows.
bool nvrtc_arch_is_among(const char *arch, const int *capabilities, size_t count);

#endif
