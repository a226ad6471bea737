// What a compiler's log says, as gpulua's errors.
#ifndef GPULUA_FPGUARD_SCREEN_VERDICT_H
#define GPULUA_FPGUARD_SCREEN_VERDICT_H

#include "fpguard/screen/source_screen.h"

// Notes the pragmas whose markers the log has as messages, and takes those out of it.
void verdict_on_messages(Text *log, SourceScreen *screen);

typedef enum {
  POISON_UNTOUCHED,
  POISON_ORDINARY,  // The words are used, but only as identifiers or in harmless #pragma lines.
  POISON_CUT_SHORT, // The same, as far as the compiler went before it gave up.
  POISON_PRAGMA,    // A macro made a pragma of one.
} Poisoning;

// Reads the log of a failed compile in which the words of the pragmas that relax `poisoned` were
// poisoned. For POISON_PRAGMA it fills `error`.
Poisoning verdict_on_poison(const char *log, RuleSet poisoned, Error *error);
// Makes a `compile` error tell of the first mistake in the log, or turns it into the refusal or
// limit that was its cause.
void verdict_on_failure(const char *log, Error *error);

#endif
