// Shell words, without expansion.
#include "base/limits.h"
#include "fpguard/options/table.h"

#include <string.h>

// The size of a backslash and the line end that it joins to the next line, or 0.
static size_t continuation(const char *at) {
  if (starts_with(at, "\\\n"))
    return 2;
  return starts_with(at, "\\\r\n") ? 3 : 0;
}

// Appends the word at `*cursor` and steps past it. Gives the quote that it leaves open, or 0.
static char read_word(const char **cursor, Text *word) {
  const char *at = *cursor;
  char quote = 0;
  while (*at && (quote || !strchr(WHITE_SPACE, *at))) {
    if (quote != '\'' && continuation(at)) {
      at += continuation(at);
    } else if (quote ? *at == quote : *at == '"' || *at == '\'') {
      quote = (char)(quote ? 0 : *at);
      at++;
    } else {
      if (*at == '\\' && at[1] && quote != '\'' && (!quote || strchr("\"\\$`", at[1])))
        at++;
      text_add_bytes(word, at++, 1);
    }
  }
  *cursor = at;
  return quote;
}

bool options_split(const char *line, Strings *words, Error *error) {
  if (strlen(line) > LIMIT_OPTION_BYTES)
    return FAIL(error, ERROR_LIMIT, "the options are longer than %zu bytes", LIMIT_OPTION_BYTES);
  for (;;) {
    line += strspn(line, WHITE_SPACE);
    if (continuation(line)) {
      line += continuation(line);
      continue;
    }
    if (!*line)
      return true;
    const char *start = line;
    Text word = {0};
    char quote = read_word(&line, &word);
    if (quote) {
      text_free(&word);
      return FAIL(error, ERROR_USAGE, "the options have no closing %c for: %.60s", quote, start);
    }
    strings_adopt(words, text_take(&word));
  }
}
