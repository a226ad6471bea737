#include "fpguard/repairs/nvvm.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

static const char warning[] =
    "NVIDIA's compiler may give +0 for -0 or NaN where a constant multiplies a truth value from a "
    "branch, as in `r = 2; if (c) r = a > b; r *= -3`, and this code has such a choice between a "
    "constant and zero; pass the constant to the kernel as an argument";

enum {
  NEARBY = 16, // The operations that move into a branch with the product stand close behind it.
  DEEPEST = 3, // How many statements deep a constant is traced.
};

// A statement's result and its first two operands. Those that it lacks are empty.
typedef struct {
  char result[32], a[32], b[32];
} Words;

static bool read_words(const Pair *statement, Words *words) {
  *words = (Words){0};
  return sscanf(statement->value, "%31s %31s %31s", words->result, words->a, words->b) >= 2;
}

static bool is_immediate(const char *operand) {
  return *operand >= '0' && *operand <= '9';
}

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

static bool compute(const Pairs *statements, size_t at, int depth, double *value);

// The operand of the statement `at`, if it is a float constant or comes from such alone.
static bool operand_value(const Pairs *statements, size_t at, const char *operand, int depth,
                          double *value) {
  if (*operand != '%')
    return read_constant(operand, value);
  while (depth < DEEPEST && at-- > 0)
    if (listing_writes(&statements->items[at], operand))
      // A `mov` next to the choice is more likely to start a variable than to hold a constant.
      return (depth > 0 || !starts_with(statements->items[at].name, "mov.")) &&
             compute(statements, at, depth + 1, value);
  return false;
}

// The compiler leaves arithmetic on constants undone where it makes an infinity or a NaN.
static bool compute(const Pairs *statements, size_t at, int depth, double *value) {
  const char *name = statements->items[at].name;
  Words words;
  double a, b = 0;
  if (!read_words(&statements->items[at], &words) ||
      !operand_value(statements, at, words.a, depth, &a) ||
      (*words.b && !operand_value(statements, at, words.b, depth, &b)))
    return false;
  if (starts_with(name, "mov.") || starts_with(name, "cvt.f"))
    *value = a;
  else if (starts_with(name, "neg."))
    *value = -a;
  else if (starts_with(name, "rcp."))
    *value = 1 / a;
  else if (starts_with(name, "div."))
    *value = a / b;
  else if (starts_with(name, "mul."))
    *value = a * b;
  else if (starts_with(name, "add."))
    *value = a + b;
  else
    return false;
  return true;
}

static bool read_choice(const Pairs *statements, size_t at, double values[2]) {
  Words words;
  return starts_with(statements->items[at].name, "selp.f") &&
         read_words(&statements->items[at], &words) &&
         operand_value(statements, at, words.a, 0, &values[0]) &&
         operand_value(statements, at, words.b, 0, &values[1]);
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

// A product with zero is no other number, and one with an infinity is not finite.
static bool may_be_product(double value, double factor) {
  return factor == 0 ? !(fabs(value) > 0) : isfinite(factor) || !isfinite(value);
}

// Whether another branch gives the result of the statement `at` a constant that the factor made.
static bool joins_product(const Pairs *statements, size_t at, const char *result, double factor) {
  for (size_t i = 0; i < statements->count; i++) {
    const Pair *statement = &statements->items[i];
    Words words;
    double values[2];
    if (i == at || !listing_writes(statement, result) || !read_words(statement, &words))
      continue;
    if (read_choice(statements, i, values)) {
      if (may_be_product(values[0], factor) || may_be_product(values[1], factor))
        return true;
    } else if (compute(statements, i, 1, values)) {
      if (may_be_product(values[0], factor))
        return true;
    } else if (starts_with(statement->name, "mov.") && is_immediate(words.a)) {
      return true;
    }
  }
  return false;
}

// The fault needs other branches that give constants. They may join after further operations.
static bool is_in_branch(const Pairs *statements, size_t at, double factor) {
  Words last, next;
  read_words(&statements->items[at], &last);
  if (joins_product(statements, at, last.result, factor))
    return true;
  for (size_t i = at + 1; i < statements->count && i <= at + NEARBY; i++) {
    const char *name = statements->items[i].name;
    if (starts_with(name, "st.") || !read_words(&statements->items[i], &next) ||
        strcmp(next.a, last.result) != 0 || (*next.b && !is_immediate(next.b)))
      continue;
    // Once the value has changed, the other branches may give any constant.
    if (!starts_with(name, "mov.f") && !starts_with(name, "cvt.f") && !starts_with(name, "cvt.rn."))
      factor = 1;
    if (joins_product(statements, i, next.result, factor))
      return true;
    last = next;
  }
  return false;
}

void nvvm_check_products(const Policy *policy, const ListedFunction *function, Caveats *caveats) {
  const Pairs *statements = &function->statements;
  for (size_t i = 0; i < statements->count; i++) {
    double values[2];
    if (!read_choice(statements, i, values))
      continue;
    size_t zero_at = values[1] == 0;
    double factor = values[1 - zero_at];
    RuleSet rules = rule_at_stake(factor, values[zero_at]) & ~policy->waived;
    if (!rules || !is_in_branch(statements, i, factor))
      continue;
    if (strings_contain(&caveats->warnings, warning))
      caveats->unverified |= rules;
    else
      caveats_add(caveats, rules, warning);
  }
}
