#include "fpguard/policy.h"

#include <string.h>

bool policy_check_reason(const Policy *policy, Error *error) {
  const char *reason = policy->reason;
  return !policy->waived || (reason && reason[strspn(reason, " \t\r\n")]) ||
         FAIL(error, ERROR_USAGE,
              "a waiver needs a reason, as in reason = \"the result is only displayed\"");
}

bool policy_warn(const Policy *policy, RuleSet rules, char *message, Strings *warnings,
                 Error *error) {
  if (policy->warnings_are_errors) {
    error_format(error, ERROR_FP_POLICY, "%s, and the policy says warnings = \"error\"", message);
    error->rule = mem_string(rule_name(rules_foremost(rules)));
  } else {
    strings_add(warnings, message);
  }
  free(message);
  return !policy->warnings_are_errors;
}

// The reason changes no code, and a trusted option is among the options if it is used.
void policy_describe(const Policy *policy, Facts *facts) {
  Text waived = {0};
  for (Rule rule = 0; rule < RULE_COUNT; rule++) {
    if (policy->waived & RULE_BIT(rule)) {
      text_add(&waived, waived.size ? " " : "");
      text_add(&waived, rule_name(rule));
    }
  }
  facts_add(facts, "waived rules", waived.size ? waived.data : "none");
  facts_add(facts, "on_conflict", policy->override ? "override" : "refuse");
  facts_add(facts, "intrinsics", policy->refuse_intrinsics ? "refuse" : "allow");
  facts_add(facts, "warnings", policy->warnings_are_errors ? "error" : "warn");
  // Other policies keep the keys that they had before there was such a setting.
  if (policy->reproducible)
    facts_add(facts, "reproducible", "true, revision " REPRODUCIBLE_REVISION);
  text_free(&waived);
}

void policy_copy(Policy *to, const Policy *from) {
  policy_free(to);
  *to = *from;
  to->reason = mem_string(from->reason);
  to->trusted = (Strings){0};
  strings_add_all(&to->trusted, &from->trusted);
}

void policy_encode(Text *out, const Policy *policy) {
  wire_put_u32(out, policy->waived);
  wire_put_optional(out, policy->reason);
  wire_put_u32(out, policy->override);
  wire_put_u32(out, policy->refuse_intrinsics);
  wire_put_u32(out, policy->warnings_are_errors);
  wire_put_u32(out, policy->reproducible);
  wire_put_strings(out, &policy->trusted);
  wire_put_u32(out, policy->allows_binaries);
  wire_put_u32(out, policy->allows_experiments);
}

void policy_decode(Reader *in, Policy *policy) {
  policy_free(policy);
  policy->waived = wire_get_below(in, RULE_BIT(RULE_COUNT));
  policy->reason = wire_get_optional(in);
  policy->override = wire_get_below(in, 2);
  policy->refuse_intrinsics = wire_get_below(in, 2);
  policy->warnings_are_errors = wire_get_below(in, 2);
  policy->reproducible = wire_get_below(in, 2);
  wire_get_strings(in, &policy->trusted);
  policy->allows_binaries = wire_get_below(in, 2);
  policy->allows_experiments = wire_get_below(in, 2);
}

void policy_free(Policy *policy) {
  free(policy->reason);
  strings_free(&policy->trusted);
  *policy = (Policy){0};
}
