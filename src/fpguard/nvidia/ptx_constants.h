// Computes the f32 arithmetic on constants that NVIDIA's OpenCL leaves in its PTX. Left to itself,
// the driver's assembler takes `c * -3 + c` for `c * -2`, whatever the instructions' rounding
// modes.
#pragma once

#include "base/text.h"

// Returns whether it changed anything.
bool ptx_constants_fold(Text *ptx);
