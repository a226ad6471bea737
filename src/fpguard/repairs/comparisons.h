// Keeps compilers from taking a choice between floats for a minimum, a maximum or a known result.
//
// LLVM, in every toolchain that is built on it, rewrites `x < c ? x : c` and its kin as if -0 were
// +0 and x were never NaN. NVIDIA's assembler takes `fabs(x) >= 0` for true. No option stops them,
// and the code that they make does not show what the source said. But each fault needs to see what
// is compared. So the program is compiled with `x < c` written as `x - zero < c`, where no
// compiler knows that `zero` is 0.
//
// The subtraction goes before the operator, or after a literal, and adds no brackets, so the
// expression keeps its meaning however macros expand. The operands are copied there only to ask the
// compiler for their types: integers and pointers get a plain 0, and stay as they were.
#pragma once

#include "fpguard/verdict.h"

#define COMPARISON_RULES (RULE_BIT(RULE_SIGNED_ZEROS) | RULE_BIT(RULE_FINITE_MATH))

// What an edit has for an operand that it cannot copy.
#define COMPARISON_UNKNOWN_OPERAND "GPULUA_ANY"

// Both strings are borrowed.
typedef struct {
  const char *name, *text;
  bool system; // One of the toolchain's own headers.
  Text edited; // The caller's to free. Empty if the file needs no change.
} ProgramFile;

// All the files that a compile read. `listing` is the PTX that it gave, or "".
typedef struct {
  const Policy *policy;
  const FpTarget *target;
  bool is_cpp;
  const char *listing;
  const Strings *options; // The compiler's, or NULL.
  ProgramFile *files;
  size_t file_count;
  // For Clang: each edit also holds its comparison as it was written, where that gives no code but
  // still gives its warnings, unless an operand is unknown.
  bool keeps_warnings;
} CompiledProgram;

// Fills `edited` in each file that may compare floats, and says whether there is one. Those files
// need kernels/repairs/prelude.h. Adds a caveat for a comparison that must stay as it is.
bool comparisons_hide(const CompiledProgram *program, Caveats *caveats);
// Adds a caveat if the final PTX still shows a fault, as when a comparison was not found.
void comparisons_check(const CompiledProgram *program, Caveats *caveats);
