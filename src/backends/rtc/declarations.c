// Reads the parameters of an extern "C" kernel from its source, where the words can mean only one
// thing, as in `const float *x`. Asking the compiler would double the time of a small compile.
#include "backends/rtc/compile.h"

#include "fpguard/screen/lexer.h"

typedef struct {
  Strings macros; // Each name that is defined anywhere, even in a dead branch.
  bool pastes;    // Then a kernel's name need not be written where it is declared.
  // For each symbol: how often its name is written, and what follows the last of them.
  struct {
    size_t count;
    Lexer after;
  } * uses;
} Survey;

static void survey_text(const char *text, Artifact *artifact, Survey *survey) {
  Lexer lexer = lexer_over(text, strlen(text), true);
  for (Token last = {0}, token; (token = lexer_next(&lexer)).kind != TOKEN_END; last = token) {
    if (token_is(&last, "define"))
      strings_add(&survey->macros, token.spelling);
    survey->pastes |= token_is(&token, "##") || (token_is(&token, "#") && token_is(&last, "#"));
    const Symbol *symbol =
        token.kind == TOKEN_WORD ? artifact_find_lowered(artifact, token.spelling) : NULL;
    if (symbol) {
      survey->uses[symbol - artifact->symbols.items].count++;
      survey->uses[symbol - artifact->symbols.items].after = lexer;
    }
  }
}

static bool is_qualifier(const Token *token) {
  return token_is(token, "const") || token_is(token, "volatile") ||
         token_is(token, "__restrict__") || token_is(token, "__restrict");
}

static bool name_type(const char *name, ResolvedType *type) {
  // In source, half may be any typedef.
  name = strcmp(name, "half") == 0       ? ""
         : strcmp(name, "unsigned") == 0 ? "unsigned int"
         : strcmp(name, "size_t") == 0   ? "unsigned long"
                                         : name;
  type->scalar = signature_scalar(name, &type->lanes);
  type->size = (uint32_t)scalar_size(type->scalar) * type->lanes;
  return type->scalar != SCALAR_NONE && !scalar_rows[type->scalar].is_struct;
}

// Reads one parameter and the `end` after it. Returns false unless it is a scalar or vector type,
// at most one star and perhaps a name, with no macro among them.
static bool read_parameter(Lexer *lexer, const char *end, const Strings *macros,
                           ResolvedType *type) {
  Text words = {0};
  size_t before_last = 0, names = 0;
  bool plain = true;
  for (Token token; plain && (token = lexer_next(lexer), !token_is(&token, end));) {
    bool is_star = token_is(&token, "*");
    plain = is_star ? !type->is_pointer
                    : token.kind == TOKEN_WORD && !strings_contain(macros, token.spelling);
    type->is_pointer |= is_star;
    if (is_star || is_qualifier(&token))
      continue;
    if (type->is_pointer) {
      names++;
    } else {
      before_last = words.size;
      text_format(&words, "%s%s", words.size ? " " : "", token.spelling);
    }
  }
  bool named = name_type(text_string(&words), type);
  if (!named && !type->is_pointer) {
    text_truncate(&words, before_last);
    named = name_type(text_string(&words), type);
  }
  text_free(&words);
  return plain && named && names <= 1;
}

static void read_parameters(Lexer lexer, const Strings *macros, Symbol *symbol) {
  size_t count = symbol->params.count;
  ResolvedType *types = mem_zeroed(count * sizeof *types);
  bool plain = !strings_contain(macros, symbol->lowered) && lexer_accept(&lexer, "(");
  for (size_t i = 0; plain && i < count; i++)
    plain = read_parameter(&lexer, i + 1 < count ? "," : ")", macros, &types[i]) &&
            symbol->params.items[i].size == (types[i].is_pointer ? sizeof(void *) : types[i].size);
  for (size_t i = 0; plain && i < count; i++)
    if (param_is_unresolved(&symbol->params.items[i]))
      symbol->params.items[i].resolved = types[i];
  free(types);
}

void declarations_read(const Strings *texts, const Strings *options, Artifact *artifact) {
  Survey survey = {.uses = mem_zeroed(artifact->symbols.count * sizeof *survey.uses)};
  for (size_t i = 0; i < options->count; i++) {
    const char *option = options->items[i];
    if (starts_with(option, "-D")) {
      strings_adopt(&survey.macros, mem_substring(option + 2, strcspn(option + 2, "=(")));
      survey_text(option + 2, artifact, &survey);
    }
  }
  for (size_t i = 0; i < texts->count; i++)
    survey_text(texts->items[i], artifact, &survey);
  for (size_t i = 0; i < artifact->symbols.count; i++)
    if (survey.uses[i].count == 1 && !survey.pastes)
      read_parameters(survey.uses[i].after, &survey.macros, &artifact->symbols.items[i]);
  free(survey.uses);
  strings_free(&survey.macros);
}
