#include "base/limits.h"
#include "fpguard/options/table.h"

#include <string.h>

// Takes over `message`.
static void warn(const Policy *policy, RuleSet rules, const char *option, char *message,
                 Screening *out) {
  Error error = {0};
  if (!policy_warn(policy, rules, message, &out->warnings, &error))
    screening_add(out, rules, option, &error);
}

void screening_override(Screening *out, const Policy *policy, RuleSet broken, const char *subject,
                        const char *option, const char *how) {
  char *rules = rules_phrase(broken);
  warn(policy, broken, option, mem_format("%s is overridden %s, to keep %s", subject, how, rules),
       out);
  free(rules);
}

static bool is_cancelled(const Option *option, const FpTarget *target) {
  return option_kind(option) == OPTION_CANCELLED && !(option->relaxes & target->unsupported);
}

// Reports whatever the policy has against an option, and says whether the option stays.
static bool judge(const Policy *policy, const FpTarget *target, const Option *option,
                  Screening *out) {
  RuleSet broken = option_breaks(option, policy);
  if (!broken)
    return true;
  bool cancelled = is_cancelled(option, target);
  char *shown = strings_join(&option->words, " ");
  char *subject = mem_format("option %s", shown);
  if (cancelled || policy->override)
    screening_override(out, policy, broken, subject, shown,
                       cancelled ? "by the required options" : "and dropped");
  else
    screening_refuse(out, broken, subject, shown, !policy->warnings_are_errors);
  free(subject);
  free(shown);
  return cancelled;
}

static void add_macro_line(const Option *option, Text *macros) {
  const char *value = option->value;
  int name_size = (int)strcspn(value, "=");
  if (option->row->kind == OPTION_UNDEFINE)
    text_format(macros, "#undef %s\n", value);
  else
    text_format(macros, "#define %.*s %s\n", name_size, value,
                value[name_size] ? value + name_size + 1 : "1");
}

static void keep(const FpTarget *target, const Option *option, Strings *system_dirs,
                 Screening *out) {
  OptionKind kind = option_kind(option);
  if (kind == OPTION_IGNORED || (kind >= OPTION_HOST && kind <= OPTION_LANGUAGE) ||
      (option->row && target->version && target->version < option->row->first_version))
    return;
  strings_add_all(&out->effective, &option->words);
  screening_note_file(out, option);
  if (kind == OPTION_INCLUDE_DIR)
    strings_add(&out->include_dirs, option->value);
  else if (kind == OPTION_SYSTEM_DIR)
    strings_add(system_dirs, option->value);
  else if (kind == OPTION_FORCED_INCLUDE)
    strings_add(&out->forced_includes, option->value);
  else if (option->value && target->table->joins_options)
    add_macro_line(option, &out->macros);
  else if (option->value) // One word, so that no compiler can take the value for an option.
    strings_adopt(&out->passed,
                  mem_format("-%c%s", kind == OPTION_DEFINE ? 'D' : 'U', option->value));
  else
    strings_add_all(&out->passed, &option->words);
}

static void reject_architecture(const Option *option, Screening *out) {
  Error error = {0};
  char *shown = strings_join(&option->words, " ");
  error_format(
      &error, ERROR_USAGE,
      "option %s chooses an architecture; give that to gpu.context instead, as in "
      "gpu.context(\"hip:gfx90a\") or gpu.context{ device = \"cuda:0\", arch = \"sm_90\" }",
      shown);
  screening_add(out, 0, shown, &error);
  free(shown);
}

static void screen_options(const Policy *policy, const FpTarget *target, const Strings *items,
                           Screening *out) {
  Options options = {0};
  Strings system_dirs = {0};
  Error error = {0};
  options_parse(target->table, items, false, &options, &error);
  if (options.count > LIMIT_LIST_ITEMS) {
    error_format(&error, ERROR_LIMIT, "there are more than %zu options", LIMIT_LIST_ITEMS);
    options_free(&options);
  }
  for (size_t i = 0; i < options.count; i++) {
    const Option *option = &options.items[i];
    bool is_dropped = policy->override && option_breaks(option, policy);
    if (option_kind(option) == OPTION_ARCH)
      reject_architecture(option, out);
    else if (option_kind(option) == OPTION_UNLINKED && !is_dropped)
      screening_refuse_unlinked(out, option, NULL);
    else if (judge(policy, target, option, out))
      keep(target, option, &system_dirs, out);
  }
  if (error.kind)
    screening_add(out, 0, NULL, &error);
  strings_add_all(&out->include_dirs, &system_dirs);
  strings_free(&system_dirs);
  options_free(&options);
}

// The defines are the script's own, so there is nothing of other people's to override.
static void screen_defines(const Policy *policy, const OptionTable *table, const Pairs *defines,
                           Screening *out) {
  for (size_t i = 0; i < defines->count; i++) {
    const char *name = defines->items[i].name;
    RuleSet broken = macro_relaxes(table, name) & ~policy->waived;
    if (broken) {
      char *subject = mem_format("the define %s", name);
      screening_refuse(out, broken, subject, name, false);
      free(subject);
    }
  }
}

