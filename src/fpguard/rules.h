// The rules of the floating-point policy.
#pragma once

#include "base/error.h"

// Cache entries store these numbers, so new rules go last. A rule is unverified until it has a row
// in evidence.c.
typedef enum {
  RULE_CONTRACTION,
  RULE_REASSOCIATION,
  RULE_DIV_SQRT,
  RULE_DENORMALS,
  RULE_FINITE_MATH,
  RULE_SIGNED_ZEROS,
  RULE_APPROX_FUNCTIONS,
  RULE_ATOMICS,
  RULE_PRECISION,
  RULE_KNOWN_OPTIONS,
  RULE_COUNT,
} Rule;

typedef uint32_t RuleSet;
#define RULE_BIT(rule) ((RuleSet)1 << (rule))
#define RULES_ALL (RULE_BIT(RULE_COUNT) - 1)

typedef enum {
  RULE_ENFORCED,
  RULE_WAIVED,
  RULE_UNSUPPORTED,
  RULE_UNVERIFIED,
} RuleState;

typedef struct {
  const char *name;
  const char *promise;     // What is true while the rule is kept, as a clause.
  const char *consequence; // What happens to results once it is relaxed, as a clause.
  const char *example;     // An input with its strict and relaxed results.
} RuleText;

extern const RuleText rule_texts[RULE_COUNT];

const char *rule_state_name(RuleState state);
const char *rule_name(Rule rule);
bool rule_from_name(const char *name, Rule *rule);
// What may stand between the names in a list of rules.
#define RULE_SEPARATORS ", \t\r\n"

// The rule that best stands for a set, which is not empty.
Rule rules_foremost(RuleSet rules);
// Such as "the rules contraction and denormals". The caller frees it.
char *rules_phrase(RuleSet rules);

// Fills the `fp_policy` error for something that would relax `broken`, which is not empty. The
// message starts with `subject`, such as "option -Ofast" or "a.h:3: #pragma STDC FP_CONTRACT ON",
// and gives the rules, their consequence and how to waive them. `advice` ends it. The caller adds
// `option`, or `file` and `line`.
void rules_refuse(RuleSet broken, const char *subject, const char *advice, Error *error);
// What starts the advice on waivers. Each way follows on an indented line.
#define RULES_WAIVER_ADVICE "\nTo allow it, use one of:"
// The advice for a refusal that an override would avoid.
#define RULES_OVERRIDE_ADVICE                                                                      \
  "\nTo build strictly without it, use on_conflict = \"override\" or --override."
