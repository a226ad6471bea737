// Sorts a whole command line of nvcc, hipcc or Clang, as a build system writes it.
#pragma once

#include "fpguard/options/options.h"

// One input, or one option with its value. Everything is owned.
typedef struct {
  Strings words; // As they were written.
  size_t
      position; // That of the word of the command line that it starts at, or that names its file.
  char *file;   // The options file that it is in, or NULL.
  Strings relaxing;  // The words, or the elements of its list, that relax a rule,
  RuleSet relaxes;   // and those rules. An option is not unknown just because it needs a linker.
  Strings harmless;  // The other elements of its list, each as an option of its own.
  bool is_cancelled; // The required options undo what it relaxes.
  bool names_file;   // It is an options file, whose arguments follow.
} CommandArgument;

// All zeroes is empty, and everything is owned. Paths are as they were written.
typedef struct {
  Strings sources;       // The inputs that have device code.
  Strings inputs;        // The others: host sources, objects and libraries.
  char *output;          // NULL if none is named.
  Strings architectures; // Such as "sm_90", "compute_90", "native" or "gfx90a:xnack-", once each.
  // For fpguard_screen: each element of a list is an option of its own.
  Strings device_options;
  Strings host_options; // As they were written, with those that choose steps and dependency files.
  Strings files;        // The options files that were read.
  bool needs_linking;   // It asks for relocatable device code. That option is in neither list.
  LIST(CommandArgument) arguments; // All of it, in order.
} CommandLine;

// The table for a compiler's name or path, or NULL if it is none of nvcc, hipcc and Clang.
const OptionTable *command_line_table(const char *compiler);

// `words` follow the compiler's name. Options files are found from `directory`, or for NULL from
// the current one. Fails with `usage` if one cannot be read or a value is missing; free `out`
// either way.
bool command_line_sort(const OptionTable *table, const Strings *words, const char *directory,
                       CommandLine *out, Error *error);
void command_line_free(CommandLine *line);

// Whether a variable such as NVCC_APPEND_FLAGS names a source, or makes the other inputs sources.
bool command_line_variables_add_sources(const OptionTable *table);
// Holds the device code of a build system's command to the policy, and leaves its host code alone.
// It fills the violations and warnings of `out`, and also:
// - `passed`, with the words to run: `line` less what relaxes a rule, then the required options.
// - `environment`, with the variables that must change in the same way.
void command_line_screen(const Policy *policy, const OptionTable *table, const CommandLine *line,
                         Screening *out);
// Refuses what relaxes a rule among the words that a driver gives to one of its own steps. Those
// may come from where no screen looks, such as a wrapper script.
void command_line_screen_step(const Policy *policy, const OptionTable *table, const Strings *words,
                              Screening *out);
