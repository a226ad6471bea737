#include "fpguard/ceiling.h"

#include <string.h>

void ceiling_set(Ceiling *ceiling, const char *file, const Policy *policy) {
  free(ceiling->file);
  ceiling->file = mem_string(file);
  policy_copy(&ceiling->policy, policy);
}

void ceiling_free(Ceiling *ceiling) {
  free(ceiling->file);
  policy_free(&ceiling->policy);
}

Policy ceiling_strict_policy(const Ceiling *ceiling) {
  return (Policy){.refuse_intrinsics = ceiling->policy.refuse_intrinsics,
                  .warnings_are_errors = ceiling->policy.warnings_are_errors,
                  .reproducible = ceiling->policy.reproducible};
}

static bool check_waivers(const Policy *policy, const Policy *ceiling, Error *error) {
  RuleSet beyond = policy->waived & ~ceiling->waived;
  if (!beyond || (policy->for_experiment && ceiling->allows_experiments))
    return true;
  char *rules = rules_phrase(beyond);
  if (policy->for_experiment)
    error_format(error, ERROR_FP_POLICY,
                 "lets no experiment waive %s, unless it says experiments = true", rules);
  else
    error_format(error, ERROR_FP_POLICY, "lets no script waive %s", rules);
  error->rule = mem_string(rule_name(rules_foremost(beyond)));
  free(rules);
  return false;
}

static bool check_trust(const Policy *policy, const Policy *ceiling, Error *error) {
  if (ceiling->waived & RULE_BIT(RULE_KNOWN_OPTIONS))
    return true;
  for (size_t i = 0; i < policy->trusted.count; i++) {
    const char *option = policy->trusted.items[i];
    if (!strings_contain(&ceiling->trusted, option)) {
      error_format(error, ERROR_FP_POLICY, "lets no script trust the option %s", option);
      error->rule = mem_string(rule_name(RULE_KNOWN_OPTIONS));
      error->option = mem_string(option);
      return false;
    }
  }
  return true;
}

static bool check_settings(const Policy *policy, const Policy *ceiling, Error *error) {
  const char *loosened =
      ceiling->refuse_intrinsics && !policy->refuse_intrinsics       ? "intrinsics = \"allow\""
      : ceiling->warnings_are_errors && !policy->warnings_are_errors ? "warnings = \"warn\""
      : ceiling->reproducible && !policy->reproducible               ? "reproducible = false"
      : policy->allows_binaries && !ceiling->allows_binaries         ? "binaries = true"
      : policy->allows_experiments && !ceiling->allows_experiments   ? "experiments = true"
                                                                     : NULL;
  return !loosened || FAIL(error, ERROR_FP_POLICY, "lets no script say %s", loosened);
}

bool ceiling_admits(const Ceiling *ceiling, const Policy *policy, Error *error) {
  const Policy *most = &ceiling->policy;
  if (!ceiling->file || (check_waivers(policy, most, error) && check_trust(policy, most, error) &&
                         check_settings(policy, most, error)))
    return true;
  error_prefix(error, "the project's policy %s ", ceiling->file);
  return false;
}

bool ceiling_admits_binaries(const Ceiling *ceiling, Error *error) {
  return !ceiling->file || ceiling->policy.allows_binaries ||
         FAIL(error, ERROR_FP_POLICY,
              "the project's policy %s forbids programs made from binaries, whose arithmetic "
              "cannot be verified, unless it says binaries = true",
              ceiling->file);
}

static void amend_advice(const Ceiling *ceiling, Error *error) {
  RuleSet forbidden = error->waivers & RULES_ALL & ~ceiling->policy.waived;
  const char *start = forbidden ? strstr(error->message, RULES_WAIVER_ADVICE) : NULL;
  if (!start)
    return;
  const char *end = start + strlen(RULES_WAIVER_ADVICE);
  while (starts_with(end, "\n  "))
    end = strchrnul(end + 1, '\n');
  Text message = {0};
  char *rules = rules_phrase(forbidden);
  text_format(&message, "%.*s\nThe project's policy %s allows no waiver of %s.",
              (int)(start - error->message), error->message, ceiling->file, rules);
  if (forbidden == RULE_BIT(RULE_KNOWN_OPTIONS) && error->option &&
      strings_contain(&ceiling->policy.trusted, error->option))
    text_format(&message, "\nIt does allow gpu.policy{ trust = { \"%s\" } }.", error->option);
  text_add(&message, end);
  free(rules);
  free(error->message);
  error->message = text_take(&message);
  error->waivers = 0;
}

void ceiling_amend_advice(const Ceiling *ceiling, Error *error) {
  for (size_t i = 0; ceiling->file && i <= error->others.count; i++)
    amend_advice(ceiling, error_at(error, i));
}
