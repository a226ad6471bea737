// The source screen for preprocessed text, in which every line is live and no macro hides a name.
#pragma once

#include "backends/backend.h"
#include "compile/launcher/launcher.h"
#include "compile/launcher/preprocessed.h"
#include "fpguard/screen/source_screen.h"

// Lists the pragmas and intrinsics in `screen`, and says whether the policy lets them be compiled.
bool screen_pieces(Launcher *launcher, const Preprocessed *source, const Target *target,
                   SourceScreen *screen);
// Blanks each pragma that relaxes an enforced rule.
void screen_drop_pragmas(const Policy *policy, Text *text);
