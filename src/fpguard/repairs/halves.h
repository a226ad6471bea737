// Makes every operation on _Float16 and __bf16 round to its type.
//
// Where a processor has no arithmetic on these, Clang computes a whole expression in f32, and LLVM
// rounds an fma twice. Intel's CPU runtime also narrows f32 subnormals to bf16 wrongly. What cures
// them is added beside the compiler's call, so it is in no cache key and changes no other program.
#pragma once

#include "fpguard/verdict.h"

// Appends the options that follow all others. The screen would refuse them.
void halves_options(const Policy *policy, const FpTarget *target, Strings *options);
// Whether a compile failed only because this Clang is too old to have those options, and so the
// excess precision.
bool halves_options_unknown(const char *log);
// Appends the lines that come before an OpenCL source.
void halves_prelude(const Policy *policy, const FpTarget *target, Text *prelude);
// Adds a caveat for each way in which an OpenCL driver's binary rounds that nothing can mend.
void halves_check(const Policy *policy, const FpTarget *target, const Text *binary,
                  Caveats *caveats);
// For each symbol that Intel's machine code leaves to the runtime. Adds a caveat if the prelude was
// to define it.
void halves_check_import(const Policy *policy, const char *symbol, Caveats *caveats);
// For a source that names __bf16. Adds a caveat if that check cannot read the driver's binary, or
// if this hiprtc does not round to the type, or if its code also narrows to f16.
void halves_check_source(const Policy *policy, const FpTarget *target, const Text *binary,
                         Caveats *caveats);
// Whether an AMD code object may round to bf16. If so, its bitcode needs the next check.
bool halves_amd_may_round(const Text *binary);
void halves_check_conversions(const Policy *policy, const Text *bitcode, Caveats *caveats);

// The rules that `binary` may break if it was compiled without the above. It needs no compiler.
// Arithmetic on constants alone, and truncating, leave no trace in a binary, so ask of the source
// too.
RuleSet halves_suspects(const FpTarget *target, const Text *binary);
RuleSet halves_suspects_in_source(const FpTarget *target, const char *text);
