// The screen for the environment variables that compilers read.
#include "fpguard/options/table.h"

#include <limits.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

static bool is_read_by(const VariableRow *row, const FpTarget *target) {
  return !row->compiler || !target->compiler || strstr(target->compiler, row->compiler);
}

static const VariableRow *find_variable(const FpTarget *target, const char *name, size_t size) {
  for (const VariableRow *row = target->table->variables; row->pattern; row++)
    if (row->pattern[0] == name[0] && pattern_matches(row->pattern, name, size) &&
        is_read_by(row, target))
      return row;
  return NULL;
}

bool fpguard_consumes_variable(const FpTarget *target, const char *name) {
  const VariableRow *row = find_variable(target, name, strlen(name));
  return row && row->kind == VARIABLE_PATH;
}

// Never overridden, since the driver also reads the variable in the script's own process.
static void refuse(RuleSet broken, const char *name, const char *option, Screening *out) {
  char *subject = mem_format("%s in the environment variable %s", option, name);
  screening_refuse(out, broken, subject, option, false);
  free(subject);
}

// A driver puts these after the required options, so none of them is cancelled.
static void screen_listed_options(const Policy *policy, const OptionTable *table,
                                  const Pair *variable, RuleSet each_relaxes, Screening *out) {
  char *value = variable->value;
  Strings items = {.items = &value, .count = 1};
  Options options = {0};
  Error error = {0};
  options_parse(table, &items, true, &options, &error);
  for (size_t i = 0; i < options.count; i++) {
    Option *option = &options.items[i];
    option->relaxes |= each_relaxes;
    // A header that is forced from here is read before the watch begins, and so is not screened.
    if (option_kind(option) == OPTION_ARCH || option_kind(option) == OPTION_FORCED_INCLUDE)
      option->relaxes |= RELAXES(KNOWN_OPTIONS);
    // Here a define or a path does reach the driver, which may find an option inside it.
    if (option->value)
      option->relaxes |= options_carried(table, option->value);
    screening_note_file(out, option);
    RuleSet broken = option_breaks(option, policy);
    if (option_kind(option) == OPTION_UNLINKED) {
      screening_refuse_unlinked(out, option, variable->name);
    } else if (broken) {
      char *shown = strings_join(&option->words, " ");
      refuse(broken, variable->name, shown, out);
      free(shown);
    }
  }
  if (error.kind) {
    error_prefix(&error, "in the environment variable %s, ", variable->name);
    screening_add(out, 0, NULL, &error);
  }
  options_free(&options);
}

static bool is_false(const char *value) {
  return !*value || strcmp(value, "0") == 0 || strcasecmp(value, "false") == 0;
}

// As in Clang, an empty element is the current directory, but an empty list has no elements.
static void add_directories(const char *list, Strings *directories) {
  for (bool more = *list; more; list++) {
    size_t size = strcspn(list, ":");
    strings_adopt(directories, size ? mem_substring(list, size) : mem_string("."));
    list += size;
    more = *list;
  }
}

static void screen_variable(const Policy *policy, const OptionTable *table, const VariableRow *row,
                            const Pair *variable, Screening *out) {
  RuleSet broken = row->relaxes & ~policy->waived;
  if (row->kind == VARIABLE_OPTIONS)
    screen_listed_options(policy, table, variable, row->relaxes, out);
  else if (row->kind == VARIABLE_OPAQUE)
    screen_listed_options(policy, table, variable, row->relaxes | RELAXES(KNOWN_OPTIONS), out);
  else if (broken && (row->kind == VARIABLE_GUARD ? strtol(variable->value, NULL, 10) == 0
                                                  : !is_false(variable->value)))
    refuse(broken, variable->name, variable->value, out);
}

void screen_environment(const Policy *policy, const FpTarget *target, Screening *out) {
  bool starts_a_row[UCHAR_MAX + 1] = {0};
  for (const VariableRow *row = target->table->variables; row->pattern; row++)
    starts_a_row[(unsigned char)row->pattern[0]] = true;
  for (char **entry = environ; entry && *entry; entry++) {
    if (!starts_a_row[(unsigned char)**entry])
      continue;
    size_t size = strcspn(*entry, "=");
    const VariableRow *row = (*entry)[size] ? find_variable(target, *entry, size) : NULL;
    if (!row || row->kind == VARIABLE_IGNORED || row->kind == VARIABLE_PATH)
      continue;
    Pair *variable = LIST_ADD(&out->environment);
    *variable = (Pair){mem_substring(*entry, size), mem_string(*entry + size + 1)};
    screen_variable(policy, target->table, row, variable, out);
  }
  pairs_sort(&out->environment);

  // The table's order is the order of the search.
  for (const VariableRow *row = target->table->variables; row->pattern; row++) {
    const char *list =
        row->kind == VARIABLE_PATH && is_read_by(row, target) ? getenv(row->pattern) : NULL;
    if (list)
      add_directories(list, &out->include_dirs);
  }
}
