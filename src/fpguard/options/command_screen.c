// The screen for a command that compiles host code too, and that must otherwise stay as it is.
#include "fpguard/options/command_line.h"
#include "fpguard/options/table.h"

#include <string.h>

typedef struct {
  const Policy *policy;
  const OptionTable *table;
  const VariableRow *variable; // The one whose words these are, or NULL.
  Screening *out;
} Screen;

static bool is_clang(const Screen *screen) {
  return screen->table == &hipcc_option_table;
}

// Clang gives an option to both sides, and the host's keeps it.
static bool keep_for_host(const Screen *screen, const Strings *words, Strings *kept) {
  const char *word = words->items[0];
  if (!is_clang(screen) || words->count > 1 || !strchr("fO", word[1]) || strstr(word, "gpu") ||
      strstr(word, "cuda") || strstr(word, "hip"))
    return false;
  if (strcmp(word, "-Ofast") == 0)
    strings_add(kept, "-O3");
  strings_add(kept, "-Xarch_host");
  strings_add(kept, word);
  return true;
}

// Appends what is left of the argument, and says whether that differs from it.
static bool judge(const Screen *screen, const CommandArgument *argument, Strings *kept) {
  const Policy *policy = screen->policy;
  bool is_opaque = screen->variable && screen->variable->kind == VARIABLE_OPAQUE;
  Option option = {.words = is_opaque ? argument->words : argument->relaxing,
                   .relaxes = argument->relaxes | (is_opaque ? RELAXES(KNOWN_OPTIONS) : 0)};
  RuleSet broken = option_breaks(&option, policy);
  if (!broken) {
    strings_add_all(kept, &argument->words);
    return false;
  }
  char *shown = strings_join(&option.words, " ");
  const char *place = screen->variable ? screen->variable->pattern : argument->file;
  char *subject =
      mem_format("option %s%s%s%s", shown, place ? " in " : "",
                 screen->variable ? "the environment variable " : "", place ? place : "");
  // The required options do not come after those of every variable.
  bool is_cancelled = argument->is_cancelled && !screen->variable;
  const char *how = "and dropped";
  if (is_cancelled) {
    how = "by the required options";
    strings_add_all(kept, &argument->words);
  } else if (keep_for_host(screen, &argument->words, kept)) {
    how = "for device code";
  } else if (!is_opaque) {
    strings_add_all(kept, &argument->harmless);
  }
  if (is_cancelled || policy->override)
    screening_override(screen->out, policy, broken, subject, shown, how);
  else
    screening_refuse(screen->out, broken, subject, shown, !policy->warnings_are_errors);
  free(subject);
  free(shown);
  return !is_cancelled;
}

// An options file stays one unless something in it must go. Says whether anything changed.
static bool judge_all(const Screen *screen, const CommandLine *line, Strings *kept) {
  const CommandArgument *argument = line->arguments.items, *end = argument + line->arguments.count;
  bool any_changed = false;
  while (argument < end) {
    const CommandArgument *first = argument;
    Strings words = {0};
    bool changed = false;
    for (; argument < end && argument->position == first->position; argument++)
      changed |= !argument->names_file && judge(screen, argument, &words);
    strings_add_all(kept, changed ? &words : &first->words);
    strings_free(&words);
    any_changed |= changed;
  }
  return any_changed;
}

// Each word keeps its quotes, so that they can be joined again.
static void split_variable(const char *text, Strings *words) {
  while (*(text += strspn(text, WHITE_SPACE))) {
    size_t size = 0;
    for (bool quoted = false; text[size] && (quoted || !strchr(WHITE_SPACE, text[size])); size++)
      quoted ^= text[size] == '"';
    strings_adopt(words, mem_substring(text, size));
    text += size;
  }
}

bool command_line_variables_add_sources(const OptionTable *table) {
  Strings words = {0};
  for (const VariableRow *row = table->variables; row->pattern; row++) {
    const char *value = row->kind == VARIABLE_OPTIONS ? getenv(row->pattern) : NULL;
    if (value)
      split_variable(value, &words);
  }
  strings_add(&words, "an input");
  CommandLine line = {0};
  Error error = {0}; // The screen then tells of it.
  bool adds = !command_line_sort(table, &words, NULL, &line, &error) || line.sources.count > 0;
  error_free(&error);
  command_line_free(&line);
  strings_free(&words);
  return adds;
}

static void judge_variable(const Screen *screen, const char *value) {
  const char *name = screen->variable->pattern;
  Strings words = {0}, kept = {0};
  CommandLine line = {0};
  Error error = {0};
  split_variable(value, &words);
  if (!command_line_sort(screen->table, &words, NULL, &line, &error)) {
    error_prefix(&error, "in the environment variable %s, ", name);
    screening_add(screen->out, 0, NULL, &error);
  } else if (judge_all(screen, &line, &kept)) {
    *LIST_ADD(&screen->out->environment) = (Pair){mem_string(name), strings_join(&kept, " ")};
  }
  command_line_free(&line);
  strings_free(&kept);
  strings_free(&words);
}

// The other rows serve gpulua's own builds, or depend on a version that is not known yet.
static void add_required(const Screen *screen, Strings *words) {
  // With -nogpulib, Clang calls one of them unused, which -Werror would make fatal.
  if (is_clang(screen))
    strings_add(words, "--start-no-unused-arguments");
  for (const Requirement *row = screen->table->requirements; row->words[0] || row->prelude; row++) {
    if (!row->keeps || (row->keeps & screen->policy->waived) || row->first_version)
      continue;
    for (const char *const *word = row->words; *word; word++) {
      if (is_clang(screen))
        strings_add(words, "-Xarch_device");
      strings_add(words, *word);
    }
  }
  if (is_clang(screen))
    strings_add(words, "--end-no-unused-arguments");
}

void command_line_screen(const Policy *policy, const OptionTable *table, const CommandLine *line,
                         Screening *out) {
  Screen screen = {policy, table, .out = out};
  judge_all(&screen, line, &out->passed);
  add_required(&screen, &out->passed);
  for (screen.variable = table->variables; screen.variable->pattern; screen.variable++) {
    VariableKind kind = screen.variable->kind;
    const char *value = getenv(screen.variable->pattern);
    if (value && (kind == VARIABLE_OPTIONS || kind == VARIABLE_OPAQUE))
      judge_variable(&screen, value);
  }
}

void command_line_screen_step(const Policy *policy, const OptionTable *table, const Strings *words,
                              Screening *out) {
  for (size_t i = 1; i < words->count; i++) {
    Option option = {.attached = words->items[i]};
    if (option.attached[0] == '-')
      option_look_up(table, &option);
    RuleSet broken = option.row ? option.relaxes & ~policy->waived & ~RELAXES(KNOWN_OPTIONS) : 0;
    if (!broken)
      continue;
    char *subject =
        mem_format("option %s, which the compiler hands to %s,", option.attached, words->items[0]);
    screening_refuse(out, broken, subject, option.attached, false);
    free(subject);
  }
}