static bool applies(const Requirement *requirement, const Policy *policy, const FpTarget *target) {
  return !(requirement->keeps & (policy->waived | verdict_unkept(policy, target))) &&
         target->version >= requirement->first_version &&
         (!requirement->last_version || target->version <= requirement->last_version) &&
         (!requirement->arch_prefix ||
          (target->arch && starts_with(target->arch, requirement->arch_prefix)));
}

// The architecture comes first: a trusted option that wants a value then swallows no rule's option.
static void add_required(const Policy *policy, const FpTarget *target, Strings *words,
                         Text *prelude) {
  const OptionTable *table = target->table;
  if (target->arch && table->arch_option)
    strings_adopt(words, mem_join(table->arch_option, target->arch));
  for (const Requirement *row = table->requirements; row->words[0] || row->prelude; row++) {
    if (!applies(row, policy, target))
      continue;
    for (const char *const *word = row->words; *word; word++)
      strings_add(words, *word);
    if (row->prelude && prelude)
      text_add(prelude, row->prelude);
  }
}

static void warn_of_unkept(const Policy *policy, const FpTarget *target, Screening *out) {
  for (Rule rule = 0; target->compiler && rule < RULE_COUNT; rule++) {
    RuleState state = verdict_on_rule(policy, target, &(Caveats){0}, rule);
    if (state == RULE_UNSUPPORTED || state == RULE_UNVERIFIED)
      warn(policy, RULE_BIT(rule), NULL,
           mem_format("the rule %s is %s on this device of %s: %s", rule_name(rule),
                      rule_state_name(state), target->compiler, rule_texts[rule].consequence),
           out);
  }
}

void fpguard_screen_findings(const Policy *policy, const FpTarget *target, const char *toolchain,
                             const Pairs *findings, Screening *out) {
  for (Rule rule = 0; rule < RULE_COUNT; rule++) {
    if (verdict_on_rule(policy, target, &(Caveats){0}, rule) != RULE_ENFORCED)
      continue;
    const char *found = pairs_get(findings, rule_name(rule));
    if (!found) {
      out->unprobed |= RULE_BIT(rule);
    } else if (*found) {
      out->disproved |= RULE_BIT(rule);
      warn(policy, RULE_BIT(rule), NULL,
           mem_format("the rule %s is unsupported on %s, where a probe broke it: %s",
                      rule_name(rule), toolchain, found),
           out);
    }
  }
  if (!out->unprobed)
    return;
  const char *cause = pairs_get(findings, FINDINGS_FAILURE);
  char *rules = rules_phrase(out->unprobed);
  warn(policy, out->unprobed, NULL,
       mem_format("gpulua has not been tested with %s, and its probes leave %s unverified%s%s",
                  toolchain, rules, cause ? ": " : "", cause ? cause : ""),
       out);
  free(rules);
}

void fpguard_screen(const Policy *policy, const FpTarget *target, const Strings *options,
                    const Pairs *defines, Screening *out) {
  screen_options(policy, target, options, out);
  if (defines)
    screen_defines(policy, target->table, defines, out);
  screen_environment(policy, target, out);
  warn_of_unkept(policy, target, out);

  size_t own = out->effective.count;
  add_required(policy, target, &out->effective, &out->prelude);
  for (size_t i = own; i < out->effective.count; i++)
    strings_add(&out->passed, out->effective.items[i]);
}

// Finds the last place where `list` holds all of `run`, in order and together.
static bool find_run(const Strings *list, const Strings *run, size_t *start) {
  for (size_t end = list->count + 1; end-- > run->count;) {
    size_t same = 0;
    *start = end - run->count;
    while (same < run->count && strcmp(list->items[*start + same], run->items[same]) == 0)
      same++;
    if (same == run->count)
      return true;
  }
  return false;
}

// Checks the items from `start` to `end`, which come before the required options or after them.
static bool verify_part(const Policy *policy, const FpTarget *target, const Strings *list,
                        size_t start, size_t end, bool before_required, Error *error) {
  if (start == end)
    return true;
  Strings items = {.items = list->items + start, .count = end - start};
  Options options = {0};
  bool ok = options_parse(target->table, &items, target->table->joins_options, &options, error);
  for (size_t i = 0; ok && i < options.count; i++) {
    const Option *option = &options.items[i];
    RuleSet broken = option_breaks(option, policy);
    ok = !broken || (before_required && is_cancelled(option, target));
    if (!ok) {
      char *subject = mem_format("option %s, added after the screen,", option->attached);
      rules_refuse(broken, subject, "", error);
      error->option = strings_join(&option->words, " ");
      free(subject);
    }
  }
  options_free(&options);
  return ok;
}

bool fpguard_verify(const Policy *policy, const FpTarget *target, const Strings *options,
                    Error *error) {
  Strings required = {0};
  add_required(policy, target, &required, NULL);
  size_t start = 0;
  bool ok = find_run(options, &required, &start);
  if (!ok) {
    char *joined = strings_join(&required, " ");
    error_format(error, ERROR_FP_POLICY, "the compiler's options lack the required %s", joined);
    free(joined);
  }
  ok = ok && verify_part(policy, target, options, 0, start, true, error) &&
       verify_part(policy, target, options, start + required.count, options->count, false, error);
  strings_free(&required);
  return ok;
}
