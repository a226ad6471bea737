// Code that a driver generates for a launch is kept as entries of its own beside its build's, so it
// reaches other machines as they do. Such an entry's name tells which build it belongs to.
#pragma once

#include "base/digest.h"

// The caller frees it.
char *code_name(const char *program, const char *kernel, const char *variant, const Digest *build);
// The first digits of the build's key, borrowed from an entry's name; NULL if it is itself a build.
const char *code_name_owner(const char *name);
