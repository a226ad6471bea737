#include "fpguard/repairs/tokens.h"

#include "fpguard/screen/lexer.h"

// C allows a macro no fewer.
#define MOST_PARAMETERS 127

// The character that the token stands for, if it is a digraph, or NULL.
static const char *meaning_of_digraph(const SourceToken *token) {
  static const char table[] = "<:[:>]<%{%>}%:#";
  for (const char *at = table; token->size == 2 && !token->is_word && *at; at += 3)
    if (at[0] == token->start[0] && at[1] == token->start[1])
      return at + 2;
  return NULL;
}

bool token_among(const SourceToken *token, const char *spellings) {
  const char *meaning = meaning_of_digraph(token), *start = meaning ? meaning : token->start;
  size_t size = meaning ? 1 : token->size;
  for (const char *at = spellings; size && (at = strchr(at, start[0])); at++)
    if ((at == spellings || at[-1] == ' ') && strncmp(at, start, size) == 0 &&
        (at[size] == ' ' || at[size] == '\0'))
      return true;
  return false;
}

bool tokens_equal(const SourceToken *a, const SourceToken *b) {
  return a->size == b->size && memcmp(a->start, b->start, a->size) == 0;
}

bool token_touches_next(const SourceToken *token) {
  return token->start + token->size == token[1].start;
}

bool token_is_number(const SourceToken *token) {
  return token->size && token->start[0] >= '0' && token->start[0] <= '9';
}

static void add_mark(SourceTokens *tokens) {
  LIST_ADD(tokens)->start = "";
}

// The lexer gives an operator one character at a time.
static SourceToken *add(SourceTokens *tokens, const Token *token, Place place) {
  SourceToken *last = &tokens->items[tokens->count - 1];
  SourceToken joined = {.start = last->start, .size = last->size + 1};
  if (token->kind == TOKEN_OTHER && token->start == last->start + last->size &&
      (token_among(&joined, "<< >> <= >= == != && || -> :: ## ++ -- <<= >>= <=> <<<") ||
       (meaning_of_digraph(&joined) && !starts_with(last->start, "<::")))) {
    last->size++;
    return last;
  }
  SourceToken *added = LIST_ADD(tokens);
  *added = (SourceToken){.start = token->start,
                         .size = (size_t)(token->end - token->start),
                         .line = token->line,
                         .place = place,
                         .is_word = token->kind == TOKEN_WORD};
  return added;
}

static void read_macro(Lexer *lexer, SourceTokens *tokens) {
  Token name = lexer_next(lexer);
  add(tokens, &name, PLACE_MACRO_NAME);
  add_mark(tokens);
  SourceToken parameters[MOST_PARAMETERS];
  size_t count = 0;
  Token token = lexer_next(lexer);
  if (token.start == name.end && token_is(&token, "(")) {
    for (; token.kind != TOKEN_END && !token_is(&token, ")"); token = lexer_next(lexer))
      if (token.kind == TOKEN_WORD && count < MOST_PARAMETERS)
        parameters[count++] =
            (SourceToken){.start = token.start, .size = (size_t)(token.end - token.start)};
    token = lexer_next(lexer);
  }
  for (; token.kind != TOKEN_END; token = lexer_next(lexer)) {
    SourceToken *added = add(tokens, &token, PLACE_MACRO_BODY);
    added->is_parameter = token_is(&token, "__VA_ARGS__");
    for (size_t i = 0; i < count; i++)
      added->is_parameter |= tokens_equal(added, &parameters[i]);
  }
}

static void read_directive(Lexer *lexer, SourceTokens *tokens) {
  lexer->within_line = true;
  add_mark(tokens);
  Token name = lexer_next(lexer);
  if (token_is(&name, "define"))
    read_macro(lexer, tokens);
  else if (token_is(&name, "error") || token_is(&name, "warning"))
    lexer_skip_plain(lexer, '\n');
  else if (starts_with(name.spelling, "include") && lexer_accept(lexer, "<"))
    lexer_skip_plain(lexer, '>');
  bool is_condition = token_is(&name, "if") || token_is(&name, "elif");
  for (Token token = lexer_next(lexer); token.kind != TOKEN_END; token = lexer_next(lexer))
    if (is_condition)
      add(tokens, &token, PLACE_CONDITION);
  add_mark(tokens);
  lexer->within_line = false;
}

// Brackets with a directive between them stay apart, since each branch of it may close them.
static void pair_brackets(SourceTokens *tokens) {
  LIST(SourceToken *) open = {0};
  for (SourceToken *token = tokens->items; token < tokens->items + tokens->count; token++) {
    if (!token->size) {
      open.count = 0;
    } else if (token_among(token, "( [")) {
      *LIST_ADD(&open) = token;
    } else if (open.count && token_among(token, ") ]")) {
      token->partner = open.items[--open.count];
      token->partner->partner = token;
    }
  }
  free((void *)open.items);
}

void tokens_read(const char *text, bool is_cpp, SourceTokens *out) {
  Lexer lexer = lexer_over(text, strlen(text), is_cpp);
  add_mark(out);
  for (Token token = lexer_next(&lexer); token.kind != TOKEN_END; token = lexer_next(&lexer))
    if (token.starts_line && token_is(&token, "#"))
      read_directive(&lexer, out);
    else
      add(out, &token, PLACE_CODE);
  add_mark(out);
  pair_brackets(out);
}
