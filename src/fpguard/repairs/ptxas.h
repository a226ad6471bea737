// Finds PTX in which NVIDIA's assembler loses the sign of a zero. It does so where it knows the
// signs of both sides of a choice, since it takes -0 and +0 for one number. NVRTC assembles its PTX
// at once, so there is no repair.
#pragma once

#include "fpguard/verdict.h"

// Adds a caveat for each such construct. `ptx` may be empty.
void ptxas_check(const Policy *policy, const char *ptx, Caveats *caveats);
