#include "fpguard/rules.h"

#include <string.h>

const RuleText rule_texts[RULE_COUNT] = {
    [RULE_CONTRACTION] =
        {"contraction",
         "a*b+c rounds twice, and a product is rounded to f32 before it narrows to f16",
         "a*b+c may round once instead of twice",
         "a*b+c with a = b = 0x1.001p0 and c = -0x1.002p0: strict 0, relaxed 0x1p-24"},
    [RULE_REASSOCIATION] =
        {"reassociation", "operations keep their written order, and x/c does not become a multiply",
         "operations may be reordered, which deletes the error terms of compensated sums",
         "(a+b)-a with a = 1e8 and b = 1: strict 0, relaxed 1"},
    [RULE_DIV_SQRT] = {"div_sqrt", "f32 divide and square root are correctly rounded",
                       "f32 divide and square root may be wrong in the last bits",
                       "x/y with x = 5 and y = 3: strict 0x1.aaaaaap0, relaxed anything within 2.5 "
                       "ULP, such as 0x1.aaaaacp0"},
    [RULE_DENORMALS] = {"denormals", "subnormal inputs and results are kept",
                        "subnormal values may become zero",
                        "a*b with a = 0x1p-126 and b = 0.5: strict 0x1p-127, relaxed 0"},
    [RULE_FINITE_MATH] = {"finite_math", "NaN and infinity behave as IEEE 754 says",
                          "tests for NaN and infinity may be deleted",
                          "x != x with x = NaN: strict true, relaxed false"},
    [RULE_SIGNED_ZEROS] = {"signed_zeros", "the sign of zero is kept",
                           "a zero may have the wrong sign",
                           "x+0.0f with x = -0: strict +0, relaxed -0"},
    [RULE_APPROX_FUNCTIONS] =
        {"approx_functions", "sinf and the like are not swapped for fast approximations",
         "sinf and the like may become fast approximations",
         "sinf(x) with x = 3.14159274: strict about -8.74e-8, relaxed anything within 3.6e-7 of "
         "that on CUDA, so even the sign may differ"},
    [RULE_ATOMICS] = {"atomics", "unsafe hardware float atomics are not switched on",
                      "float atomics may flush subnormals, or be lost on fine-grained memory",
                      "atomicAdd(p, 1.0f) with *p = 0 in fine-grained memory on gfx90a: strict 1, "
                      "relaxed may stay 0"},
    [RULE_PRECISION] = {"precision", "literals and intermediates keep their written type",
                        "literals and intermediates may change type",
                        "x*0.1 with the float x = 9: strict 0x1.ccccccp-1, relaxed 0x1.cccccep-1"},
    [RULE_KNOWN_OPTIONS] = {"known_options", "every option is one that gpulua knows",
                            "gpulua cannot tell what happens to results",
                            "@flags.txt with -ffast-math in that file, on (a+b)-a with a = 1e8 and "
                            "b = 1: strict 0, relaxed 1"},
};

const char *rule_state_name(RuleState state) {
  static const char *const names[] = {"enforced", "waived", "unsupported", "unverified"};
  return names[state];
}

const char *rule_name(Rule rule) {
  return rule_texts[rule].name;
}

bool rule_from_name(const char *name, Rule *rule) {
  for (Rule each = 0; each < RULE_COUNT; each++) {
    if (strcmp(rule_texts[each].name, name) == 0) {
      *rule = each;
      return true;
    }
  }
  return false;
}

Rule rules_foremost(RuleSet rules) {
  if (rules & RULE_BIT(RULE_KNOWN_OPTIONS))
    return RULE_KNOWN_OPTIONS;
  // Of all that a fast-math option does, this changes results the most.
  if (rules & RULE_BIT(RULE_REASSOCIATION))
    return RULE_REASSOCIATION;
  return (Rule)__builtin_ctz(rules);
}

// Takes the foremost rule out of the set.
static Rule take_rule(RuleSet *rules) {
  Rule rule = rules_foremost(*rules);
  *rules &= ~RULE_BIT(rule);
  return rule;
}

char *rules_phrase(RuleSet rules) {
  Text phrase = {0};
  const char *first = rule_name(take_rule(&rules));
  text_format(&phrase, "the rule%s %s", rules ? "s" : "", first);
  while (rules) {
    const char *name = rule_name(take_rule(&rules));
    text_format(&phrase, "%s%s", rules ? ", " : " and ", name);
  }
  return text_take(&phrase);
}

void rules_refuse(RuleSet broken, const char *subject, const char *advice, Error *error) {
  Text consequences = {0};
  Text quoted = {0};
  Text bare = {0};
  int count = __builtin_popcount(broken);
  if (count > 1)
    text_format(&consequences, "%d rules:", count);
  for (RuleSet left = broken; left;) {
    Rule rule = take_rule(&left);
    if (count > 1)
      text_format(&consequences, "\n  %-17s %s", rule_name(rule), rule_texts[rule].consequence);
    else
      text_format(&consequences, "the rule %s: %s", rule_name(rule), rule_texts[rule].consequence);
    text_format(&quoted, "\"%s\"%s", rule_name(rule), left ? ", " : "");
    text_format(&bare, "%s%s", rule_name(rule), left ? "," : "");
  }
  error_format(error, ERROR_FP_POLICY,
               "%s breaks %s" RULES_WAIVER_ADVICE "\n"
               "  gpu.policy{ waive = { %s }, reason = \"...\" }\n"
               "  gpulua build --waive %s --reason \"...\"%s",
               subject, text_string(&consequences), text_string(&quoted), text_string(&bare),
               advice);
  error->rule = mem_string(rule_name(rules_foremost(broken)));
  error->waivers = broken;
  text_free(&consequences);
  text_free(&quoted);
  text_free(&bare);
}
