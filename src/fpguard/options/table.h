// The rows that describe a compiler, and the reading of options against them. Private to fpguard.
#pragma once

#include "fpguard/options/options.h"

#define WHITE_SPACE " \t\n\r\v\f"

// RELAXES(DENORMALS) is that rule as a set.
#define RELAXES(rule) RULE_BIT(RULE_##rule)
#define RELAXES_UNSAFE_MATH                                                                        \
  (RELAXES(CONTRACTION) | RELAXES(REASSOCIATION) | RELAXES(DIV_SQRT) | RELAXES(DENORMALS) |        \
   RELAXES(SIGNED_ZEROS) | RELAXES(APPROX_FUNCTIONS))
#define RELAXES_FAST_MATH (RELAXES_UNSAFE_MATH | RELAXES(FINITE_MATH))

typedef enum {
  OPTION_FLAG,
  OPTION_CANCELLED, // The required options, which come after it, undo what it relaxes.
  OPTION_ARCH,
  OPTION_IGNORED,  // Harmless, but the compiler would reject it.
  OPTION_UNLINKED, // Asks for code that no driver loads until it is linked.
  // The next four are for an offline compiler's driver. Device code does not depend on them.
  OPTION_HOST, // For host code, the linker, or the choice of steps and of their files.
  OPTION_OUTPUT,
  OPTION_LANGUAGE,
  OPTION_FILE, // Names a file of more options, which only command_line_sort reads.
  // The values of the rest are the user's own text.
  OPTION_DEFINE,
  OPTION_UNDEFINE,
  OPTION_INCLUDE_DIR,
  OPTION_SYSTEM_DIR,
  OPTION_FORCED_INCLUDE,
} OptionKind;

// In a pattern, a last `*` stands for any text and a last `#` for a number. The first row that
// matches counts, and every list of rows ends with a zeroed one.
typedef struct {
  const char *pattern;
  RuleSet relaxes;
  OptionKind kind;
  int first_version; // If not 0, it is left out for older compilers, which would reject it.
} OptionRow;

#define ALLOW(pattern)                                                                             \
  { pattern, .kind = OPTION_FLAG }
#define HOST(pattern)                                                                              \
  { pattern, .kind = OPTION_HOST }
#define UNLINKED(pattern)                                                                          \
  { pattern, RELAXES(KNOWN_OPTIONS), .kind = OPTION_UNLINKED }
// For a compiler's internal spelling of a relaxation, which only a pass-through option can carry.
#define INNER(pattern, rules)                                                                      \
  { pattern, .relaxes = RELAXES(KNOWN_OPTIONS) | (rules) }

// Options or source lines that every compile gets, unless `keeps` is waived or unsupported.
typedef struct {
  RuleSet keeps;        // Empty for what gpulua itself needs.
  const char *words[5]; // Ends with NULL.
  const char *prelude;
  int first_version, last_version; // 0 for no bound.
  const char *arch_prefix;         // NULL for every architecture.
} Requirement;

typedef enum {
  VARIABLE_KEYED,   // Changes the compiler's output, within the rules.
  VARIABLE_IGNORED, // Does not change it.
  VARIABLE_OPTIONS, // Holds options for the compiler.
  VARIABLE_OPAQUE,  // Holds anything else that gpulua cannot judge.
  VARIABLE_SWITCH,  // Relaxes rules unless it is false.
  VARIABLE_GUARD,   // Relaxes rules if it is read as the number 0.
  VARIABLE_PATH,    // Lists include directories.
} VariableKind;

typedef struct {
  const char *pattern;
  const char *compiler; // Part of the name of the compiler that reads it, or NULL for all.
  VariableKind kind;
  RuleSet relaxes;
} VariableRow;

struct OptionTable {
  // Both end with NULL. The foreign rows are other compilers' options, which this one may honour.
  const OptionRow *own_rows[5], *foreign_rows[3];
  // The options whose value may be the next word, as they are spelt when the value is attached.
  const char *const *valued;
  // Those of `valued` whose value is a list with commas. May be NULL.
  const char *const *listed;
  const OptionRow *macros; // Macros that relax a rule when they are defined. May be NULL.
  const Requirement *requirements;
  const VariableRow *variables;
  const char *arch_option;
  bool any_dashes; // One leading dash is as good as two.
  // The driver gets one string and splits it by rules of its own, so no user's text may be in it.
  bool joins_options;
};

