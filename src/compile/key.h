// What the cache's key covers.
#pragma once

#include "compile/compilation.h"

// Fills its `request` with labelled facts that hold no path, and their digest.
void key_seal(Compilation *compilation);
