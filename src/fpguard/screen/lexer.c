#include "fpguard/screen/lexer.h"

#include <string.h>

#define END_OF_TEXT (-1)
#define LONGEST_RAW_DELIMITER 16

static size_t newline_size(const char *at, const char *end) {
  if (at >= end || (*at != '\n' && *at != '\r'))
    return 0;
  return *at == '\r' && at + 1 < end && at[1] == '\n' ? 2 : 1;
}

uint32_t lexer_count_lines(const char *start, const char *end) {
  uint32_t lines = 0;
  for (const char *at = start; at < end; at++)
    lines += newline_size(at, end) == 1;
  return lines;
}

static bool is_blank(int c) {
  return c == ' ' || c == '\t' || c == '\f' || c == '\v';
}

static bool is_digit(int c) {
  return c >= '0' && c <= '9';
}

static bool is_word_part(int c) {
  return is_digit(c) || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || c == '$';
}

// The character at `*at`, with trigraphs and line endings made plain. Steps past it.
static int decode(const char **at, const char *end) {
  static const char trigraphs[] = "=/'()!<>-";
  static const char meanings[] = "#\\^[]|{}~";
  const char *here = *at;
  if (here >= end)
    return END_OF_TEXT;
  size_t newline = newline_size(here, end);
  if (newline) {
    *at += newline;
    return '\n';
  }
  if (*here == '?' && end - here >= 3 && here[1] == '?') {
    const char *trigraph = memchr(trigraphs, here[2], sizeof trigraphs - 1);
    if (trigraph) {
      *at += 3;
      return meanings[trigraph - trigraphs];
    }
  }
  *at += 1;
  return (unsigned char)*here;
}

static void skip_splices(Lexer *lexer) {
  while (lexer->next < lexer->end && (*lexer->next == '\\' || *lexer->next == '?')) {
    const char *at = lexer->next;
    if (decode(&at, lexer->end) != '\\')
      return;
    while (at < lexer->end && is_blank(*at))
      at++;
    size_t newline = newline_size(at, lexer->end);
    if (!newline)
      return;
    lexer->next = at + newline;
    lexer->line++;
  }
}

// Nearly every byte stands for itself.
static inline bool at_plain_byte(const Lexer *lexer) {
  return lexer->next < lexer->end && (unsigned char)*lexer->next >= ' ' && *lexer->next != '\\' &&
         *lexer->next != '?';
}

static int take_special(Lexer *lexer) {
  skip_splices(lexer);
  int c = decode(&lexer->next, lexer->end);
  lexer->line += c == '\n';
  return c;
}

static inline int take(Lexer *lexer) {
  return at_plain_byte(lexer) ? (unsigned char)*lexer->next++ : take_special(lexer);
}

static inline int peek(const Lexer *lexer) {
  if (at_plain_byte(lexer))
    return (unsigned char)*lexer->next;
  Lexer ahead = *lexer;
  return take_special(&ahead);
}

static int peek_second(const Lexer *lexer) {
  Lexer ahead = *lexer;
  take(&ahead);
  return take(&ahead);
}

static bool at_line_end(const Lexer *lexer) {
  int c = peek(lexer);
  return c == '\n' || c == END_OF_TEXT;
}

void lexer_skip_plain(Lexer *lexer, char stop) {
  while (!at_line_end(lexer) && take(lexer) != stop) {
  }
}

// Whether a trigraph continues a comment depends on the language standard. The next line is taken
// for code here, so that it is screened under either.
static void skip_line_comment(Lexer *lexer) {
  for (;;) {
    if (lexer->next < lexer->end && *lexer->next != '\\' && !newline_size(lexer->next, lexer->end))
      lexer->next++;
    else if (at_line_end(lexer))
      return;
    else
      take(lexer);
  }
}

static void skip_block_comment(Lexer *lexer) {
  take(lexer);
  take(lexer);
  int previous = 0;
  for (int c = take(lexer); c != END_OF_TEXT && !(previous == '*' && c == '/'); c = take(lexer))
    previous = c;
}

