#include "fpguard/repairs/nvvm.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

static const char warning[] =
    "NVIDIA's compiler may give +0 for -0 or NaN where a constant multiplies a truth value from a "
    "branch, as in `r = 2; if (c) r = a > b; r *= -3`, and this code has such a choice between a "
    "constant and zero; pass the constant to the kernel as an argument";

// A `mov` or a `selp` of float constants.
typedef struct {
  char result[32];
  double values[2];
} Choice;

static bool read_constant(const char *operand, double *value) {
  bool is_single = starts_with(operand, "0f");
  if (!is_single && !starts_with(operand, "0d"))
    return false;
  uint64_t bits = strtoull(operand + 2, NULL, 16);
  float single;
  memcpy(&single, &(uint32_t){(uint32_t)bits}, sizeof single);
  memcpy(value, &bits, sizeof *value);
  if (is_single)
    *value = single;
  return true;
}

static bool read_choice(const Pair *statement, Choice *choice) {
  bool selects = starts_with(statement->name, "selp.f");
  char a[32], b[32] = "";
  return (selects || starts_with(statement->name, "mov.f")) &&
         sscanf(statement->value, "%31s %31s %31s", choice->result, a, b) >= 2 &&
         read_constant(a, &choice->values[0]) && read_constant(selects ? b : a, &choice->values[1]);
}

// The rule that this would break, if it stood for `constant` times a truth. A product with -1
// becomes a negation before it can go wrong.
static RuleSet rule_at_stake(double constant, double zero) {
  if (zero != 0 || constant == -1)
    return 0;
  if (!isfinite(constant))
    return RULE_BIT(RULE_FINITE_MATH);
  return !signbit(constant) != !signbit(zero) ? RULE_BIT(RULE_SIGNED_ZEROS) : 0;
}

// The fault needs other branches that all give constants, which it multiplies too. A product with
// zero is no other number, and one with an infinity is not finite.
static bool joins_products(const Pairs *statements, size_t at, const char *result, double factor) {
  size_t size = strlen(result);
  bool joins = false;
  for (size_t i = 0; i < statements->count; i++) {
    const Pair *statement = &statements->items[i];
    Choice other;
    if (i == at || strncmp(statement->value, result, size) != 0 || statement->value[size] != ' ')
      continue;
    if (!read_choice(statement, &other))
      return false;
    for (size_t k = 0; k < COUNT_OF(other.values); k++) {
      if (factor == 0 && fabs(other.values[k]) > 0)
        return false;
      joins |= isfinite(factor) || !isfinite(other.values[k]);
    }
  }
  return joins;
}

void nvvm_check_products(const Policy *policy, const ListedFunction *function, Caveats *caveats) {
  const Pairs *statements = &function->statements;
  for (size_t i = 0; i < statements->count; i++) {
    Choice choice;
    if (!starts_with(statements->items[i].name, "selp.f") ||
        !read_choice(&statements->items[i], &choice))
      continue;
    size_t zero_at = choice.values[1] == 0;
    double factor = choice.values[1 - zero_at];
    RuleSet rules = rule_at_stake(factor, choice.values[zero_at]) & ~policy->waived;
    if (!rules || !joins_products(statements, i, choice.result, factor))
      continue;
    if (strings_contain(&caveats->warnings, warning))
      caveats->unverified |= rules;
    else
      caveats_add(caveats, rules, warning);
  }
}
