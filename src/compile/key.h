// What the cache's key covers.
#ifndef GPULUA_COMPILE_KEY_H
#define GPULUA_COMPILE_KEY_H

#include "compile/compilation.h"

// Fills its `request` with labelled facts that hold no path, and their digest.
void key_seal(Compilation *compilation);

#endif
