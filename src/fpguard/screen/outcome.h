// What a run of the compiler on screened source shows: live pragmas, refusals and caveats.
#pragma once

#include "fpguard/screen/source_screen.h"
#include "fpguard/verdict.h"

// Notes the pragmas whose markers the log has as messages, and takes those out of it.
void outcome_take_markers(SourceScreen *screen, Text *log);
// Refuses each live pragma or, if the policy overrides, appends a warning for each. No override
// helps assembly that the policy refuses. Refusals that `error` holds come after these, and any
// other error gives way to them.
bool outcome_judge(const SourceScreen *screen, Strings *warnings, Error *error);
// After a failed compile, lifts the poison and says whether to compile again. If a macro made a
// pragma of a poisoned word, it replaces `error` with the refusal. To find out which rule that
// breaks it calls `retry`, which compiles and gives the log of a failure, or else NULL.
bool outcome_lift_poison(SourceScreen *screen, const char *log, const char *(*retry)(void *context),
                         void *context, Error *error);
// Fills the refusal of a call of an approximate function, without its place.
void outcome_refuse_intrinsic(const char *name, size_t size, Error *error);
// Makes a `compile` error tell of the mistakes in the log, or turns it into the refusals or the
// limit that were its cause.
void outcome_of_failure(const char *log, Error *error);
// Adds the rules that neither the screen nor the log of a successful compile can vouch for.
void outcome_of_success(const SourceScreen *screen, const FpTarget *target, const char *log,
                        Caveats *caveats);