// Returns false if no token follows.
static bool skip_space(Lexer *lexer) {
  for (;;) {
    skip_splices(lexer);
    int c = peek(lexer);
    if (c == END_OF_TEXT || (c == '\n' && lexer->within_line))
      return false;
    // Clang reads a no-break space, or any other of Unicode's, as a space.
    if (c == '\n' || is_blank(c) || c >= 0x80)
      lexer->at_line_start |= take(lexer) == '\n';
    else if (c == '/' && peek_second(lexer) == '/')
      skip_line_comment(lexer);
    else if (c == '/' && peek_second(lexer) == '*')
      skip_block_comment(lexer);
    else
      return true;
  }
}

// One that is not closed, as in the prose of a dead branch, ends with its line.
static bool skip_quoted(Lexer *lexer, int quote) {
  while (!at_line_end(lexer)) {
    int c = take(lexer);
    if (c == quote)
      return true;
    if (c == '\\' && !at_line_end(lexer))
      take(lexer);
  }
  return false;
}

static bool skip_raw_string(Lexer *lexer, const Token *prefix) {
  if (!lexer->raw_strings || lexer->next >= lexer->end || *lexer->next != '"' ||
      !(token_is(prefix, "R") || token_is(prefix, "LR") || token_is(prefix, "uR") ||
        token_is(prefix, "UR") || token_is(prefix, "u8R")))
    return false;
  char closing[LONGEST_RAW_DELIMITER + 2] = ")";
  size_t size = 1;
  const char *at = lexer->next + 1;
  while (at < lexer->end && size <= LONGEST_RAW_DELIMITER && !strchr("() \\\t\r\n", *at))
    closing[size++] = *at++;
  if (at == lexer->end || *at != '(')
    return false;
  closing[size++] = '"';
  const char *found = memmem(at, (size_t)(lexer->end - at), closing, size);
  const char *after = found ? found + size : lexer->end;
  lexer->line += lexer_count_lines(at, after);
  lexer->next = after;
  return true;
}

// A word or a number, of which `c` has been taken.
static void read_word(Lexer *lexer, int c, Token *token) {
  bool number = is_digit(c);
  size_t size = 0;
  for (;;) {
    if (size < sizeof token->spelling - 1)
      token->spelling[size] = (char)c;
    size++;
    c = peek(lexer);
    if (!is_word_part(c) &&
        !(number && (c == '.' || (c == '\'' && is_word_part(peek_second(lexer))))))
      break;
    take(lexer);
  }
  bool literal = skip_raw_string(lexer, token);
  if (literal || size >= sizeof token->spelling)
    token->spelling[0] = '\0';
  token->kind = number || literal ? TOKEN_OTHER : TOKEN_WORD;
}

Lexer lexer_over(const char *text, size_t size, bool raw_strings) {
  return (Lexer){.next = text,
                 .end = text + size,
                 .line = 1,
                 .raw_strings = raw_strings,
                 .at_line_start = true};
}

Token lexer_next(Lexer *lexer) {
  bool found = skip_space(lexer);
  Token token = {.kind = found ? TOKEN_OTHER : TOKEN_END,
                 .start = lexer->next,
                 .end = lexer->next,
                 .line = lexer->line,
                 .starts_line = lexer->at_line_start};
  if (!found)
    return token;
  lexer->at_line_start = false;
  int c = take(lexer);
  if (is_word_part(c)) {
    read_word(lexer, c, &token);
  } else if (c == '"' || c == '\'') {
    token.kind = skip_quoted(lexer, c) && c == '"' ? TOKEN_STRING : TOKEN_OTHER;
  } else if (c == '%' && peek(lexer) == ':') {
    take(lexer);
    token.spelling[0] = '#';
  } else {
    token.spelling[0] = (char)c;
  }
  token.end = lexer->next;
  return token;
}

bool lexer_accept(Lexer *lexer, const char *spelling) {
  Lexer ahead = *lexer;
  Token token = lexer_next(&ahead);
  if (!token_is(&token, spelling))
    return false;
  *lexer = ahead;
  return true;
}
