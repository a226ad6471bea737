// The screen for source text. Only a compiler knows which lines are live, so the screen decides
// nothing: it rewrites each file so that a compile shows it, and keeps every line where it was.
//
// A relaxing pragma becomes a request for a marker, a file named SCREEN_MARKER and a number; or,
// where no pragma can ask for a file, a message with that name. Where the policy refuses
// approximate functions, SCREEN_RENAMED is put before their names, so that a live call of the
// built-in one fails to compile. Inline assembly that the policy refuses, or that nothing can
// check, gets a marker before it.
#pragma once

#include "fpguard/policy.h"
#include "fpguard/screen/intrinsics.h"

#define SCREEN_MARKER "gpulua_marker_"
#define SCREEN_RENAMED "gpulua_refused_"

// How a back end's compilers read source.
typedef struct {
  Language language;
  bool is_clang;          // It honours floating-point pragmas and `#pragma GCC poison`.
  bool is_cpp;            // So it takes name expressions too.
  const char *cpp_option; // What makes the source C++ otherwise, or NULL.
  // Its own headers call no approximate function, so macros can rename those. That catches a name
  // that ## makes.
  bool renames_by_macro;
  bool library_fuses;   // Built-in functions such as dot and mix may fuse.
  bool loops_on_cycles; // It may never finish if includes form a cycle.
} FrontEnd;

typedef struct {
  char *file, *text;
  uint32_t line;
  RuleSet broken;
  bool live;
  bool is_assembly; // Then `text` is its instruction, and `broken` the rules that it puts in doubt.
} RelaxingPragma;

// What the files of one compile hold. Set the first group and zero the rest.
typedef struct {
  const Policy *policy;
  const FrontEnd *front_end;
  bool is_audited;  // The audit will read the code that comes out.
  bool takes_names; // For fpguard/math/takeover.h, it renames what no macro can.

  Strings options; // The compiler's, with their defines screened.
  bool is_cpp;
  RuleSet poisoned;      // The words of the pragmas that relax these are poisoned.
  bool unwatched;        // The compiler reads its headers unscreened.
  bool poison_cut_short; // It gave up under poison, before it had seen every pragma.
  LIST(RelaxingPragma) pragmas;
  Intrinsics intrinsics;
  bool uses_pragma_operator;
  bool uses_file_name;
  bool uses_bf16;
  // An option such as vectorize(enable) is outside any pragma, so a macro may put it into one.
  bool has_loose_loop_option;
  const char *clock_macro; // Such as "__TIME__", or NULL.
} SourceScreen;

// Comes first. It fills `options`, and notes what they bring: C++, and macros that matter.
void source_screen_begin(SourceScreen *screen, const Strings *options);
// Appends the lines that must come before the screened files.
void source_screen_prelude(const SourceScreen *screen, Text *out);
// Appends the text that the compiler should get. Of a `system` file, only the pragmas count.
// Fails with `limit` if there are more relaxing pragmas than any real source has.
bool source_screen(SourceScreen *screen, const char *file, bool system, const char *text,
                   size_t size, Text *out, Error *error);
// The compiler has reached whatever `marker` starts with. Gives what that marks, or NULL.
const RelaxingPragma *source_screen_note_live(SourceScreen *screen, const char *marker);
// The compiler's reads cannot be seen. Nothing tells which pragmas are live, so all count.
void source_screen_note_unwatched(SourceScreen *screen);
void source_screen_free(SourceScreen *screen);
