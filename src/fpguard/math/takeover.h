// Puts gpulua's functions in the place of a vendor's, for one job.
//
// A macro renames each of the names in names.h, so a program's own variable or function of that
// name is renamed with all its uses. The prelude declares a new name only if the program mentions
// it, and only if gpulua has a function for it. So a call that the compiler really reaches, and
// that nothing serves, fails to compile. Its message gives the name, the file and the line. For the
// next run the function is then added, or else it is noted as a difference and the vendor's is let
// through.
#pragma once

#include "fpguard/math/differences.h"
#include "fpguard/verdict.h"

// Set the first group and zero the rest.
typedef struct {
  const SourceScreen *screen; // Without its `takes_names`, only the names of <gpulua.h> count.
  const FpTarget *target;

  Strings mentioned; // The names that the prelude must know of.
  Strings declared;  // Those that the last prelude knew of.
  Strings owned;     // Those that the program declares in a way that leaves no room for gpulua's.
  Strings released;  // Those that are left to the vendor.
  Pairs aliases;     // For names that ## made of a renamed one.
  Strings macros;    // The program's own, which ## may make too.
  bool uses_rare_vectors; // A call of min, max or clamp has found no overload.
  // In OpenCL a name has clashed, so the program's overloads are to win over gpulua's.
  bool has_clash, prefers_own;
  bool has_portable_header, has_overloads, uses_halves, pastes, may_estimate_exactly;
  Differences differences;
} Takeover;

// Notes the names in a text that the compiler may read. Says whether the prelude has changed.
bool takeover_note_text(Takeover *takeover, const char *text, bool system);
// Learns from what a run of the compiler did not find. Says whether the prelude has changed.
bool takeover_note_log(Takeover *takeover, const char *log);
// Appends the lines that must come before every macro and file of the program's. Often there are
// none.
void takeover_prelude(Takeover *takeover, Text *out);
// For a system header under nvcc or hipcc. Part of the C++ library is read before the macros exist,
// and yet std::min and numeric_limits::max must have one name throughout. This gives them the new
// one.
void takeover_rename_limits(const char *file, Text *text);
// Whether what is compiled depends on kernels/math/, kernels/plain/ or kernels/sum/.
bool takeover_is_used(const Takeover *takeover);
void takeover_free(Takeover *takeover);
