// Choosing a device of a context to hold data.
#ifndef GPULUA_RUNTIME_LANES_H
#define GPULUA_RUNTIME_LANES_H

#include "runtime/context.h"

// The first lane that is not a compile-only target, or else 0, which will refuse to open.
size_t lanes_first_real(const Context *context);
// The lane, with its queue open.
const Lane *lanes_open(Context *context, size_t lane, Error *error);
// Fails with a `limit` error if one allocation on the device cannot be that large.
bool lane_can_allocate(const Lane *lane, size_t bytes, Error *error);

#endif
