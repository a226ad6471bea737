#include "fpguard/nvidia/nvvm.h"

#include "fpguard/nvidia/masks.h"

#include <math.h>
#include <string.h>

static const char warning[] =
    "NVIDIA's compiler may give +0 for -0 or NaN where a constant multiplies a truth value from a "
    "branch, as in `r = 2; if (c) r = a > b; r *= -3`, and this code has such a choice between a "
    "constant and zero; pass the constant to the kernel as an argument";

enum {
  NEARBY = 16, // The operations that move into a branch with the product stand close behind it.
  DEEPEST = 3, // How many statements deep a constant is traced.
  HALF_SIGN = 0x8000,
  HALF_EXPONENT = 0x7C00,
};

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
  if (!listing_read_words(&statements->items[at], &words) ||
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
         listing_read_words(&statements->items[at], &words) &&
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

// A choice between `factor` and zero.
typedef struct {
  const Pairs *statements;
  double factor;
} Suspect;

// Whether the factor, times another branch's constant, is likely to have given `value`.
static bool may_be_product(const Suspect *suspect, double value) {
  return suspect->factor == 0 ? !(fabs(value) > 0) : isfinite(suspect->factor) || !isfinite(value);
}

// Whether the statement gives its result such a constant.
static bool gives_product(const Suspect *suspect, size_t at) {
  const Pair *statement = &suspect->statements->items[at];
  Words words;
  double values[2];
  if (read_choice(suspect->statements, at, values))
    return may_be_product(suspect, values[0]) || may_be_product(suspect, values[1]);
  bool is_move = starts_with(statement->name, "mov.");
  // The NaN of zero times an infinity is left to be computed. `tgamma` has its own ready.
  if (compute(suspect->statements, at, 1, values))
    return may_be_product(suspect, values[0]) &&
           !(is_move && isnan(values[0]) && suspect->factor == 0);
  return is_move && listing_read_words(statement, &words) && is_immediate(words.a);
}

// Whether another branch gives one to the result of the statement `at`.
static bool joins_product(const Suspect *suspect, size_t at, const char *result) {
  for (size_t i = 0; i < suspect->statements->count; i++)
    if (i != at && listing_writes(&suspect->statements->items[i], result) &&
        gives_product(suspect, i))
      return true;
  return false;
}

// Whether an operand of the statement `at` is one.
static bool is_product(const Suspect *suspect, size_t at, const char *operand) {
  const Pair *statements = suspect->statements->items;
  double value;
  if (*operand != '%')
    return !read_constant(operand, &value) || may_be_product(suspect, value);
  while (at-- > 0)
    if (listing_writes(&statements[at], operand))
      return !starts_with(statements[at].name, "mov.") && gives_product(suspect, at);
  return false;
}

// The fault needs other branches that give constants. They may join after further operations, or
// have become another choice.
static bool is_in_branch(Suspect suspect, size_t at) {
  const Pairs *statements = suspect.statements;
  Words last, next;
  listing_read_words(&statements->items[at], &last);
  if (joins_product(&suspect, at, last.result))
    return true;
  for (size_t i = at + 1; i < statements->count && i <= at + NEARBY; i++) {
    const char *name = statements->items[i].name;
    if (starts_with(name, "st.") || !listing_read_words(&statements->items[i], &next))
      continue;
    bool is_first = strcmp(next.a, last.result) == 0;
    if (starts_with(name, "selp.") && (is_first || strcmp(next.b, last.result) == 0) &&
        is_product(&suspect, i, is_first ? next.b : next.a))
      return true;
    if (!is_first || (*next.b && !is_immediate(next.b)))
      continue;
    // Once the value has changed, the other branches may give any constant.
    if (!starts_with(name, "mov.f") && !starts_with(name, "cvt.f") && !starts_with(name, "cvt.rn."))
      suspect.factor = 1;
    if (joins_product(&suspect, i, next.result))
      return true;
    last = next;
  }
  return false;
}

// Only NVIDIA's OpenCL names its f16 registers %h. Few programs choose between such constants, so
// no branch is looked for.
static RuleSet half_at_stake(const Pair *statement) {
  Words words;
  if (!starts_with(statement->name, "selp.") || !listing_read_words(statement, &words) ||
      !starts_with(words.result, "%h") || !starts_with(words.a, "0x") ||
      !starts_with(words.b, "0x"))
    return 0;
  unsigned long a = strtoul(words.a, NULL, 16), b = strtoul(words.b, NULL, 16);
  if (a && b)
    return 0;
  if (((a | b) & HALF_EXPONENT) == HALF_EXPONENT)
    return RULE_BIT(RULE_FINITE_MATH);
  return (a | b) & HALF_SIGN ? RULE_BIT(RULE_SIGNED_ZEROS) : 0;
}

// Without contraction, NVIDIA's OpenCL folds no product of f32 or f64 that the source wrote. It has
// only those that it makes of a division by a power of two.
static bool folds_products(const CompiledProgram *program, const Pairs *statements) {
  bool folds = program->target->kind != TOOLCHAIN_NVIDIA_OPENCL ||
               (program->policy->waived & RULE_BIT(RULE_CONTRACTION));
  for (size_t i = 0; !folds && i < statements->count; i++)
    folds = strstr(statements->items[i].value, "%h") != NULL;
  return folds;
}

// The rule that the statement `at` may break. A choice between floats also gives its `factor`.
static RuleSet rules_at(const CompiledProgram *program, const Pairs *statements, size_t at,
                        double *factor) {
  double values[2];
  if (!read_choice(statements, at, values))
    return half_at_stake(&statements->items[at]);
  size_t zero_at = values[1] == 0;
  *factor = values[1 - zero_at];
  RuleSet rules = rule_at_stake(*factor, values[zero_at]);
  if (!rules || !is_in_branch((Suspect){statements, *factor}, at))
    return 0;
  // The special cases of `pow` and `sign` have these choices.
  bool is_special = *factor == 0 || *factor == INFINITY;
  return !is_special || folds_products(program, statements) ? rules : 0;
}

void nvvm_check_products(const CompiledProgram *program, const Listing *listing, Caveats *caveats) {
  Masks masks = {.program = program};
  RuleSet found = 0;
  for (size_t f = 0; f < listing->functions.count; f++) {
    const Pairs *statements = &listing->functions.items[f].statements;
    for (size_t i = 0; i < statements->count; i++) {
      double factor = 0;
      RuleSet rules = rules_at(program, statements, i, &factor) & ~program->policy->waived;
      if (rules && !(factor < 0 && masks_have(&masks, factor)))
        found |= rules;
    }
  }
  masks_free(&masks);
  if (found)
    caveats_add(caveats, found, warning);
}
