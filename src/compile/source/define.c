#include "compile/source/define.h"

#include <string.h>

#define LONGEST_RAW_DELIMITER 16

// Where languages, standards and compilers disagree on what lies inside a literal.
typedef enum {
  TRIGRAPHS = 1,
  RAW_STRINGS = 2,
  DIGIT_SEPARATORS = 4,
  DIALECTS = 8,
} Dialect;

static void add_lines(Text *out, const char *value, const char *separator) {
  for (const char *line = value; *line;) {
    size_t size = strcspn(line, "\r\n");
    // A line may already end in the backslash that continues it.
    text_add_bytes(out, line, size - (size > 0 && line[size - 1] == '\\'));
    line += size + strspn(line + size, "\r\n");
    text_add(out, *line ? separator : "");
  }
}

// Steps past one character. Only two trigraphs stand for something that matters here.
static char take(const char **at, unsigned dialect) {
  const char *here = *at;
  bool trigraph = (dialect & TRIGRAPHS) && (starts_with(here, "?\?/") || starts_with(here, "?\?'"));
  *at += trigraph ? 3 : 1;
  return (char)(!trigraph ? *here : here[2] == '/' ? '\\' : '^');
}

static bool is_word_part(char c) {
  return (c >= '0' && c <= '9') || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_';
}

static const char *after_word(const char *at, unsigned dialect) {
  bool is_number = *at >= '0' && *at <= '9';
  while (is_word_part(*at) || (is_number && *at == '.') ||
         (is_number && (*at == '+' || *at == '-') && strchr("eEpP", at[-1])) ||
         (is_number && (dialect & DIGIT_SEPARATORS) && *at == '\'' && is_word_part(at[1])))
    at++;
  return at;
}

// NULL if it is not closed.
static const char *after_quoted(const char *opening, unsigned dialect) {
  const char *at = opening + 1;
  while (*at) {
    char c = take(&at, dialect);
    if (c == *opening)
      return at;
    if (c == '\\' && *at)
      take(&at, dialect);
  }
  return NULL;
}

static bool starts_raw_string(const char *word) {
  word += starts_with(word, "u8") ? 2 : strchr("LuU", *word) != NULL;
  return starts_with(word, "R\"");
}

// NULL if it is not closed. After a bad delimiter, Clang reads on to the next quote and NVRTC does
// not, so nothing may open there.
static const char *after_raw_string(const char *opening) {
  size_t size = strcspn(opening + 1, "() \\\t\f\v");
  bool is_valid = size <= LONGEST_RAW_DELIMITER && opening[1 + size] == '(';
  if (!is_valid && (strchr(opening, '(') || strstr(opening, "/*") || strstr(opening, "R\"")))
    return NULL;
  char *closing = is_valid ? mem_format(")%.*s\"", (int)size, opening + 1) : mem_string("\"");
  const char *found = strstr(opening + 1, closing);
  const char *after = found ? found + strlen(closing) : NULL;
  free(closing);
  return after;
}

// Steps past a /* comment, a literal, a word or a character. NULL if it is not closed.
static const char *after_token(const char *at, unsigned dialect) {
  if (starts_with(at, "/*"))
    return (at = strstr(at + 2, "*/")) ? at + 2 : NULL;
  if ((dialect & RAW_STRINGS) && starts_raw_string(at))
    return after_raw_string(strchr(at, '"'));
  if (is_word_part(*at))
    return after_word(at, dialect);
  if (*at == '"' || *at == '\'')
    return after_quoted(at, dialect);
  take(&at, dialect);
  return at;
}

// `last` is where the value's last line starts in `line`.
static const char *fault_in(const char *line, const char *last, unsigned dialect) {
  for (const char *at = line, *next; *at; at = next) {
    if (starts_with(at, "//"))
      return at < last ? "a // comment would hide its later lines" : NULL;
    // An open quote ends with the line.
    if (!(next = after_token(at, dialect)))
      return *at == '/'          ? "it leaves a comment open"
             : is_word_part(*at) ? "it leaves a raw string open"
                                 : NULL;
  }
  return NULL;
}

// A directive is one line, so a raw string is closed for each line break in it and opened again.
// The caller frees the result.
static char *with_raw_strings_split(const char *value) {
  Text out = {0};
  const char *at = value;
  for (const char *next;
       *at && !starts_with(at, "//") && (next = after_token(at, RAW_STRINGS | DIGIT_SEPARATORS));) {
    const char *delimiter = starts_raw_string(at) ? strchr(at, '"') + 1 : next;
    int size = delimiter < next ? (int)strcspn(delimiter, "(\r\n") : 0;
    for (; at < next; at++) {
      bool is_break = at > delimiter + size && delimiter[size] == '(' && strchr("\r\n", *at);
      if (!is_break)
        text_add_bytes(&out, at, 1);
      else if (at[-1] == '\\') // That continues the line.
        text_truncate(&out, out.size - 1);
      if (is_break && !starts_with(at, "\r\n"))
        text_format(&out, ")%.*s\" \"\\n\" R\"%.*s(", size, delimiter, size, delimiter);
    }
  }
  text_add(&out, at);
  return text_take(&out);
}

static size_t size_without(const char *value, const char *trailing) {
  size_t size = strlen(value);
  while (size > 0 && strchr(trailing, value[size - 1]))
    size--;
  return size;
}

const char *define_fault(const char *value) {
  size_t size = size_without(value, " \t\r\n");
  if (size > 0 && value[size - 1] == '\\')
    return "it ends with a backslash";
  if (!strstr(value, "/*") && !strstr(value, "//") && !strstr(value, "R\""))
    return NULL;
  char *trimmed = with_raw_strings_split(value);
  size = size_without(trimmed, " \t\r\n");
  trimmed[size] = '\0';
  size_t last_size = 0;
  while (last_size < size && !strchr("\r\n", trimmed[size - last_size - 1]))
    last_size++;
  Text joined = {0};
  add_lines(&joined, trimmed, " ");
  const char *line = text_string(&joined), *fault = NULL;
  for (unsigned dialect = 0; !fault && dialect < DIALECTS; dialect++)
    fault = fault_in(line, line + joined.size - last_size, dialect);
  text_free(&joined);
  free(trimmed);
  return fault;
}

bool define_ends_in_splice(const char *value) {
  size_t size = size_without(value, " \t\f\v\r\n");
  return (size >= 1 && value[size - 1] == '\\') ||
         (size >= 3 && starts_with(value + size - 3, "?\?/"));
}

void define_write(Text *out, const char *name, const char *value) {
  text_format(out, "#define %s ", name);
  char *split = with_raw_strings_split(value);
  add_lines(out, split, " \\\n");
  free(split);
  text_add(out, define_ends_in_splice(value) ? "\n\n" : "\n");
}
