// Keeps an f32 result from fusing into the conversion that narrows it to f16.
//
// LLVM makes one instruction of the two, with one rounding, even with contraction off, and from
// gfx10 on no option stops it. So a binary that has that instruction is generated again from the
// same intermediate code, with a fence before each such conversion.
#pragma once

#include "fpguard/verdict.h"

// What a repair asks of AMD's compiler, for one compile. Each call returns false if it cannot.
typedef struct {
  void *context;
  bool (*disassemble)(void *context, const Text *binary, Text *listing);
  // Compiles the source again into `binary`, with `edit` applied to the optimized LLVM IR.
  bool (*regenerate)(void *context, void (*edit)(Text *ir), Text *binary);
  // Makes `binary` the result of the compile.
  bool (*adopt)(void *context, const Text *binary);
} AmdCompile;

// Adds a caveat if `binary` has the instruction and the new code has it too, or cannot be had.
void narrowing_repair(const Policy *policy, const FpTarget *target, const AmdCompile *compile,
                      const Text *binary, Caveats *caveats);
