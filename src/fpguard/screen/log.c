#include "fpguard/screen/log.h"

#include "compile/source/unit.h"

#include <ctype.h>
#include <string.h>

#define INCLUDED_FROM "In file included from "

static const char *line_after(const char *line) {
  line += strcspn(line, "\n");
  return *line ? line + 1 : line;
}

// The digits of the first ":12:" or "(12):" on the line, or NULL.
static const char *find_line_number(const char *at) {
  for (; *at && *at != '\n'; at++) {
    if ((*at != ':' && *at != '(') || !isdigit((unsigned char)at[1]))
      continue;
    if (starts_with(at + 1 + strspn(at + 1, "0123456789"), *at == ':' ? ":" : "):"))
      return at + 1;
  }
  return NULL;
}

// What follows "error: ", "warning #177-D: " or the like, or NULL.
static const char *after_severity(const char *at, bool *is_error) {
  static const char *const severities[] = {"remark", "warning", "error", "fatal error",
                                           "catastrophic error"};
  for (size_t i = 0; i < COUNT_OF(severities); i++) {
    if (!starts_with(at, severities[i]))
      continue;
    const char *rest = at + strlen(severities[i]);
    if (starts_with(rest, " #"))
      rest += strcspn(rest, ":\n");
    *is_error = i > 1;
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

// Compilers that ignore #line have their own names for the end of the worker's string. Returns what
// follows such a place, or NULL.
static const char *after_end_of_source(const char *line, const Wrapping *wrapping) {
  static const char nvrtc[] = "At end of source";
  if (starts_with(line, nvrtc))
    return line + strlen(nvrtc);
  bool in_string =
      starts_with(line, "<kernel>:") || (starts_with(line, "input.cl:") && !wrapping->located);
  const char *number = in_string ? find_line_number(line) : NULL;
  return number ? number + strspn(number, "0123456789") : NULL;
}

static void erase_noise(char *log, const Wrapping *wrapping) {
  char *noise[] = {mem_format("%s/", wrapping->work_directory),
                   mem_format("%s/", wrapping->compiler_directory),
                   mem_format(" %s", wrapping->options),
                   mem_string(" in the compilation of \"" LOG_MAIN_FILE "\"")};
  for (size_t i = 0; i < COUNT_OF(noise); i++) {
    erase_all(log, noise[i]);
    free(noise[i]);
  }
}

void log_tidy(Text *log, const Wrapping *wrapping) {
  char *raw = text_take(log);
  erase_noise(raw, wrapping);
  bool in_stack = false;
  for (const char *line = raw; *line; line = line_after(line)) {
    const char *rest = after_end_of_source(line, wrapping);
    if (rest)
      text_format(log, "%s:%u", wrapping->last_file, wrapping->last_line);
    // Each stack of includes starts with the worker's own string.
    bool is_include = starts_with(line, INCLUDED_FROM);
    if (!is_include || in_stack)
      add_line(log, rest ? rest : line, wrapping->located);
    in_stack = is_include;
  }
  free(raw);
}
