#include "fpguard/screen/templates.h"

#include "fpguard/screen/lexer.h"

typedef struct {
  Strings defined;
  Strings kernel_words; // __global__, and the macros that hold it.
} Macros;

static Lexer lexer_of(const Pair *file) {
  return lexer_over(file->value, strlen(file->value), true);
}

static void read_macros(const Pair *file, Macros *macros) {
  Lexer lexer = lexer_of(file);
  for (Token token = lexer_next(&lexer); token.kind != TOKEN_END; token = lexer_next(&lexer)) {
    if (!token.starts_line || !token_is(&token, "#") || !lexer_accept(&lexer, "define"))
      continue;
    lexer.within_line = true;
    Token name = lexer_next(&lexer);
    strings_add(&macros->defined, name.spelling);
    for (Token word = lexer_next(&lexer); word.kind != TOKEN_END; word = lexer_next(&lexer))
      if (name.spelling[0] && strings_contain(&macros->kernel_words, word.spelling))
        strings_add(&macros->kernel_words, name.spelling);
    lexer.within_line = false;
  }
}

// Reads on from `template`. Gives the name of the kernel that this defines, or else no token. Other
// parentheses, such as those of __launch_bounds__, come before a kernel's parameters.
static Token read_declaration(Lexer *lexer, const Macros *macros, bool *is_specialisation) {
  Token none = {0}, previous = none, name = none;
  if (!lexer_accept(lexer, "<"))
    return none;
  *is_specialisation = lexer_accept(lexer, ">");
  bool is_kernel = false, has_name = false;
  int depth = 0;
  for (Token token = lexer_next(lexer); token.kind != TOKEN_END && !token_is(&token, ";");
       previous = token, token = lexer_next(lexer)) {
    if (depth == 0 && token_is(&token, "{"))
      return is_kernel ? name : none;
    bool has_arguments = *is_specialisation && token_is(&token, "<");
    if (depth == 0 && !has_name && previous.kind == TOKEN_WORD &&
        (has_arguments || token_is(&token, "(")))
      name = previous;
    // A trailing return type starts with an arrow.
    has_name |= depth == 0 && (has_arguments || (*token.start == '-' && token_is(&previous, ")")));
    depth += token_is(&token, "(") - token_is(&token, ")");
    is_kernel |= strings_contain(&macros->kernel_words, token.spelling);
  }
  return none;
}

// Toolchains define names that begin with an underscore, CUDA or HIP.
static bool is_surely_false(const Token *directive, Lexer lexer, const Macros *macros) {
  bool asks_name = token_is(directive, "ifdef") ||
                   (token_is(directive, "if") && lexer_accept(&lexer, "defined"));
  lexer_accept(&lexer, "(");
  Token word = lexer_next(&lexer);
  lexer_accept(&lexer, ")");
  const char *name = word.spelling;
  if (lexer_next(&lexer).kind != TOKEN_END)
    return false;
  return asks_name ? name[0] && name[0] != '_' && !starts_with(name, "CUDA") &&
                         !starts_with(name, "HIP") && !strings_contain(&macros->defined, name)
                   : token_is(&word, "0");
}

// Gives how many conditionals are open from the outermost dead one on, after this directive.
static size_t dead_after(size_t dead, Lexer lexer, const Macros *macros) {
  Token directive = lexer_next(&lexer);
  if (starts_with(directive.spelling, "if"))
    return dead + (dead > 0 || is_surely_false(&directive, lexer, macros));
  bool ends = token_is(&directive, "endif") || (dead == 1 && starts_with(directive.spelling, "el"));
  return dead - (dead > 0 && ends);
}

static void find_in_file(const Pairs *files, size_t file, const Macros *macros,
                         KernelTemplates *out) {
  Lexer lexer = lexer_of(&files->items[file]);
  size_t dead = 0;
  const char *read_to = lexer.next; // A parameter of a template may be a template too.
  for (Token token = lexer_next(&lexer); token.kind != TOKEN_END || lexer.within_line;
       token = lexer_next(&lexer)) {
    if (token.kind == TOKEN_END) {
      lexer.within_line = false;
    } else if (token.starts_line && token_is(&token, "#")) {
      lexer.within_line = true;
      dead = dead_after(dead, lexer, macros);
    } else if (!dead && token.start >= read_to && token_is(&token, "template")) {
      Lexer ahead = lexer;
      bool is_specialisation = false;
      Token name = read_declaration(&ahead, macros, &is_specialisation);
      read_to = ahead.next;
      if (name.kind == TOKEN_WORD)
        *LIST_ADD(out) =
            (KernelTemplate){mem_substring(name.start, (size_t)(name.end - name.start)), file,
                             name.line, lexer.within_line, is_specialisation};
    }
  }
}

void templates_find(const Pairs *files, KernelTemplates *out) {
  Macros macros = {0};
  strings_add(&macros.kernel_words, "__global__");
  for (size_t i = 0; i < files->count; i++)
    read_macros(&files->items[i], &macros);
  for (size_t i = 0; i < files->count; i++)
    find_in_file(files, i, &macros, out);
  strings_free(&macros.defined);
  strings_free(&macros.kernel_words);
}

void templates_free(KernelTemplates *templates) {
  for (size_t i = 0; i < templates->count; i++)
    free(templates->items[i].name);
  free(templates->items);
}