// What each offline compiler shares with its vendor's library.
extern const OptionRow cuda_rows[], cuda_inner_rows[], cuda_macros[], hip_rows[], hip_macros[];
extern const Requirement cuda_requirements[], hip_requirements[];
// clang-format off
#define CUDA_VALUED                                                                                \
  "--fmad=", "--ftz=", "--prec-div=", "--prec-sqrt=", "--gpu-architecture=", "-arch=",             \
  "--define-macro=", "-D", "--undefine-macro=", "-U", "--include-path=", "-I", "-isystem=",        \
  "--pre-include=", "-include=", "--std=", "--relocatable-device-code=", "-rdc=", "--dopt=",       \
  "--Ofast-compile=", "-Ofc=", "--maxrregcount=", "--diag-error=", "--diag-suppress=",             \
  "--diag-warn=", "--ptxas-options=", "-Xptxas=", "-Xnvvm="
// clang-format on

// What the compilers that are built on Clang share.
extern const OptionRow clang_common_rows[], clang_math_rows[], opencl_math_rows[],
    clang_inner_rows[];
#define CLANG_VALUED                                                                               \
  "-D", "--define-macro=", "-U", "--undefine-macro=", "-I", "--include-directory=", "-iquote",     \
      "-isystem", "-idirafter", "-include",                                                        \
      "--include=", "-include-pch=", "-Xclang=", "-Xpreprocessor=", "-Xarch_device=",              \
      "-Xarch_host=", "-Xlinker=", "-Xassembler=", "-mllvm=", "--config="
// clang-format off
#define COMGR_VARIABLES(compiler)                                                                  \
  {"AMD_COMGR_DRIVER_OPTIONS_APPEND", compiler, .kind = VARIABLE_OPTIONS},                         \
  {"AMD_COMGR_CACHE*", compiler, .kind = VARIABLE_IGNORED},                                        \
  {"AMD_COMGR_SAVE_*", compiler, .kind = VARIABLE_IGNORED},                                        \
  {"AMD_COMGR_REDIRECT_LOGS", compiler, .kind = VARIABLE_IGNORED},                                 \
  {"AMD_COMGR_EMIT_VERBOSE_LOGS", compiler, .kind = VARIABLE_IGNORED},                             \
  {"AMD_COMGR_TIME_STATISTICS", compiler, .kind = VARIABLE_IGNORED},                               \
  {"AMD_COMGR_*", compiler, .kind = VARIABLE_KEYED}
// clang-format on

// One option, with its value. All zeroes is empty.
typedef struct {
  Strings words;
  char *attached;       // As one word.
  const OptionRow *row; // NULL if the table has none.
  bool native;
  char *value; // Only where it is the user's text.
  RuleSet relaxes;
} Option;

typedef LIST(Option) Options;

static inline OptionKind option_kind(const Option *option) {
  return option->row ? option->row->kind : OPTION_FLAG;
}

// Appends the options in `items`. With `as_driver`, white space separates words even inside a
// define or a path. After a `usage` or `limit` error, `out` holds the options before the fault.
bool options_parse(const OptionTable *table, const Strings *items, bool as_driver, Options *out,
                   Error *error);
void options_free(Options *options);
void option_free(Option *option);
// If `word` takes the next word as its value, gives the spelling to which a value is attached.
const char *option_valued(const OptionTable *table, const char *word);
// Fills `row`, `native` and `relaxes` from `attached`, and gives the part of that which the row's
// `*` stands for.
const char *option_look_up(const OptionTable *table, Option *option);

bool pattern_matches(const char *pattern, const char *text, size_t size);
// The rules relaxed by options or macros that are named anywhere inside `text`.
RuleSet options_carried(const OptionTable *table, const char *text);
// The rules relaxed by defining the macro whose name starts `definition`.
RuleSet macro_relaxes(const OptionTable *table, const char *definition);
// The rules that `option` relaxes although the policy enforces them.
RuleSet option_breaks(const Option *option, const Policy *policy);

// Warns that an option is overridden, in the way that `how` says, or records that the policy makes
// this a violation.
void screening_override(Screening *out, const Policy *policy, RuleSet broken, const char *subject,
                        const char *option, const char *how);
// Records a violation and leaves `error` empty. `option` may be NULL.
void screening_add(Screening *out, RuleSet broken, const char *option, Error *error);
// Records a violation by `subject`, such as "option -Ofast".
void screening_refuse(Screening *out, RuleSet broken, const char *subject, const char *option,
                      bool overridable);
// Records a violation by an OPTION_UNLINKED, which no policy lets through. `variable` may be NULL.
void screening_refuse_unlinked(Screening *out, const Option *option, const char *variable);
// Notes an option that the compiler will get, if it may name a file that the watch would not see.
void screening_note_file(Screening *out, const Option *option);
// Adds the environment's violations, include directories and part of the key.
void screen_environment(const Policy *policy, const FpTarget *target, Screening *out);
