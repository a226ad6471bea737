// Keeps the sign of zero in `(float)(int)x` on Intel's CPU runtime. With AVX-512 it selects one
// scalar rounding instruction for the two conversions, which gives -0 where they give +0. No option
// stops that, so the machine code inside the binary is edited.
#pragma once

#include "fpguard/verdict.h"

// Whether the target has the fault, and the policy minds.
bool intel_casts_matter(const Policy *policy, const FpTarget *target);
// Puts the conversions back, and adds a caveat for what it cannot edit. It edits nothing unless
// `is_tested`, since another version may use the same instruction for trunc.
void intel_casts_repair(const Policy *policy, const FpTarget *target, bool is_tested, Text *binary,
                        Caveats *caveats);
// Whether a stored binary may have the instruction. The bytes are untrusted.
bool intel_casts_suspect(const Policy *policy, const FpTarget *target, const Text *binary);
