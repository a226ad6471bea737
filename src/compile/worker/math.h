// Ties the takeover of math functions to the files of a job, and to its result.
#pragma once

#include "compile/protocol.h"
#include "compile/worker/copies.h"
#include "fpguard/math/takeover.h"

// Before any compile, notes the names in the files that the #include lines lead to, so that one run
// is usually enough.
void math_foresee(const Request *request, Takeover *takeover);
// Notes the names in the copies from `*noted` on, and moves that on. Says whether the prelude has
// changed.
bool math_note_copies(const Copies *copies, size_t *noted, Takeover *takeover);
// Under `reproducible`, gives the artifact its differences, and a warning for each name among them.
// `code` is its PTX or AMD code, or "".
void math_conclude(const Copies *copies, const char *code, Takeover *takeover, Artifact *artifact);
