// Keeps sums in their written order on Intel's CPU runtime, which vectorises a loop such as
// `s += x[i]` into several partial sums without being allowed to, and has no build option against
// it.
#ifndef GPULUA_BACKENDS_OPENCL_INTEL_H
#define GPULUA_BACKENDS_OPENCL_INTEL_H

#include "backends/backend.h"

bool intel_is_cpu_runtime(const Device *device);
// For a worker, before it opens the device. The runtime reads the setting once, so only the first
// call counts.
void intel_prepare(const Device *device, const Policy *policy);

#endif
