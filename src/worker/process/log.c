#include "worker/process/log.h"

#include "source/unit.h"
#include "worker/process/scratch.h"

#include <string.h>

#define INCLUDED_FROM "In file included from "

static bool is_digit(char c) {
  return c >= '0' && c <= '9';
}

static const char *line_after(const char *line) {
  line += strcspn(line, "\n");
  return *line ? line + 1 : line;
}

// The digits of the first ":12:" or "(12)" on the line, or NULL.
static const char *find_line_number(const char *at) {
  for (; *at && *at != '\n'; at++) {
    if ((*at != ':' && *at != '(') || !is_digit(at[1]))
      continue;
    char after = at[1 + strspn(at + 1, "0123456789")];
    if (after == (*at == ':' ? ':' : ')'))
      return at + 1;
  }
  return NULL;
}

// What follows "error: ", "warning #177-D: " or the like, or NULL.
static const char *after_severity(const char *at, bool *is_error) {
  static const char *const severities[] = {"warning", "error", "fatal error", "catastrophic error"};
  for (size_t i = 0; i < COUNT_OF(severities); i++) {
    if (!starts_with(at, severities[i]))
      continue;
    const char *rest = at + strlen(severities[i]);
    if (starts_with(rest, " #"))
      rest += strcspn(rest, ":\n");
    *is_error = i > 0;
    return starts_with(rest, ": ") ? rest + 2 : NULL;
  }
  return NULL;
}

static bool read_heading(const char *line, Diagnostic *diagnostic) {
  const char *end = line + strcspn(line, "\n");
  *diagnostic = (Diagnostic){.start = line};
  // PoCL puts the severity before the place, and the others after it.
  const char *message = after_severity(line, &diagnostic->is_error);
  const char *place = message ? message : line;
  const char *number = line[0] == ' ' ? NULL : find_line_number(place);
  const char *colon = number ? memmem(number, (size_t)(end - number), ": ", 2) : NULL;
  if (colon) {
    message = message ? colon + 2 : after_severity(colon + 2, &diagnostic->is_error);
    diagnostic->file = place;
    diagnostic->file_size = (int)(number - 1 - place);
    diagnostic->line = (int)strtol(number, NULL, 10);
  }
  diagnostic->message = message;
  diagnostic->message_size = message ? (int)(end - message) : 0;
  return message != NULL;
}

bool log_next(const char **log, Diagnostic *diagnostic) {
  while (**log && !read_heading(*log, diagnostic))
    *log = line_after(*log);
  if (!**log)
    return false;
  Diagnostic next;
  do
    *log = line_after(*log);
  while (**log && !read_heading(*log, &next));
  diagnostic->end = *log;
  return true;
}

bool diagnostic_mentions(const Diagnostic *diagnostic, const char *text) {
  return memmem(diagnostic->start, (size_t)(diagnostic->end - diagnostic->start), text,
                strlen(text)) != NULL;
}

bool log_find_error(const char *log, const char *text, Diagnostic *diagnostic) {
  while (log_next(&log, diagnostic))
    if (diagnostic->is_error && diagnostic_mentions(diagnostic, text))
      return true;
  return false;
}

void erase_all(char *string, const char *unwanted) {
  size_t size = strlen(unwanted);
  char *to = string;
  for (const char *from = string; *from;) {
    if (*from == *unwanted && strncmp(from, unwanted, size) == 0)
      from += size;
    else
      *to++ = *from++;
  }
  *to = '\0';
}

static void add_line(Text *out, const char *line, bool located) {
  const char *end = line_after(line);
  const char *name;
  while ((name = memmem(line, (size_t)(end - line), UNIT_DIRECTORY "/", sizeof UNIT_DIRECTORY))) {
    const char *kept = name;
    while (kept - line >= 2 && starts_with(kept - 2, "./"))
      kept -= 2;
    text_add_bytes(out, line, (size_t)(kept - line));
    // A compiler that honoured the #line would have given the user's name.
    const char *number = located ? find_line_number(name) : NULL;
    line = number ? number : name + sizeof UNIT_DIRECTORY;
    text_add_bytes(out, name, (size_t)(line - name));
    if (number) {
      text_format(out, "%ld", strtol(number, NULL, 10) - 1);
      line += strspn(number, "0123456789");
    }
  }
  text_add_bytes(out, line, (size_t)(end - line));
}

void log_tidy(Text *log, bool located) {
  char *raw = text_take(log);
  const char *directories[] = {scratch.work, scratch.compiler};
  for (size_t i = 0; i < COUNT_OF(directories); i++) {
    char *prefix = mem_format("%s/", directories[i]);
    erase_all(raw, prefix);
    free(prefix);
  }
  bool in_stack = false;
  for (const char *line = raw; *line; line = line_after(line)) {
    // Each stack of includes starts with the worker's own string.
    bool is_include = starts_with(line, INCLUDED_FROM);
    if (!is_include || in_stack)
      add_line(log, line, located);
    in_stack = is_include;
  }
  free(raw);
}
