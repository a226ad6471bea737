// Finds devices by id, across the back ends.
#pragma once

#include "compile/session.h"

// Appends the real devices of every back end.
void devices_list(Session *session, Devices *out);
// As Backend.available.
bool devices_can_compile(Session *session, const Backend *backend, Error *error);

// `id` is "opencl", "opencl:1" or "hip:gfx90a"; or NULL for GPULUA_DEVICE, else the best device.
// `arch`, if not NULL, replaces a real device's own architecture. If the toolchain lacks it, the
// device's own is used, with a warning.
const Device *device_find(Session *session, const char *id, const char *arch, Error *error);
