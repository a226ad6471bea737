// Repairs that edit a program's source, for faults that no option stops and
// that cannot be undone in the compiler's output. Each line of a file stays where it was.
#pragma once

#include "fpguard/repairs/comparisons.h"

// Fills `edited` in each file that needs it, and says whether the program must be compiled again,
// with `prelude` before it. Adds a caveat for what cannot be repaired.
bool rewrite_program(const CompiledProgram *program, Text *prelude, Caveats *caveats);
// On HIP and CUDA, -D and -U reach the compiler as options. These lines do the same. The caller
// frees them.
char *rewrite_macros_of_options(const Strings *options);
// For when the edited program does not compile. `cause` is the compiler's message.
void rewrite_give_up(const Policy *policy, const char *cause, Caveats *caveats);
// Whether a binary that was stored before these repairs, ptxas_check and today's ptx_repair existed
// may break a rule that it claims. It errs towards yes. It reads no file's text if the listing
// shows that all is well.
bool rewrite_may_be_needed(const CompiledProgram *program);
