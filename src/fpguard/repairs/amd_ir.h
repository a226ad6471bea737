// Edits of the text of optimized LLVM IR for AMD GPUs. Each leaves alone what it cannot read, so
// the caller checks the machine code afterwards. Making one twice does no harm.
#pragma once

#include "fpguard/policy.h"

// Keeps the back end from fusing a product into the conversion of f32 to f16 that follows it.
void amd_ir_fence_narrowings(Text *ir, const Policy *policy);
// These compute in f32, which has enough bits for the narrowed result to be correctly rounded.
void amd_ir_widen_divides(Text *ir, const Policy *policy);
void amd_ir_widen_roots(Text *ir, const Policy *policy);
