// `gpulua cc`: runs a build system's own compile command with its device code under the policy.
//
// The compiler's driver still decides every step. Only the one that compiles device code is taken
// over: its preprocessed source is screened and repaired, so host code never sees an edit.
#pragma once

#include "fpguard/options/command_line.h"

#define LAUNCHER_REFUSED 3

// Set the first group and zero the rest.
typedef struct {
  const Policy *policy;
  // If not NULL, gets the user's files, the source first, and says whether they may be compiled.
  bool (*accepts)(void *context, const Pairs *files, const char *backend, const char *arch);
  void *context;
  bool skips_rules; // The policy has custom rules about a build, of which there is none here.

  Strings warnings;
  Error error;     // Why gpulua stopped the compile. It may have others.
  char *directory; // For temporary files, and shared with the steps. NULL until there is one.
  bool owns_directory;
  Strings user_dirs; // Headers below these are the user's, even if they are marked as a system's.
} Launcher;

// Each of these takes a whole command, and gives an exit status, or minus the signal that ended it.
// Where the command has no device code, this process becomes the compiler.
int launcher_compile(Launcher *launcher, const Strings *command);
// For the process that nvcc starts as its step `cicc`.
int launcher_cicc(Launcher *launcher, const Strings *command);
// Runs any command, and passes on to it the signals that would end this process. If `output` is not
// NULL, it gets what the command prints, and the command has no input.
int launcher_run(Launcher *launcher, const Strings *command, Text *output);

// Whether no process of this compile has had this message, as one for another architecture may.
bool launcher_is_news(const Launcher *launcher, const char *message);
void launcher_free(Launcher *launcher);

// The rest is for this folder.

int nvcc_launch(Launcher *launcher, const Strings *command);
// `original` is the command as it was given. `screening` counts only if there is device code.
int clang_launch(Launcher *launcher, const Strings *command, const Strings *original,
                 const Screening *screening);
// Takes the findings, and says whether the compile may go on.
bool launcher_take(Launcher *launcher, const Screening *screening);
// Says that `rules` are unverified, unless they are waived. Returns false if the policy makes that
// an error.
bool launcher_doubt(Launcher *launcher, RuleSet rules, const char *why);
bool launcher_warn(Launcher *launcher, const char *message);
// Hands on what a compiler printed.
void launcher_relay(const Text *output);
