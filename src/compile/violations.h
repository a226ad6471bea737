// Holds what a compile made to the audit, so that the audit and the verdict agree.
#pragma once

#include "backends/backend.h"

// Leaves unverified each rule that a kernel breaks in `code`, which is the artifact's listing. Each
// such rule gets one warning, which names the first kernel and its instruction.
void violations_find(const Target *target, const Policy *policy, const Artifact *artifact,
                     const char *code, Caveats *caveats);
