// Keeps --fmad=false for NVRTC's PTX where CUDA's driver, and not NVRTC, will assemble it.
//
// The driver's assembler has no such option, and may fuse any sum and product that have no rounding
// mode. NVRTC gives its own instructions one, but not those of inline assembly, which is how
// cuda_fp16.h and cuda_bf16.h do their arithmetic. Flushing needs no repair: only an instruction
// that says .ftz flushes.
#pragma once

#include "fpguard/verdict.h"

// Unless contraction is waived, gives each sum and product a rounding mode. Then it reads the
// result with the audit's parser, and adds a caveat if any still lacks one.
void jit_forbid_contraction(const Policy *policy, Text *ptx, Caveats *caveats);
