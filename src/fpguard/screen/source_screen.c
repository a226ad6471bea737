#include "fpguard/screen/source_screen.h"

#include "fpguard/math/names.h"
#include "fpguard/screen/assembly.h"
#include "fpguard/screen/pragmas.h"

#include <string.h>

#define MOST_FINDINGS ((size_t)1 << 16)
#define LONGEST_QUOTE 120
#define ASSEMBLY_RULES                                                                             \
  (RULE_BIT(RULE_CONTRACTION) | RULE_BIT(RULE_DIV_SQRT) | RULE_BIT(RULE_DENORMALS))

static const char *const clock_macros[] = {"__TIME__", "__DATE__", "__TIMESTAMP__"};
static const char *const place_macros[] = {"__FILE__", "__FILE_NAME__", "__builtin_FILE",
                                           "__builtin_FILE_NAME"};

// One file on its way through.
typedef struct {
  SourceScreen *screen;
  const char *file;
  bool system;
  bool skips_assembly; // In this directive, `asm` starts no statement.
  Lexer lexer;
  const char *copied; // The text before this is in `out`.
  Text *out;
} Pass;

// Splices stand in for the line endings that go.
static void replace(Pass *pass, const char *start, const char *end, const char *replacement) {
  text_add_bytes(pass->out, pass->copied, (size_t)(start - pass->copied));
  text_add(pass->out, replacement);
  for (uint32_t lines = lexer_count_lines(start, end); lines > 0; lines--)
    text_add(pass->out, " \\\n");
  if (pass->out->size > 0 && pass->out->data[pass->out->size - 1] == '\n')
    text_add(pass->out, " ");
  pass->copied = end;
}

// The words on one line, without comments.
static char *quote_pragma(const char *start, const char *end) {
  Text quote = {0};
  text_add(&quote, "#pragma");
  Lexer lexer = lexer_over(start, (size_t)(end - start), false);
  const char *previous_end = NULL;
  for (Token token = lexer_next(&lexer); token.kind != TOKEN_END && quote.size < LONGEST_QUOTE;
       token = lexer_next(&lexer)) {
    text_format(&quote, "%s%s", token.start == previous_end ? "" : " ", token.spelling);
    previous_end = token.end;
  }
  return text_take(&quote);
}

typedef enum {
  IN_DIRECTIVE,
  IN_STRING,
  IN_ARGUMENT,
} PragmaForm;

static char *marker_request(const SourceScreen *screen, PragmaForm form) {
  size_t index = screen->pragmas.count;
  if (form == IN_DIRECTIVE)
    return mem_format("#include \"" SCREEN_MARKER "%zu\"", index);
  if (screen->front_end->is_clang)
    return mem_format("GCC dependency <" SCREEN_MARKER "%zu>", index);
  const char *quote = form == IN_STRING ? "\\\"" : "\"";
  return mem_format("message(%s" SCREEN_MARKER "%zu%s)", quote, index, quote);
}

// The pragma runs from `start` to `end`, and its words begin at `words`.
static void rewrite_pragma(Pass *pass, PragmaForm form, const Token *start, const char *words,
                           const char *end, PragmaEffect effect) {
  SourceScreen *screen = pass->screen;
  RuleSet waived = screen->policy->waived;
  if ((effect.relaxes & ~waived) && screen->pragmas.count <= MOST_FINDINGS) {
    char *request = marker_request(screen, form);
    replace(pass, start->start, end, request);
    free(request);
    *LIST_ADD(&screen->pragmas) = (RelaxingPragma){.file = mem_string(pass->file),
                                                   .text = quote_pragma(words, end),
                                                   .line = start->line,
                                                   .broken = effect.relaxes & ~waived};
  } else if (screen->front_end->is_clang && !effect.relaxes && effect.restates &&
             !(effect.restates & waived)) {
    // It changes nothing, and its words are poisoned. With no words, this pragma does nothing too.
    replace(pass, start->start, end, form == IN_DIRECTIVE ? "" : "GCC poison");
  }
}

static void screen_pragma_directive(Pass *pass, const Token *hash) {
  Token first = lexer_next(&pass->lexer);
  PragmaEffect effect;
  if (!pragma_read(&first, &pass->lexer, true, &effect))
    return;
  while (lexer_next(&pass->lexer).kind != TOKEN_END) {
  }
  rewrite_pragma(pass, IN_DIRECTIVE, hash, first.start, pass->lexer.next, effect);
}

