// Records what the screens of options and of the environment find.
#include "fpguard/options/table.h"

#include <string.h>

RuleSet option_breaks(const Option *option, const Policy *policy) {
  bool trusted = true;
  for (size_t i = 0; i < option->words.count; i++)
    trusted = trusted && strings_contain(&policy->trusted, option->words.items[i]);
  return option->relaxes & ~policy->waived & ~(trusted ? RELAXES(KNOWN_OPTIONS) : 0);
}

void screening_add(Screening *out, RuleSet broken, const char *option, Error *error) {
  if (option)
    error->option = mem_string(option);
  *LIST_ADD(&out->broken) = broken;
  error_move(LIST_ADD(&out->violations), error);
}

void screening_refuse(Screening *out, RuleSet broken, const char *subject, const char *option,
                      bool overridable) {
  Text advice = {0};
  if (broken == RELAXES(KNOWN_OPTIONS))
    text_format(&advice, "\n  gpu.policy{ trust = { \"%s\" } }, which vouches for just this option",
                option);
  text_add(&advice, overridable ? RULES_OVERRIDE_ADVICE : "");
  Error error = {0};
  rules_refuse(broken, subject, text_string(&advice), &error);
  screening_add(out, broken, option, &error);
  text_free(&advice);
}

void screening_refuse_unlinked(Screening *out, const Option *option, const char *variable) {
  Error error = {0};
  char *shown = strings_join(&option->words, " ");
  error_format(&error, ERROR_USAGE, "option %s%s%s asks for " UNLINKED_CODE, shown,
               variable ? " in the environment variable " : "", variable ? variable : "");
  screening_add(out, 0, shown, &error);
  free(shown);
}

// A worker's directory is empty, so a name without a slash leads at most along the include path.
void screening_note_file(Screening *out, const Option *option) {
  bool names_file = strchr(option->attached, '/') || option_kind(option) == OPTION_FORCED_INCLUDE;
  if (out->uncacheable || !(option->relaxes & RELAXES(KNOWN_OPTIONS)) || !names_file)
    return;
  char *shown = strings_join(&option->words, " ");
  out->uncacheable = mem_format("gpulua cannot see what the compiler reads for option %s", shown);
  free(shown);
}

bool screening_passes(const Screening *screening, const Ceiling *ceiling, Error *error) {
  if (screening->violations.count == 0)
    return true;
  error_free(error);
  for (size_t i = 0; i < screening->violations.count; i++) {
    Error violation = {0};
    error_copy(&violation, &screening->violations.items[i]);
    error_add(error, &violation);
  }
  ceiling_amend_advice(ceiling, error);
  return false;
}

void screening_free(Screening *screening) {
  strings_free(&screening->effective);
  strings_free(&screening->passed);
  strings_free(&screening->include_dirs);
  strings_free(&screening->forced_includes);
  text_free(&screening->macros);
  text_free(&screening->prelude);
  pairs_free(&screening->environment);
  free(screening->uncacheable);
  strings_free(&screening->warnings);
  for (size_t i = 0; i < screening->violations.count; i++)
    error_free(&screening->violations.items[i]);
  free(screening->violations.items);
  free(screening->broken.items);
  *screening = (Screening){0};
}
