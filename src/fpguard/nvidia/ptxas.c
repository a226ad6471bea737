#include "fpguard/nvidia/ptxas.h"

#include "fpguard/nvidia/nvvm.h"

#include <string.h>

#define ADVICE "; write the choice with ?: and pass its zero to the kernel as an argument"

// What the assembler can tell that a value may be. If it cannot, none of these is set.
enum {
  PLUS_ZERO = 1 << 0,
  MINUS_ZERO = 1 << 1,
  POSITIVE = 1 << 2,
  NEGATIVE = 1 << 3,
  TRUTH = 1 << 4, // The 0 or 1 of a test.
  ONE = 1 << 5,
  AT_MOST_ONE = 1 << 6, // A minimum with 1.
};

typedef struct {
  Words words; // Of the statement that wrote it.
  unsigned kinds;
} Register;

typedef LIST(Register) Registers;

static unsigned kinds_of(const Registers *known, const char *operand) {
  if (starts_with(operand, "0f") || starts_with(operand, "0d")) {
    bool is_negative = operand[2] >= '8';
    bool is_zero = operand[2] && strchr("08", operand[2]) && !operand[3 + strspn(operand + 3, "0")];
    return is_zero ? (is_negative ? MINUS_ZERO : PLUS_ZERO) : (is_negative ? NEGATIVE : POSITIVE);
  }
  if (strcmp(operand, "0") == 0 || strcmp(operand, "1") == 0)
    return TRUTH;
  for (size_t i = known->count; i-- > 0;)
    if (strcmp(known->items[i].words.result, operand) == 0)
      return known->items[i].kinds;
  return 0;
}

static unsigned negated(unsigned kinds) {
  return (kinds & (PLUS_ZERO | POSITIVE)) << 1 | (kinds & (MINUS_ZERO | NEGATIVE)) >> 1;
}

static bool is_unit(const char *operand) {
  return strcmp(operand, "0f3F800000") == 0 || strcmp(operand, "0fBF800000") == 0;
}

// Notes what is known of the result, and returns a warning or NULL.
static const char *follow(Registers *known, const Pair *statement) {
  const char *name = statement->name;
  Register result = {0};
  const char *a = result.words.a, *b = result.words.b;
  if (!listing_read_words(statement, &result.words))
    return NULL;
  if (starts_with(name, "selp.")) {
    unsigned left = kinds_of(known, a), right = kinds_of(known, b);
    if ((is_unit(a) && right == MINUS_ZERO) || (is_unit(b) && left == MINUS_ZERO))
      return "NVIDIA's assembler may give +0 for -0 in a choice between -0 and 1 or -1, such as "
             "-(a > b ? 1.0f : 0.0f)" ADVICE;
    result.kinds = left && right ? left | right : 0;
  } else if (starts_with(name, "abs.f")) {
    unsigned kinds = kinds_of(known, a);
    if (((kinds & MINUS_ZERO) && !(kinds & NEGATIVE) && kinds != MINUS_ZERO) ||
        ((kinds & PLUS_ZERO) && (kinds & NEGATIVE) && !(kinds & POSITIVE)))
      return "NVIDIA's assembler may give -0 for fabs of a choice between a zero and a number of "
             "the other sign" ADVICE;
    result.kinds = POSITIVE | (kinds & TRUTH);
  } else if (starts_with(name, "neg.")) {
    if (strstr(name, "f16") && (kinds_of(known, a) & TRUTH))
      return "NVIDIA's assembler may give +0 for -(__half)(a > b), or the same in bf16" ADVICE;
    result.kinds = negated(kinds_of(known, a));
  } else if (starts_with(name, "cvt.") || (starts_with(name, "mov.") && a[0] == '%')) {
    result.kinds = kinds_of(known, a);
  } else if (starts_with(name, "set.")) {
    result.kinds = TRUTH;
  } else if (starts_with(name, "mul.") && strcmp(a, b) == 0) {
    result.kinds = POSITIVE;
  }
  if (result.kinds)
    *LIST_ADD(known) = result;
  return NULL;
}

void ptxas_check(const CompiledProgram *program, Caveats *caveats) {
  const char *ptx = program->listing;
  RuleSet rule = RULE_BIT(RULE_SIGNED_ZEROS) & ~program->policy->waived;
  if (!strstr(ptx, "selp.") && !strstr(ptx, "set."))
    return;
  Listing listing = {0};
  listing_parse(ptx, &listing);
  nvvm_check_products(program, &listing, caveats);
  for (size_t f = 0; f < listing.functions.count; f++) {
    const Pairs *statements = &listing.functions.items[f].statements;
    Registers known = {0};
    for (size_t i = 0; rule && i < statements->count; i++) {
      const char *warning = follow(&known, &statements->items[i]);
      if (warning && !strings_contain(&caveats->warnings, warning))
        caveats_add(caveats, rule, warning);
    }
    free(known.items);
  }
  listing_free(&listing);
}

static unsigned limit_kinds_of(const Registers *known, const char *operand) {
  bool is_one = strcmp(operand, "0f3F800000") == 0 || strcmp(operand, "0d3FF0000000000000") == 0;
  return is_one ? ONE : kinds_of(known, operand);
}

static void follow_limit(Registers *known, const Pair *statement, Limits *limits) {
  const char *name = statement->name;
  bool is_minimum = starts_with(name, "min."), is_maximum = starts_with(name, "max.");
  Register result = {0};
  const char *a = result.words.a, *b = result.words.b;
  if (!(is_minimum || is_maximum || starts_with(name, "mov.")) ||
      !listing_read_words(statement, &result.words))
    return;
  unsigned kinds = limit_kinds_of(known, a) | limit_kinds_of(known, b);
  limits->has_minimum_with_zero |= is_minimum && (kinds & PLUS_ZERO);
  limits->has_maximum_with_minus_zero |= is_maximum && (kinds & MINUS_ZERO);
  limits->saturates |= is_maximum && (kinds & PLUS_ZERO) && (kinds & AT_MOST_ONE);
  result.kinds = is_minimum ? (kinds & ONE ? AT_MOST_ONE : 0) : is_maximum ? 0 : kinds;
  if (result.kinds)
    *LIST_ADD(known) = result;
}

// A register that is written again, as a loop's variable is, holds no constant.
static void forget_rewritten(Registers *known, const Pairs *statements, size_t at) {
  Register *last = &known->items[known->count - 1];
  for (size_t i = 0; i < statements->count; i++)
    if (i != at && listing_writes(&statements->items[i], last->words.result)) {
      known->count--;
      return;
    }
}

Limits ptxas_find_limits(const char *ptx) {
  Limits limits = {0};
  if (!strstr(ptx, "min.f") && !strstr(ptx, "max.f"))
    return limits;
  Listing listing = {0};
  listing_parse(ptx, &listing);
  for (size_t f = 0; f < listing.functions.count; f++) {
    const ListedFunction *function = &listing.functions.items[f];
    Registers known = {0};
    for (size_t i = 0; i < function->is_inline.count; i++) {
      size_t before = known.count;
      const Pair *statement = &function->statements.items[i];
      if (!function->is_inline.items[i] && strstr(statement->name, ".f"))
        follow_limit(&known, statement, &limits);
      if (known.count > before)
        forget_rewritten(&known, &function->statements, i);
    }
    free(known.items);
  }
  listing_free(&listing);
  return limits;
}