static void screen_pragma_operator(Pass *pass) {
  pass->screen->uses_pragma_operator = true;
  Lexer ahead = pass->lexer;
  if (!lexer_accept(&ahead, "("))
    return;
  lexer_accept(&ahead, "L");
  Token string = lexer_next(&ahead);
  if (string.kind != TOKEN_STRING)
    return;
  Lexer inside = lexer_over(string.start + 1, (size_t)(string.end - string.start) - 2, false);
  inside.line = string.line;
  Token first = lexer_next(&inside);
  PragmaEffect effect;
  if (pragma_read(&first, &inside, true, &effect))
    rewrite_pragma(pass, IN_STRING, &first, first.start, inside.end, effect);
  pass->lexer = ahead;
}

// A call, or the whole of a macro that stands for the function. A macro may also make a call of an
// argument, as in PASTE(fma, f); were that missed, the audit would blame the compiler for it.
static bool is_used_here(const Pass *pass, IntrinsicKind kind) {
  Lexer ahead = pass->lexer;
  Token next = lexer_next(&ahead);
  return token_is(&next, "(") || (next.kind == TOKEN_END && ahead.within_line) ||
         (kind == INTRINSIC_FUSED &&
          (token_is(&next, ",") || token_is(&next, ")") || token_is(&next, "#")));
}

static void list_intrinsic(Pass *pass, const char *name, uint32_t line, bool approximate) {
  if (pass->screen->intrinsics.count < MOST_FINDINGS)
    *LIST_ADD(&pass->screen->intrinsics) = (Intrinsic){.file = mem_string(pass->file),
                                                       .name = mem_string(name),
                                                       .line = line,
                                                       .approximate = approximate};
}

// Every mention is renamed, so a variable, function or macro of the user's own still works.
static void screen_intrinsic(Pass *pass, const Token *word, bool may_be_use) {
  SourceScreen *screen = pass->screen;
  IntrinsicKind kind =
      pass->system ? INTRINSIC_NONE : intrinsic_kind(screen->front_end->language, word->spelling);
  if (kind == INTRINSIC_NONE)
    return;
  bool approximate = kind == INTRINSIC_APPROXIMATE;
  if (approximate && screen->policy->refuse_intrinsics)
    replace(pass, word->start, word->start, SCREEN_RENAMED);
  if (may_be_use && is_used_here(pass, kind))
    list_intrinsic(pass, word->spelling, word->line, approximate);
}

// The takeover's macros rename the vendor's functions. A directive that names one must mean the new
// name, or it would undo that. CUDA's headers must keep some names, so calls of those are renamed
// here.
static void screen_math(Pass *pass, const Token *word, bool names_macro) {
  const SourceScreen *screen = pass->screen;
  Language language = screen->front_end->language;
  if (!screen->takes_names || pass->copied > word->start ||
      (screen->policy->refuse_intrinsics && !pass->system &&
       intrinsic_kind(language, word->spelling) == INTRINSIC_APPROXIMATE))
    return;
  const MathName *known = math_name_find(language, word->spelling);
  bool has_no_macro = language == LANGUAGE_CUDA &&
                      (known ? known->in_cuda_headers : !!math_built_in_differs(word->spelling));
  Lexer ahead = pass->lexer;
  if (has_no_macro ? !pass->system && (names_macro || is_used_here(pass, INTRINSIC_APPROXIMATE) ||
                                       lexer_accept(&ahead, "<"))
                   : names_macro && known && !known->is_portable)
    replace(pass, word->start, word->start, MATH_TAKEN);
}

// An option can silence NVRTC's messages, so there the marker is a name that nothing declares.
static void mark_assembly(Pass *pass, const Token *keyword, const char *instruction) {
  SourceScreen *screen = pass->screen;
  char *request =
      screen->front_end->is_clang
          ? mem_format("_Pragma(\"GCC dependency <" SCREEN_MARKER "%zu>\") ", screen->pragmas.count)
          : mem_format(SCREEN_MARKER "%zu ", screen->pragmas.count);
  replace(pass, keyword->start, keyword->start, request);
  free(request);
  *LIST_ADD(&screen->pragmas) = (RelaxingPragma){.file = mem_string(pass->file),
                                                 .text = mem_string(instruction),
                                                 .line = keyword->line,
                                                 .broken = ASSEMBLY_RULES & ~screen->policy->waived,
                                                 .is_assembly = true};
}

