// hiprtc and comgr, as a worker runs them.
#ifndef GPULUA_BACKENDS_HIP_HIPRTC_H
#define GPULUA_BACKENDS_HIP_HIPRTC_H

#include "backends/backend.h"

extern const Compiler hiprtc_compiler;

// As Toolchain.find_companion. It loads nothing, so the script's process may call it.
char *hiprtc_find_comgr(const char *library, Error *error);

#endif
