#include "fpguard/screen/verdict.h"

#include "base/limits.h"
#include "fpguard/screen/log.h"

#include <string.h>

void verdict_on_messages(Text *log, SourceScreen *screen) {
  static const char lead[] = "#pragma message: \"";
  char *whole = text_take(log);
  const char *copied = whole;
  Diagnostic diagnostic;
  for (const char *rest = whole; log_next(&rest, &diagnostic);) {
    if (starts_with(diagnostic.message, lead) &&
        source_screen_note_live(screen, diagnostic.message + strlen(lead))) {
      text_add_bytes(log, copied, (size_t)(diagnostic.start - copied));
      copied = diagnostic.end;
    }
  }
  text_add(log, copied);
  free(whole);
}

static void set_place(Error *error, const Diagnostic *diagnostic) {
  if (!diagnostic->file)
    return;
  error->file = mem_substring(diagnostic->file, (size_t)diagnostic->file_size);
  error->line = diagnostic->line;
  error_prefix(error, "%s:%d: ", error->file, error->line);
}

Poisoning verdict_on_poison(const char *log, RuleSet poisoned, Error *error) {
  Poisoning found = POISON_UNTOUCHED;
  Diagnostic diagnostic;
  for (const char *rest = log; log_next(&rest, &diagnostic);) {
    if (!diagnostic_mentions(&diagnostic, "attempt to use a poisoned identifier"))
      continue;
    found = POISON_ORDINARY;
    if (diagnostic_mentions(&diagnostic, "<scratch space>")) {
      rules_refuse(poisoned,
                   "a floating-point pragma that a macro assembles from pieces, which gpulua can "
                   "neither read nor override,",
                   error);
      set_place(error, &diagnostic);
      return POISON_PRAGMA;
    }
  }
  return found && strstr(log, "fatal error: ") ? POISON_CUT_SHORT : found;
}

// An old Clang only warns of the call, and fails when it links.
static bool is_about_unknown_name(const Diagnostic *diagnostic) {
  return diagnostic_mentions(diagnostic, "undeclared") ||
         diagnostic_mentions(diagnostic, "implicit declaration") ||
         diagnostic_mentions(diagnostic, "is undefined") ||
         diagnostic_mentions(diagnostic, "has no ") || diagnostic_mentions(diagnostic, "no member");
}

static bool refuse_intrinsic(const char *log, Error *error) {
  Diagnostic diagnostic;
  for (const char *rest = log; log_next(&rest, &diagnostic);) {
    const char *name = memmem(diagnostic.message, (size_t)diagnostic.message_size, SCREEN_RENAMED,
                              strlen(SCREEN_RENAMED));
    if (!name || !is_about_unknown_name(&diagnostic))
      continue;
    name += strlen(SCREEN_RENAMED);
    error_format(error, ERROR_FP_POLICY,
                 "%.*s is an approximate function, which the policy forbids with "
                 "intrinsics = \"refuse\"; call the exact one instead",
                 (int)strcspn(name, "'\"( \n"), name);
    error->rule = mem_string("intrinsics");
    set_place(error, &diagnostic);
    return true;
  }
  return false;
}

static bool refuse_nesting(const char *log, Error *error) {
  Diagnostic diagnostic;
  if (!log_find_error(log, "#include nested too deeply", &diagnostic) &&
      !log_find_error(log, "includes itself", &diagnostic))
    return false;
  error_format(error, ERROR_LIMIT,
               "includes form a cycle, or nest more than %d deep; a header may lack its guard",
               LIMIT_INCLUDE_DEPTH);
  set_place(error, &diagnostic);
  return true;
}

void verdict_on_failure(const char *log, Error *error) {
  if (refuse_nesting(log, error) || refuse_intrinsic(log, error))
    return;
  Diagnostic diagnostic;
  if (log_find_error(log, "", &diagnostic)) {
    free(error->message);
    error->message = mem_substring(diagnostic.message, (size_t)diagnostic.message_size);
    erase_all(error->message, SCREEN_RENAMED);
    set_place(error, &diagnostic);
  }
  if (!error->log || log[0]) {
    free(error->log);
    error->log = mem_string(log);
  }
  erase_all(error->log, SCREEN_RENAMED);
}
