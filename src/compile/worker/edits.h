// The edits that repair a job's source, from the files that a compiler has read or will read.
#pragma once

#include "compile/protocol.h"
#include "compile/worker/watch.h"

// All zeroes is none.
typedef struct {
  bool needed;
  Text prelude;
  Pairs files; // The edited text of each file that has one, by the compiler's name for it.
  Caveats caveats;
} Edits;

// Copies the parts, and the files that their #include lines name, live or not. Returns false if it
// may have missed one.
bool edits_copy_all_files(Watch *watch, bool with_system);
// Whether those of the files that are the user's have __FILE__ or its kin.
bool edits_foresee_file_name(const Request *request, const Target *target);
// From the files that a compile read, and the listing that it gave.
void edits_find(const Copies *copies, const FpTarget *target, const char *listing, Edits *out);
// Adds a caveat if the final `listing` shows a fault that the edits missed.
void edits_check(const Copies *copies, const char *listing, Edits *edits);
// Adds those of ptxas_check, which no edit prevents.
void edits_check_choices(const Copies *copies, const FpTarget *target, const char *listing,
                         Caveats *caveats);
// Before any compile, from the files that the #include lines name, live or not. It leaves `out`
// empty where a guess would save nothing. The result of a guess counts only after edits_confirm.
// If its log is empty, so is that of the source as it was written.
void edits_guess(const Request *request, const Target *target, Edits *out);
// Whether the files that a compile read needed the edits that they got, no more and no fewer. If
// so, `guess` takes the caveats of those files.
bool edits_confirm(Edits *guess, const Copies *copies, const FpTarget *target);
void edits_free(Edits *edits);
