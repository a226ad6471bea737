// Hands a finished compilation to another process of the same gpulua, which needs no compile and no
// cache to use it. The bytes are never stored, so they have no version.
#pragma once

#include "compile/compilation.h"

void compilation_export(const Compilation *compilation, Text *out);
// The device must have the same compiler and target.
Compilation *compilation_import(Session *session, const Device *device, const char *bytes,
                                size_t size, Error *error);
