// Hands a finished build to another process of the same gpulua, which needs no compile and no cache
// to use it. The bytes are never stored, so they have no version.
#ifndef GPULUA_RUNTIME_TRANSFER_H
#define GPULUA_RUNTIME_TRANSFER_H

#include "runtime/build.h"

void build_export(const Build *build, Text *out);
// Gives a build for the context's first device, which must have the same compiler and target.
Build *build_import(Context *context, const char *bytes, size_t size, Error *error);

#endif
