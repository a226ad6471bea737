// Keeps the rules in AMD's machine code, where LLVM's back end breaks them whatever the options.
//
// A binary that shows any known fault is generated again from the same optimized LLVM IR, edited so
// that none arises. The new code is then checked for each fault on its own, so one that stays does
// not undo the repair of another.
#pragma once

#include "fpguard/verdict.h"

// What a repair asks of AMD's compiler, for one compile. Each call returns false if it cannot.
typedef struct {
  void *context;
  bool (*disassemble)(void *context, const Text *binary, Text *listing);
  // Compiles the source again, as far as the text of its optimized LLVM IR.
  bool (*optimize)(void *context, Text *ir);
  // Replaces such text with its code object.
  bool (*generate)(void *context, Text *code);
  // Makes `binary` the result of the compile.
  bool (*adopt)(void *context, const Text *binary);
} AmdCompile;

// Adds a caveat for each fault that the result of the compile still has.
void amd_repair(const Policy *policy, const AmdCompile *compile, const Text *binary,
                Caveats *caveats);
// For an OpenCL driver's code, which cannot be generated again. If it is for an AMD GPU, adds a
// caveat for each fault that it may have: all of them, unless `binary` is a code object.
void amd_judge(const Policy *policy, const FpTarget *target, const Text *binary, Caveats *caveats);
// The rules that `binary`, if nothing has repaired or judged it, may break. It needs no compiler.
RuleSet amd_suspects(const FpTarget *target, const Text *binary);
