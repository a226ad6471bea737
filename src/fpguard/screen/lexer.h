// Splits C and C++ text into preprocessing tokens, without changing it. It knows comments,
// literals, line splices, every line ending, trigraphs and the digraph for #.
#pragma once

#include "base/text.h"

#include <string.h>

typedef enum {
  TOKEN_END,
  TOKEN_WORD,
  TOKEN_STRING, // A plain one, from its opening quote to its closing one.
  TOKEN_OTHER,
} TokenKind;

typedef struct {
  TokenKind kind;
  const char *start, *end; // In the text.
  uint32_t line;
  bool starts_line;
  char spelling[40]; // Without splices. Empty for a literal in quotes, and for a longer word.
} Token;

// Copy one to look ahead. It borrows the text.
typedef struct {
  const char *next, *end;
  uint32_t line;
  bool raw_strings; // As in C++.
  bool at_line_start;
  bool within_line; // Give TOKEN_END at the end of the line, as a directive needs.
} Lexer;

Lexer lexer_over(const char *text, size_t size, bool raw_strings);
Token lexer_next(Lexer *lexer);
// Steps past the next token if it has this spelling.
bool lexer_accept(Lexer *lexer, const char *spelling);
// Steps past the rest of the line, or up to `stop` on it, in which nothing starts a comment.
void lexer_skip_plain(Lexer *lexer, char stop);

static inline bool token_is(const Token *token, const char *spelling) {
  return token->spelling[0] == spelling[0] && strcmp(token->spelling, spelling) == 0;
}

// The number of line endings in a span of the text.
uint32_t lexer_count_lines(const char *start, const char *end);
