#include "compile/reproducible.h"

#include "compile/included.h"
#include "compile/unchecked.h"
#include "fpguard/math/names.h"
#include "fpguard/screen/lexer.h"

static void add_stored(const Compilation *compilation, Differences *out) {
  for (size_t i = 0; i <= compilation->instances.count; i++) {
    const Artifact *artifact = (i ? compilation->instances.items[i - 1] : compilation)->artifact;
    for (size_t k = 0; k < artifact->differences.count; k++) {
      const Difference *found = &artifact->differences.items[k];
      char *file = found->file ? unit_translate(&compilation->inputs->unit, found->file) : NULL;
      differences_add(out, found->name, found->why, file, found->line);
      free(file);
    }
  }
}

static void add_rules(const Compilation *compilation, Differences *out) {
  if (compilation->device->target.fp.unsupported & RULE_BIT(RULE_PRECISION))
    differences_add(out, "f64", "is missing on this device, and gpulua's functions need it", NULL,
                    0);
  for (Rule rule = 0; rule < RULE_COUNT; rule++) {
    RuleState state = compilation_rule_state(compilation, rule);
    if (state == RULE_ENFORCED)
      continue;
    char *why = mem_format("is %s, so %s", rule_state_name(state), rule_texts[rule].consequence);
    differences_add(out, rule_name(rule), why, NULL, 0);
    free(why);
  }
}

void reproducible_find_differences(const Compilation *compilation, Differences *out) {
  if (!compilation->inputs->policy.reproducible) {
    differences_add(out, "reproducible",
                    "is off in the policy, so math functions are the vendor's own", NULL, 0);
    return;
  }
  add_stored(compilation, out);
  add_rules(compilation, out);
  Unchecked unchecked = {0};
  unchecked_find(compilation, &unchecked);
  for (size_t i = 0; i < unchecked.count; i++)
    differences_add(out, unchecked.items[i].name, "is a template with no instance to check",
                    unchecked.items[i].file, unchecked.items[i].line);
  unchecked_free(&unchecked);
}

// Floats and integers cannot be told apart here, and most calls of these are for integers.
static bool is_math(const MathName *known) {
  static const char *const others[] = {"min", "max", "clamp", "sqrt"};
  for (size_t i = 0; known && i < COUNT_OF(others); i++)
    if (strcmp(known->name, others[i]) == 0)
      return false;
  return known && !known->is_portable && !strstr(known->name, "tomic") &&
         !strstr(known->name, "atom_") && !strstr(known->name, "_group_");
}

// After a type it is a declaration, and after a dot it is a member.
static bool may_precede_call(const Token *before, const Token *earlier) {
  if (before->kind == TOKEN_WORD)
    return token_is(before, "return") || token_is(before, "else") || token_is(earlier, "define");
  return !token_is(before, ".") && !(token_is(before, ">") && token_is(earlier, "-"));
}

static void add_calls(const FrontEnd *front_end, const char *file, const char *text,
                      Differences *out) {
  Lexer lexer = lexer_over(text, strlen(text), front_end->is_cpp);
  Token earlier = {0}, before = {0}, word;
  for (; (word = lexer_next(&lexer)).kind != TOKEN_END; earlier = before, before = word) {
    Lexer ahead = lexer;
    if (word.kind == TOKEN_WORD && is_math(math_name_find(front_end->language, word.spelling)) &&
        may_precede_call(&before, &earlier) && lexer_accept(&ahead, "("))
      differences_add(out, word.spelling, "is the vendor's own function", file, word.line);
  }
}

void reproducible_find_vendor_math(const Compilation *compilation, Differences *out) {
  const CompileInputs *inputs = compilation->inputs;
  const FrontEnd *front_end = &compilation->device->target.backend->front_end;
  if (math_takes_names(&inputs->policy, &compilation->device->target.fp)) {
    Differences all = {0};
    add_stored(compilation, &all);
    for (const Difference *found = all.items; found < all.items + all.count; found++)
      if (is_math(math_name_find(front_end->language, found->name)))
        differences_add(out, found->name, found->why, found->file, found->line);
    differences_free(&all);
    return;
  }
  for (size_t i = 0; i < inputs->unit.parts.count; i++)
    add_calls(front_end, inputs->unit.parts.items[i].label, inputs->unit.parts.items[i].text, out);
  Pairs files = {0};
  Error changed = {0}; // Then that header is left out, with those after it.
  included_files(compilation, &compilation->manifest, &files, NULL, &changed);
  for (size_t i = 0; i < files.count; i++)
    add_calls(front_end, files.items[i].name, files.items[i].value, out);
  error_free(&changed);
  pairs_free(&files);
}
