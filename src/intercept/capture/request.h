// A capture's program, from what a hook gave to intercept_compile and what that answered.
#pragma once

#include "intercept/capture/capture.h"

#include <gpulua/gpulua.h>

// As capture_set_program, with the request's source, headers and options, and the user's headers
// that the compile read from disk. If one of those has changed since, it refuses the launch.
void capture_set_request(Capture *capture, const Pairs *request, const GpuluaResult *result);
