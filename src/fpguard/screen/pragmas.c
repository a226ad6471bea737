#include "fpguard/screen/pragmas.h"

#include <string.h>

#define CONTRACTION RULE_BIT(RULE_CONTRACTION)
#define REASSOCIATION RULE_BIT(RULE_REASSOCIATION)
#define FAST_MATH                                                                                  \
  (CONTRACTION | REASSOCIATION | RULE_BIT(RULE_FINITE_MATH) | RULE_BIT(RULE_SIGNED_ZEROS) |        \
   RULE_BIT(RULE_APPROX_FUNCTIONS))

typedef struct {
  const char *family; // The word before it.
  const char *word;
  const char *strict; // The one value that relaxes nothing.
  RuleSet rules;
} Setting;

static const Setting settings[] = {
    {"OPENCL", "FP_CONTRACT", "OFF", CONTRACTION},
    {"STDC", "FP_CONTRACT", "OFF", CONTRACTION},
    {"STDC", "CX_LIMITED_RANGE", "OFF", RULE_BIT(RULE_FINITE_MATH)},
    {"fp", "contract", "off", CONTRACTION},
    {"fp", "reassociate", "off", REASSOCIATION},
    {"fp", "reciprocal", "off", REASSOCIATION},
    {"fp", "eval_method", "source", RULE_BIT(RULE_PRECISION)},
    {"", "float_control", "", FAST_MATH},
    // LLVM takes a request to vectorise a loop as leave to reorder the sums in it.
    {"loop", "vectorize", "disable", REASSOCIATION},
    {"loop", "vectorize_width", "1", REASSOCIATION},
    {"loop", "vectorize_predicate", "disable", REASSOCIATION},
    {"loop", "interleave", "disable", REASSOCIATION},
};

static const Setting *find_setting(const Token *family, const Token *word) {
  for (size_t i = 0; i < COUNT_OF(settings); i++)
    if (token_is(family, settings[i].family) && token_is(word, settings[i].word))
      return &settings[i];
  return NULL;
}

static void apply(const Setting *setting, const Token *value, PragmaEffect *effect) {
  if (token_is(value, setting->strict))
    effect->restates |= setting->rules;
  else
    effect->relaxes |= setting->rules;
}

// STDC FP_CONTRACT ON
static bool read_switch(const Token *family, Lexer *lexer, bool certain, PragmaEffect *effect) {
  Token word = lexer_next(lexer);
  const Setting *setting = find_setting(family, &word);
  if (!setting)
    return false;
  Token value = lexer_next(lexer);
  apply(setting, &value, effect);
  return certain || value.kind == TOKEN_WORD;
}

// Reads `(...)`. Unless one token is in there, the value has no spelling.
static bool read_argument(Lexer *lexer, Token *value) {
  enum {
    LONGEST = 64
  };
  if (!lexer_accept(lexer, "("))
    return false;
  *value = (Token){0};
  for (int depth = 1, count = 0; count < LONGEST; count++) {
    Token token = lexer_next(lexer);
    depth += token_is(&token, "(") - token_is(&token, ")");
    if (depth == 0 || token.kind == TOKEN_END)
      return depth == 0;
    *value = count == 0 ? token : (Token){0};
  }
  return false;
}

// clang fp contract(on) reassociate(off), or clang loop vectorize(enable)
static bool read_clang(Lexer *lexer, bool certain, PragmaEffect *effect) {
  Token family = lexer_next(lexer);
  bool is_fp = token_is(&family, "fp");
  if (!is_fp && !token_is(&family, "loop"))
    return false;
  bool does_more = !is_fp;
  size_t count = 0;
  Lexer ahead = *lexer;
  Token word = lexer_next(&ahead);
  for (Token value; word.kind == TOKEN_WORD && read_argument(&ahead, &value); count++) {
    const Setting *setting = find_setting(&family, &word);
    if (setting)
      apply(setting, &value, effect);
    else if (is_fp && !token_is(&word, "exceptions"))
      effect->relaxes |= pragma_rules();
    else
      does_more = true;
    *lexer = ahead;
    word = lexer_next(&ahead);
  }
  // Clang expands macros in this pragma, so what cannot be read here may mean anything.
  if (certain && is_fp && word.kind != TOKEN_END)
    effect->relaxes |= pragma_rules();
  if (does_more)
    effect->restates = 0;
  return certain || count > 0;
}

// float_control(precise, off), float_control(except, on, push) or float_control(pop)
static bool read_float_control(Lexer *lexer, bool certain, PragmaEffect *effect) {
  bool well_formed = lexer_accept(lexer, "(");
  Token what = lexer_next(lexer);
  if (token_is(&what, "push") || token_is(&what, "pop")) {
    effect->restates = FAST_MATH;
  } else {
    bool precise = token_is(&what, "precise");
    bool has_value = lexer_accept(lexer, ",");
    bool on = !has_value || lexer_accept(lexer, "on");
    well_formed &= (precise || token_is(&what, "except")) && (on || lexer_accept(lexer, "off"));
    well_formed &= !lexer_accept(lexer, ",") || lexer_accept(lexer, "push");
    // Clang's precise mode contracts.
    if (precise)
      effect->relaxes = on ? CONTRACTION : FAST_MATH;
  }
  well_formed &= lexer_accept(lexer, ")");
  if (!well_formed)
    effect->relaxes = FAST_MATH;
  return certain || well_formed;
}

bool pragma_read(const Token *first, Lexer *lexer, bool certain, PragmaEffect *effect) {
  Lexer ahead = *lexer;
  *effect = (PragmaEffect){0};
  bool known = false;
  if (token_is(first, "OPENCL") || token_is(first, "STDC"))
    known = read_switch(first, &ahead, certain, effect);
  else if (token_is(first, "clang"))
    known = read_clang(&ahead, certain, effect);
  else if (token_is(first, "float_control"))
    known = read_float_control(&ahead, certain, effect);
  if (known)
    *lexer = ahead;
  return known;
}

bool pragma_is_loop_option(const Token *word, Lexer lexer) {
  const Setting *setting = find_setting(&(Token){.spelling = "loop"}, word);
  Token value;
  if (!setting || !read_argument(&lexer, &value) || token_is(&value, setting->strict))
    return false;
  // A function may well be called interleave, but its argument is hardly one of these.
  return token_is(word, "vectorize_width") || token_is(&value, "enable") ||
         token_is(&value, "assume_safety");
}

void pragma_poison(RuleSet enforced, Text *out) {
  text_add(out, "#pragma GCC poison");
  // A loop pragma that relaxes nothing still does something, so its words must stay usable.
  for (size_t i = 0; i < COUNT_OF(settings); i++)
    if ((settings[i].rules & enforced) && strcmp(settings[i].family, "loop") != 0)
      text_format(out, " %s", settings[i].word);
  text_add(out, "\n");
}

RuleSet pragma_rules(void) {
  RuleSet rules = 0;
  for (size_t i = 0; i < COUNT_OF(settings); i++)
    rules |= settings[i].rules;
  return rules;
}
