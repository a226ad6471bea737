#include "fpguard/math/differences.h"

#include "fpguard/audit/audit.h"
#include "fpguard/screen/lexer.h"

#include <fnmatch.h>

#define MOST_DIFFERENCES 256
#define MATRIX "sums products in a way that the hardware chooses"
#define APPROXIMATES "approximates, as each kind of GPU sees fit"
#define REMEDY_FOR_ATOMICS "; gpu_accumulate in <gpulua.h> adds floats exactly, in any order"

void differences_add(Differences *differences, const char *name, const char *why, const char *file,
                     uint32_t line) {
  for (size_t i = 0; i < differences->count; i++) {
    const Difference *known = &differences->items[i];
    if (known->line == line && strcmp(known->name, name) == 0 &&
        strcmp(known->file ? known->file : "", file ? file : "") == 0)
      return;
  }
  if (differences->count < MOST_DIFFERENCES)
    *LIST_ADD(differences) =
        (Difference){mem_string(name), mem_string(why), mem_string(file), line};
}

char *difference_describe(const Difference *difference) {
  return difference->file ? mem_format("%s:%u: %s %s", difference->file, difference->line,
                                       difference->name, difference->why)
                          : mem_format("%s %s", difference->name, difference->why);
}

void differences_free(Differences *differences) {
  for (size_t i = 0; i < differences->count; i++) {
    free(differences->items[i].name);
    free(differences->items[i].why);
    free(differences->items[i].file);
  }
  free(differences->items);
  *differences = (Differences){0};
}

// The hardware also scales normalised coordinates, and rounds them as it likes. A macro may paste
// the end of a flag.
static bool asks_for_filter(const Token *token) {
  return token_is(token, "CLK_FILTER_LINEAR") || token_is(token, "CLK_NORMALIZED_COORDS_TRUE") ||
         token_is(token, "CLK_FILTER_") || token_is(token, "CLK_NORMALIZED_COORDS_");
}

// A number or a macro could stand for any flags.
static bool may_filter(const Token *token) {
  return token->kind == TOKEN_WORD ? asks_for_filter(token) || !starts_with(token->spelling, "CLK_")
                                   : token->spelling[0] >= '0' && token->spelling[0] <= '9';
}

static void note_filtering(const Token *name, Strings *filtering) {
  if (name->spelling[0] && !strings_contain(filtering, name->spelling))
    strings_add(filtering, name->spelling);
}

// After `sampler_t`, steps past each `NAME = ...`, and notes those that may filter. So may anything
// of a typedef, since a kernel's parameter of that type is not known for a sampler.
static void take_declarations(Lexer *lexer, bool is_typedef, Strings *filtering) {
  Lexer ahead = *lexer;
  lexer_accept(&ahead, "const");
  Token token;
  do {
    Token name = lexer_next(&ahead);
    if (is_typedef)
      note_filtering(&name, filtering);
    else if (!name.spelling[0] || !lexer_accept(&ahead, "="))
      return;
    while ((token = lexer_next(&ahead)).kind != TOKEN_END && !token_is(&token, ";") &&
           !token_is(&token, ","))
      if (may_filter(&token))
        note_filtering(&name, filtering);
    *lexer = ahead;
  } while (token_is(&token, ","));
}

// A header may declare a sampler that the program never uses. Without `out`, it only gathers names.
static void find_samplers(const Pair *file, Strings *filtering, Differences *out) {
  Lexer lexer = lexer_over(file->value, strlen(file->value), false);
  bool is_typedef = false;
  for (Token token = lexer_next(&lexer); token.kind != TOKEN_END; token = lexer_next(&lexer)) {
    if (token_is(&token, "sampler_t"))
      take_declarations(&lexer, is_typedef, filtering);
    else if (out && (asks_for_filter(&token) || strings_contain(filtering, token.spelling)))
      differences_add(out, token.spelling, DIFFERS_BY_FILTER, file->name, token.line);
    is_typedef = token_is(&token, "typedef") || (is_typedef && token_is(&token, "const"));
  }
}

void differences_of_samplers(const Pairs *files, Differences *out) {
  Strings filtering = {0};
  for (size_t i = 0; i < files->count; i++)
    find_samplers(&files->items[i], &filtering, NULL);
  for (size_t i = 0; i < files->count; i++)
    find_samplers(&files->items[i], &filtering, out);
  strings_free(&filtering);
}

static bool was_reached(const SourceScreen *screen, const Intrinsic *use) {
  for (size_t i = 0; i < screen->pragmas.count; i++) {
    const RelaxingPragma *marked = &screen->pragmas.items[i];
    if (marked->is_assembly && marked->line == use->line && strcmp(marked->file, use->file) == 0)
      return marked->live;
  }
  return true;
}