static void screen_assembly(Pass *pass, const Token *keyword) {
  const SourceScreen *screen = pass->screen;
  if (pass->skips_assembly || !assembly_is_keyword(keyword))
    return;
  Assembly assembly = {0};
  assembly_read(pass->lexer, !screen->is_audited, &assembly);
  for (size_t i = 0; i < assembly.relaxed.count; i++)
    list_intrinsic(pass, assembly.relaxed.items[i], keyword->line, true);
  for (size_t i = 0; i < assembly.fused.count; i++)
    list_intrinsic(pass, assembly.fused.items[i], keyword->line, false);
  bool is_unchecked = !screen->is_audited && screen->front_end->is_clang &&
                      strings_contain(&assembly.relaxed, INTRINSIC_UNREADABLE);
  if (assembly.relaxed.count > 0 && (screen->policy->refuse_intrinsics || is_unchecked) &&
      screen->pragmas.count <= MOST_FINDINGS)
    mark_assembly(pass, keyword, assembly.relaxed.items[0]);
  assembly_free(&assembly);
}

static void note_macro(SourceScreen *screen, const Token *word) {
  for (size_t i = 0; i < COUNT_OF(clock_macros); i++)
    if (token_is(word, clock_macros[i]))
      screen->clock_macro = clock_macros[i];
  for (size_t i = 0; i < COUNT_OF(place_macros); i++)
    screen->uses_file_name |= token_is(word, place_macros[i]);
}

// A macro may hand any string to _Pragma.
static void note_string(SourceScreen *screen, const Token *string) {
  Lexer inside = lexer_over(string->start + 1, (size_t)(string->end - string->start) - 2, false);
  if (!lexer_accept(&inside, "clang") || !lexer_accept(&inside, "loop"))
    return;
  for (Token word = lexer_next(&inside); word.kind != TOKEN_END; word = lexer_next(&inside))
    screen->has_loose_loop_option |= pragma_is_loop_option(&word, inside);
}

static void screen_word(Pass *pass, const Token *word) {
  PragmaEffect effect;
  if (token_is(word, "_Pragma")) {
    screen_pragma_operator(pass);
  } else if (pragma_read(word, &pass->lexer, false, &effect)) {
    rewrite_pragma(pass, IN_ARGUMENT, word, word->start, pass->lexer.next, effect);
  } else if (!pass->system) {
    note_macro(pass->screen, word);
    pass->screen->uses_bf16 |= token_is(word, "__bf16");
    pass->screen->has_loose_loop_option |= pragma_is_loop_option(word, pass->lexer);
    screen_intrinsic(pass, word, true);
    screen_math(pass, word, false);
    screen_assembly(pass, word);
  }
}

static void screen_directive(Pass *pass, const Token *hash) {
  Lexer *lexer = &pass->lexer;
  lexer->within_line = true;
  Token name = lexer_next(lexer);
  pass->skips_assembly = true;
  if (token_is(&name, "pragma")) {
    screen_pragma_directive(pass, hash);
  } else if (token_is(&name, "error") || token_is(&name, "warning")) {
    lexer_skip_plain(lexer, '\n');
  } else if (starts_with(name.spelling, "include") && lexer_accept(lexer, "<")) {
    lexer_skip_plain(lexer, '>');
  } else if (token_is(&name, "define") || token_is(&name, "undef") || token_is(&name, "ifdef") ||
             token_is(&name, "ifndef")) {
    Token macro = lexer_next(lexer);
    screen_intrinsic(pass, &macro, false);
    screen_math(pass, &macro, true);
    pass->skips_assembly = assembly_is_keyword(&macro); // As in `#define asm __asm__`.
  }
  bool names_macro = false;
  for (Token token = lexer_next(lexer); token.kind != TOKEN_END; token = lexer_next(lexer)) {
    if (token.kind == TOKEN_WORD && names_macro)
      screen_math(pass, &token, true);
    if (token.kind == TOKEN_WORD)
      screen_word(pass, &token);
    else if (token.kind == TOKEN_STRING)
      note_string(pass->screen, &token);
    names_macro = token_is(&token, "defined") || (names_macro && token_is(&token, "("));
  }
  lexer->within_line = pass->skips_assembly = false;
}

