// Keeps an f32 result from fusing into the conversion that narrows it to f16.
//
// LLVM makes one instruction of the two, with one rounding, even with contraction off, and from
// gfx10 on no option stops it. So a binary that has that instruction is generated again from the
// same intermediate code, with a fence before each such conversion.
#ifndef GPULUA_BACKENDS_HIP_NARROWING_H
#define GPULUA_BACKENDS_HIP_NARROWING_H

#include "backends/hip/comgr.h"
#include "backends/rtc/compile.h"

// `artifact` is what `input` compiled to. If the instruction is there and cannot be removed, the
// artifact gets a warning, and contraction is unverified.
void narrowing_unfuse(const Rtc *rtc, const Comgr *comgr, const CompileInput *input,
                      Artifact *artifact);

#endif
