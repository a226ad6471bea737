// Finds devices by id, across the back ends.
#ifndef GPULUA_COMPILE_DEVICES_H
#define GPULUA_COMPILE_DEVICES_H

#include "backends/backend.h"

// Appends the real devices of every back end.
void devices_list(Devices *out);

// `id` is "opencl", "opencl:1" or "hip:gfx90a"; or NULL for GPULUA_DEVICE, else the best device.
// `arch`, if not NULL, replaces a real device's own architecture. If the toolchain lacks it, the
// device's own is used, with a warning.
const Device *device_find(const char *id, const char *arch, Error *error);

#endif
