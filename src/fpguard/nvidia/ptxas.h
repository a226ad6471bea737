// Finds PTX in which NVIDIA's assembler loses the sign of a zero. It does so where it knows the
// signs of both sides of a choice, since it takes -0 and +0 for one number. NVRTC assembles its PTX
// at once, so there is no repair.
#pragma once

#include "fpguard/repairs/comparisons.h"

// Adds a caveat for each such construct, and for those of nvvm.h. The listing may be empty.
void ptxas_check(const CompiledProgram *program, Caveats *caveats);

// The minimums and maximums with a constant that may be faults. Inline assembly does not count.
typedef struct {
  bool has_minimum_with_zero, has_maximum_with_minus_zero;
  bool saturates; // A minimum with 1 goes into a maximum with +0.
} Limits;

Limits ptxas_find_limits(const char *ptx);