// Inline assembly that the screen has listed as relaxed, unless `code` shows that it is dead.
static void differences_of_assembly(const SourceScreen *screen, const Intrinsics *listed,
                                    const char *code, Differences *out) {
  for (size_t i = 0; i < listed->count; i++) {
    const Intrinsic *use = &listed->items[i];
    if (!use->approximate || intrinsic_kind(screen->front_end->language, use->name))
      continue;
    if (strcmp(use->name, INTRINSIC_UNREADABLE) == 0) {
      if (was_reached(screen, use))
        differences_add(out, use->name, "has instructions that gpulua cannot read", use->file,
                        use->line);
    } else if (starts_with(use->name, "llvm.") || strstr(code, use->name)) {
      differences_add(out, use->name, "approximates, flushes subnormals or may be fused", use->file,
                      use->line);
    }
  }
}

// Patterns are fnmatch(3)'s, and the first that fits counts. AMD's code makes a correct divide and
// root of v_rcp, v_rsq and v_sqrt, so there the audit judges those.
static const struct {
  const char *pattern, *why;
  bool may_be_exact;
} instructions[] = {
    {"rcp.approx.*", APPROXIMATES, true},
    {"div.approx.*", APPROXIMATES, true},
    {"div.full.*", APPROXIMATES, true},
    {"ex2.approx.*", APPROXIMATES, true},
    {"*.approx.*", .why = APPROXIMATES},
    {"v_exp_*", .why = APPROXIMATES},
    {"v_log_*", .why = APPROXIMATES},
    {"v_sin_*", .why = APPROXIMATES},
    {"v_cos_*", .why = APPROXIMATES},
    {"v_s_[el][xo][pg]_*", .why = APPROXIMATES},
    {"tex.[123a]*f32", .why = DIFFERS_BY_FILTER},
    {"tex.[clg]*", .why = DIFFERS_BY_FILTER},
    {"image_sample*", .why = DIFFERS_BY_FILTER},
    {"*mma.*f[136]*", .why = MATRIX},
    {"v_mfma_f*", .why = MATRIX},
    {"v_wmma_[bf]*", .why = MATRIX},
    {"v_dot*_f[13]*", .why = MATRIX},
    {"atom.*cas.*", .why = DIFFERS_BY_SWAP},
    {"*_cmps[wt]*", .why = DIFFERS_BY_SWAP},
};

static const char *why_it_differs(ListingFormat format, const char *opcode,
                                  bool excuses_estimates) {
  if (audit_classify(format, opcode) & FACT(ATOMIC))
    return "combines floats in an order that " FROM_RUN_TO_RUN;
  for (size_t i = 0; i < COUNT_OF(instructions); i++)
    if (fnmatch(instructions[i].pattern, opcode, 0) == 0)
      return instructions[i].may_be_exact && excuses_estimates ? NULL : instructions[i].why;
  return NULL;
}

static void differences_of_code(const char *code, bool excuses_estimates, Differences *out) {
  Listing listing = {0};
  listing_parse(code, &listing);
  Strings seen[2] = {0};
  for (size_t f = 0; f < listing.functions.count; f++) {
    const ListedFunction *function = &listing.functions.items[f];
    for (size_t i = 0; i < function->statements.count; i++) {
      const char *opcode = function->statements.items[i].name;
      // NVIDIA's headers approximate in inline assembly, and its exact functions have none.
      bool is_inline = i < function->is_inline.count && function->is_inline.items[i];
      if (strings_contain(&seen[is_inline], opcode))
        continue;
      strings_add(&seen[is_inline], opcode);
      const char *why = why_it_differs(listing.format, opcode, excuses_estimates && !is_inline);
      char *placed = why ? mem_format("in the code of %s %s", function->name, why) : NULL;
      if (placed)
        differences_add(out, opcode, placed, NULL, 0);
      free(placed);
    }
  }
  strings_free(&seen[0]);
  strings_free(&seen[1]);
  listing_free(&listing);
}

bool differences_excuse_estimates(const char *text) {
  return strstr(text, "fmod") || strstr(text, "remainder") || strstr(text, "ldexp") ||
         strstr(text, "scalb");
}

void differences_conclude(const SourceScreen *screen, const Intrinsics *listed, const char *code,
                          bool excuses_estimates, Differences *found, Strings *warnings) {
  differences_of_assembly(screen, listed, code, found);
  // The code has no lines, so it speaks only for what the source did not show.
  if (found->count == 0)
    differences_of_code(code, excuses_estimates, found);
  Strings named = {0};
  for (size_t i = 0; i < found->count; i++) {
    if (strings_contain(&named, found->items[i].name))
      continue;
    strings_add(&named, found->items[i].name);
    char *reason = difference_describe(&found->items[i]);
    const char *remedy = strstr(found->items[i].why, FROM_RUN_TO_RUN) ? REMEDY_FOR_ATOMICS : "";
    strings_adopt(warnings, mem_format("%s, so the build is not reproducible%s", reason, remedy));
    free(reason);
  }
  strings_free(&named);
}