bool source_screen(SourceScreen *screen, const char *file, bool system, const char *text,
                   size_t size, Text *out, Error *error) {
  Pass pass = {.screen = screen,
               .file = file,
               .system = system,
               .lexer = lexer_over(text, size, screen->is_cpp),
               .copied = text,
               .out = out};
  for (Token token = lexer_next(&pass.lexer); token.kind != TOKEN_END;
       token = lexer_next(&pass.lexer)) {
    if (token.starts_line && token_is(&token, "#"))
      screen_directive(&pass, &token);
    else if (token.kind == TOKEN_WORD)
      screen_word(&pass, &token);
    else if (token.kind == TOKEN_STRING)
      note_string(screen, &token);
  }
  text_add_bytes(out, pass.copied, (size_t)(text + size - pass.copied));
  return screen->pragmas.count <= MOST_FINDINGS ||
         FAIL(error, ERROR_LIMIT, "%s: the source has more than %zu floating-point pragmas", file,
              MOST_FINDINGS);
}

// On HIP and CUDA, a -D option reaches the compiler as an option and not as a line of a file.
static char *screen_option(SourceScreen *screen, const char *option) {
  if (!starts_with(option, "-D"))
    return mem_string(option);
  Text out = {0};
  Pass pass = {.screen = screen,
               .file = "<options>",
               .lexer = lexer_over(option + 2, strlen(option + 2), screen->is_cpp),
               .copied = option,
               .out = &out};
  pass.lexer.within_line = true;
  Token macro = lexer_next(&pass.lexer);
  screen_intrinsic(&pass, &macro, false);
  screen_math(&pass, &macro, true);
  pass.skips_assembly = assembly_is_keyword(&macro);
  for (Token word = lexer_next(&pass.lexer); word.kind != TOKEN_END;
       word = lexer_next(&pass.lexer)) {
    screen_intrinsic(&pass, &word, true);
    screen_math(&pass, &word, false);
    screen_assembly(&pass, &word);
  }
  text_add(&out, pass.copied);
  return text_take(&out);
}

void source_screen_begin(SourceScreen *screen, const Strings *options) {
  const char *cpp_option = screen->front_end->cpp_option;
  screen->is_cpp = screen->front_end->is_cpp;
  screen->poisoned = screen->front_end->is_clang ? pragma_rules() & ~screen->policy->waived : 0;
  for (size_t i = 0; i < options->count; i++) {
    screen->is_cpp |= cpp_option && strcasestr(options->items[i], cpp_option);
    strings_adopt(&screen->options, screen_option(screen, options->items[i]));
    Lexer lexer = lexer_over(options->items[i], strlen(options->items[i]), false);
    for (Token token = lexer_next(&lexer); token.kind != TOKEN_END; token = lexer_next(&lexer)) {
      note_macro(screen, &token);
      screen->uses_pragma_operator |= token_is(&token, "_Pragma");
      screen->has_loose_loop_option |= pragma_is_loop_option(&token, lexer);
      if (token.kind == TOKEN_STRING)
        note_string(screen, &token);
    }
  }
}

void source_screen_prelude(const SourceScreen *screen, Text *out) {
  if (screen->poisoned)
    pragma_poison(screen->poisoned, out);
  if (screen->policy->refuse_intrinsics && screen->front_end->renames_by_macro)
    intrinsics_rename(screen->front_end->language, SCREEN_RENAMED, out);
}

void source_screen_note_unwatched(SourceScreen *screen) {
  screen->unwatched = true;
  for (size_t i = 0; i < screen->pragmas.count; i++)
    screen->pragmas.items[i].live = true;
}

const RelaxingPragma *source_screen_note_live(SourceScreen *screen, const char *marker) {
  if (!starts_with(marker, SCREEN_MARKER))
    return NULL;
  const char *digits = marker + strlen(SCREEN_MARKER);
  char *end = NULL;
  size_t index = strtoul(digits, &end, 10);
  if (end == digits || index >= screen->pragmas.count)
    return NULL;
  screen->pragmas.items[index].live = true;
  return &screen->pragmas.items[index];
}

void source_screen_free(SourceScreen *screen) {
  for (size_t i = 0; i < screen->pragmas.count; i++) {
    free(screen->pragmas.items[i].file);
    free(screen->pragmas.items[i].text);
  }
  free(screen->pragmas.items);
  strings_free(&screen->options);
  intrinsics_free(&screen->intrinsics);
  *screen = (SourceScreen){0};
}
