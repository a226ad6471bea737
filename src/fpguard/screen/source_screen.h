// The screen for source text. Only a compiler knows which lines are live, so the screen decides
// nothing: it rewrites each file so that a compile shows it, and keeps every line where it was.
//
// A relaxing pragma becomes a request for a marker, a file named SCREEN_MARKER and a number; or,
// where no pragma can ask for a file, a message with that name. Where the policy refuses
// approximate functions, SCREEN_RENAMED is put before their names, so that a live call of the
// built-in one fails to compile.
#ifndef GPULUA_FPGUARD_SCREEN_SOURCE_SCREEN_H
#define GPULUA_FPGUARD_SCREEN_SOURCE_SCREEN_H

#include "fpguard/options/options.h"

#define SCREEN_MARKER "gpulua_marker_"
#define SCREEN_RENAMED "gpulua_refused_"

typedef struct {
  char *file, *text;
  uint32_t line;
  RuleSet broken;
  bool live;
} RelaxingPragma;

typedef struct {
  char *file, *name;
  uint32_t line;
  bool approximate;
} IntrinsicUse;

// What the files of one compile hold. Set the first group and zero the rest.
typedef struct {
  const Policy *policy;
  const OptionTable *table;
  bool is_clang, is_cpp;

  LIST(RelaxingPragma) pragmas;
  LIST(IntrinsicUse) intrinsics;
  bool uses_pragma_operator;
  bool uses_file_name;
  // An option such as vectorize(enable) is outside any pragma, so a macro may put it into one.
  bool has_loose_loop_option;
  const char *clock_macro; // Such as "__TIME__", or NULL.
} SourceScreen;

// Appends the text that the compiler should get. Of a `system` file, only the pragmas count.
// Fails with `limit` if there are more relaxing pragmas than any real source has.
bool source_screen(SourceScreen *screen, const char *file, bool system, const char *text,
                   size_t size, Text *out, Error *error);
// Notes the macros in options that make a result depend on time or place, or may make a pragma.
void source_screen_options(SourceScreen *screen, const Strings *options);
// The compiler has reached whatever `marker` starts with. Returns whether that is a pragma's
// marker.
bool source_screen_note_live(SourceScreen *screen, const char *marker);
// Refuses the first live pragma or, if the policy overrides, appends a warning for each.
bool source_screen_judge(const SourceScreen *screen, Strings *warnings, Error *error);
void source_screen_free(SourceScreen *screen);

#endif
