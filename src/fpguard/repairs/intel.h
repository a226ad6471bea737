// Keeps sums in their written order on Intel's CPU runtime, which vectorises a loop such as
// `s += x[i]` into several partial sums without being allowed to. No build option stops that, but
// an environment variable does, which the runtime reads once.
#pragma once

#include "fpguard/verdict.h"

// It stops only the vectorising of loops, and leaves that of work-items.
#define INTEL_LOOP_OPTION "disable-auto-vec-dir-insert"

// Of the rules that this repair keeps on the target, those that the policy enforces.
RuleSet intel_rules(const Policy *policy, const FpTarget *target);
// For a worker with such rules, before it opens the device. `has_loop_option` is of the driver.
void intel_repair(bool has_loop_option);
// Adds a caveat for those rules unless this process has the repair's variable.
void intel_check(const Policy *policy, const FpTarget *target, Caveats *caveats);
