// The screen for compiler options, defines and the environment variables that drivers read.
#pragma once

#include "fpguard/ceiling.h"
#include "fpguard/verdict.h"

// The end of an error's message.
#define UNLINKED_CODE                                                                              \
  "code that must be linked before it can run, and gpulua links nothing; leave the option out, "   \
  "and put all the files in one program"

extern const OptionTable opencl_option_table, hip_option_table, cuda_option_table;
// Give these two what command_line_sort has sorted, since only that reads lists and options files.
extern const OptionTable nvcc_option_table, hipcc_option_table;

// The screen's verdict. All zeroes is empty, and everything is owned.
typedef struct {
  // For people: the caller's options that were kept, then the architecture and the required ones.
  Strings effective;
  // For the compiler: `effective` less what the next three fields carry. It names no path.
  Strings passed;
  Strings include_dirs; // From options, then from variables such as CPATH.
  Strings forced_includes;
  Text macros; // #define and #undef lines, for -D and -U where options cannot carry any text.
  // Lines that must come before all source, such as a pragma that stops contraction.
  Text prelude;
  // Each set variable that can change what this compiler does, sorted. They belong in the key.
  Pairs environment;
  // Why no key can cover this build: an option leads the compiler to a file unseen. Or NULL.
  char *uncacheable;
  Strings warnings;            // Overridden options, and rules that are neither kept nor waived.
  LIST(Error) violations;      // `fp_policy` errors; `usage` or `limit` for a malformed list.
  LIST(RuleSet) broken;        // The rules that each violation breaks.
  RuleSet disproved, unprobed; // On an untested toolchain, what the probes broke or left out.
} Screening;

// Needs no device and no compiler. `defines` may be NULL.
void fpguard_screen(const Policy *policy, const FpTarget *target, const Strings *options,
                    const Pairs *defines, Screening *out);
// `findings` has, for each rule that the probes of an untested toolchain checked, how it broke or
// "". If they could not run, it has the cause under FINDINGS_FAILURE.
#define FINDINGS_FAILURE "failure"
void fpguard_screen_findings(const Policy *policy, const FpTarget *target, const char *toolchain,
                             const Pairs *findings, Screening *out);
// Whether it found no violation. Otherwise `error` gets them all, with the advice that `ceiling`
// admits.
bool screening_passes(const Screening *screening, const Ceiling *ceiling, Error *error);
void screening_free(Screening *screening);

// The check beside each compiler's one call site. It fails unless the complete list relaxes no
// enforced rule and holds every required option, and so catches a flag added after the screen.
bool fpguard_verify(const Policy *policy, const FpTarget *target, const Strings *options,
                    Error *error);

// Whether a worker must not inherit this variable, because the screen has turned it into
// `include_dirs`.
bool fpguard_consumes_variable(const FpTarget *target, const char *name);

// What options do, whatever the policy and the environment.
typedef struct {
  RuleSet relaxed;
  RuleSet refused; // Those of `relaxed` that the required options do not restore.
  bool listed;     // The table has a row for every option,
  bool native;     // and each is this compiler's own, not just one that it might let through.
} OptionEffect;

// Fails on a malformed list.
bool fpguard_effect(const OptionTable *table, const Strings *options, OptionEffect *effect,
                    Error *error);
// Appends the compiler's own options. One that takes a value ends where the value starts.
void fpguard_option_names(const OptionTable *table, Strings *names);

// Splits like a shell, without expansion, and appends the words.
bool options_split(const char *line, Strings *words, Error *error);
