#include "fpguard/verdict.h"

void caveats_add(Caveats *caveats, RuleSet rules, const char *warning) {
  caveats->unverified |= rules;
  if (rules)
    strings_add(&caveats->warnings, warning);
}

// Without doubles, a compiler makes a float of a literal such as 0.1.
RuleSet verdict_unsupported(FpAbilities abilities) {
  return (abilities.rounds_div_sqrt ? 0 : RULE_BIT(RULE_DIV_SQRT)) |
         (abilities.has_subnormals ? 0 : RULE_BIT(RULE_DENORMALS)) |
         (abilities.has_inf_nan ? 0 : RULE_BIT(RULE_FINITE_MATH)) |
         (abilities.has_f64 ? 0 : RULE_BIT(RULE_PRECISION));
}

// Intel's CPU runtime does not advertise correct rounding, but it takes the option and obeys it.
// Other policies leave the option out, since it would change their keys.
RuleSet verdict_unkept(const Policy *policy, const FpTarget *target) {
  bool rounds = policy->reproducible && target->kind == TOOLCHAIN_INTEL_CPU;
  return target->unsupported & ~(rounds ? RULE_BIT(RULE_DIV_SQRT) : 0);
}

RuleState verdict_on_rule(const Policy *policy, const FpTarget *target, const Caveats *caveats,
                          Rule rule) {
  if (!caveats)
    return RULE_UNVERIFIED;
  if (policy->waived & RULE_BIT(rule))
    return RULE_WAIVED;
  if (verdict_unkept(policy, target) & RULE_BIT(rule))
    return RULE_UNSUPPORTED;
  bool kept = evidence_mechanism(target, rule) && !(caveats->unverified & RULE_BIT(rule));
  return kept ? RULE_ENFORCED : RULE_UNVERIFIED;
}

bool verdict_on_caveats(const Policy *policy, const Caveats *caveats, const Strings *shown,
                        Error *error) {
  return !policy->warnings_are_errors || (!caveats->unverified && !caveats->warnings.count) ||
         FAIL(error, ERROR_FP_POLICY, "%s (the policy has warnings = \"error\")",
              shown->count ? shown->items[shown->count - 1] : "a rule is unverified");
}
