// Tells whether a program is one for nvcc or hipcc. The back end's own compiler is always tried
// first, so these need only be right about programs that it cannot build.
#pragma once

#include "compile/source/source.h"

// Whether its text has a `main`, a launch or a call of the vendor's runtime.
bool host_code_is_plain(const Source *source);
// Whether that is so, or its text includes a header that might have such things.
bool host_code_is_possible(const Source *source);
// Whether NVRTC or hiprtc has failed on host code, or on a header that only a host's compiler has.
bool host_code_is_in_log(const char *log);
// Whether it lacks a name that nvcc or hipcc may well have, though the program has no host code.
bool host_library_is_in_log(const char *log);
