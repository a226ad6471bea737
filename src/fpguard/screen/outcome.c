#include "fpguard/screen/outcome.h"

#include "base/limits.h"
#include "fpguard/screen/log.h"
#include "fpguard/screen/pragmas.h"

#include <string.h>

#define POISON_MESSAGE "attempt to use a poisoned identifier"

void outcome_take_markers(SourceScreen *screen, Text *log) {
  char *whole = text_take(log);
  const char *copied = whole;
  Diagnostic diagnostic;
  for (const char *rest = whole; log_next(&rest, &diagnostic);) {
    bool may_be_marker = starts_with(diagnostic.message, "#pragma message: \"") ||
                         starts_with(diagnostic.message, "identifier \"");
    if (may_be_marker && source_screen_note_live(screen, strchr(diagnostic.message, '"') + 1)) {
      text_add_bytes(log, copied, (size_t)(diagnostic.start - copied));
      copied = diagnostic.end;
    }
  }
  text_add(log, copied);
  free(whole);
}

static bool judge(const Policy *policy, const RelaxingPragma *pragma, Strings *warnings,
                  Error *error) {
  char *subject = mem_format("%s:%u: %s", pragma->file, pragma->line, pragma->text);
  char *rules = rules_phrase(pragma->broken);
  bool ok =
      policy->override &&
      policy_warn(policy, pragma->broken,
                  mem_format("%s is overridden, to keep %s", subject, rules), warnings, error);
  if (!policy->override)
    rules_refuse(pragma->broken, subject, policy->warnings_are_errors ? "" : RULES_OVERRIDE_ADVICE,
                 error);
  if (!ok) {
    error->file = mem_string(pragma->file);
    error->line = (int)pragma->line;
  }
  free(rules);
  free(subject);
  return ok;
}

static bool judge_assembly(const Policy *policy, const RelaxingPragma *assembly, Error *error) {
  if (!policy->refuse_intrinsics)
    return true;
  if (strcmp(assembly->text, INTRINSIC_UNREADABLE) == 0)
    error_format(error, ERROR_FP_POLICY,
                 "%s:%u: gpulua cannot read this inline assembly, so the policy forbids it with "
                 "intrinsics = \"refuse\"; write PTX or AMD instructions in plain string literals",
                 assembly->file, assembly->line);
  else
    error_format(error, ERROR_FP_POLICY,
                 "%s:%u: %s in inline assembly approximates, flushes subnormals or may be fused, "
                 "which the policy forbids with intrinsics = \"refuse\"; use an exact instruction",
                 assembly->file, assembly->line, assembly->text);
  error->rule = mem_string("intrinsics");
  error->file = mem_string(assembly->file);
  error->line = (int)assembly->line;
  return false;
}

bool outcome_judge(const SourceScreen *screen, Strings *warnings, Error *error) {
  Error refusals = {0};
  for (size_t i = 0; i < screen->pragmas.count; i++) {
    const RelaxingPragma *found = &screen->pragmas.items[i];
    Error refusal = {0};
    if (found->live && !(found->is_assembly ? judge_assembly(screen->policy, found, &refusal)
                                            : judge(screen->policy, found, warnings, &refusal)))
      error_add(&refusals, &refusal);
  }
  if (refusals.kind == ERROR_NONE)
    return true;
  if (error->kind == ERROR_FP_POLICY)
    error_add(&refusals, error);
  error_move(error, &refusals);
  return false;
}

static void set_place(Error *error, const Diagnostic *diagnostic) {
  if (!diagnostic->file)
    return;
  error->file = mem_substring(diagnostic->file, (size_t)diagnostic->file_size);
  error->line = diagnostic->line;
  error_prefix(error, "%s:%d: ", error->file, error->line);
}

// Adds a refusal for each pragma that a macro made of a poisoned word.
static void refuse_assembled_pragmas(const char *log, RuleSet poisoned, Error *refusals) {
  Diagnostic diagnostic;
  while (log && log_next(&log, &diagnostic)) {
    if (diagnostic_mentions(&diagnostic, POISON_MESSAGE) &&
        diagnostic_mentions(&diagnostic, "<scratch space>")) {
      Error refusal = {0};
      rules_refuse(poisoned,
                   "a floating-point pragma that a macro assembles from pieces, which gpulua can "
                   "neither read nor override,",
                   "", &refusal);
      set_place(&refusal, &diagnostic);
      error_add(refusals, &refusal);
    }
  }
}

// An old Clang only warns of the call, and fails when it links.
static bool is_about_unknown_name(const Diagnostic *diagnostic) {
  return diagnostic_mentions(diagnostic, "undeclared") ||
         diagnostic_mentions(diagnostic, "implicit declaration") ||
         diagnostic_mentions(diagnostic, "is undefined") ||
         diagnostic_mentions(diagnostic, "has no ") || diagnostic_mentions(diagnostic, "no member");
}

void outcome_refuse_intrinsic(const char *name, size_t size, Error *error) {
  error_format(error, ERROR_FP_POLICY,
               "%.*s is an approximate function, which the policy forbids with "
               "intrinsics = \"refuse\"; call the exact one instead",
               (int)size, name);
  error->rule = mem_string("intrinsics");
}

static void refuse_intrinsics(const char *log, Error *refusals) {
  Diagnostic diagnostic;
  for (const char *rest = log; log_next(&rest, &diagnostic);) {
    const char *name = memmem(diagnostic.message, (size_t)diagnostic.message_size, SCREEN_RENAMED,
                              strlen(SCREEN_RENAMED));
    if (!name || !is_about_unknown_name(&diagnostic))
      continue;
    name += strlen(SCREEN_RENAMED);
    Error refusal = {0};
    outcome_refuse_intrinsic(name, strcspn(name, "'\"( \n"), &refusal);
    set_place(&refusal, &diagnostic);
    error_add(refusals, &refusal);
  }
}

bool outcome_lift_poison(SourceScreen *screen, const char *log, const char *(*retry)(void *context),
                         void *context, Error *error) {
  RuleSet suspects = screen->poisoned;
  if (!suspects || !log_find_error(log, POISON_MESSAGE, &(Diagnostic){0}))
    return false;
  Error vague = {0}, refusals = {0}, intrinsics = {0};
  refuse_assembled_pragmas(log, suspects, &vague);
  if (vague.kind == ERROR_NONE) {
    // The words are used only as identifiers or in harmless #pragma lines.
    screen->poison_cut_short = screen->uses_pragma_operator && strstr(log, "fatal error: ");
    screen->poisoned = 0;
    return true;
  }
  refuse_intrinsics(log, &intrinsics);
  // A log need not say which word was poisoned, so each rule's words are tried alone.
  for (Rule rule = 0; rule < RULE_COUNT; rule++) {
    screen->poisoned = suspects & RULE_BIT(rule);
    if (screen->poisoned)
      refuse_assembled_pragmas(retry(context), screen->poisoned, &refusals);
  }
  error_move(error, refusals.kind == ERROR_NONE ? &vague : &refusals);
  error_add(error, &intrinsics);
  error_free(&vague);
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

static void describe_mistake(const Diagnostic *diagnostic, Error *error) {
  free(error->message);
  error->message = mem_substring(diagnostic->message, (size_t)diagnostic->message_size);
  erase_all(error->message, SCREEN_RENAMED);
  set_place(error, diagnostic);
}

void outcome_of_failure(const char *log, Error *error) {
  if (refuse_nesting(log, error))
    return;
  Error refusals = {0};
  refuse_intrinsics(log, &refusals);
  if (refusals.kind != ERROR_NONE) {
    error_move(error, &refusals);
    return;
  }
  Diagnostic diagnostic;
  if (log_find_error(log, "", &diagnostic)) {
    describe_mistake(&diagnostic, error);
    for (const char *rest = diagnostic.end; log_next(&rest, &diagnostic);) {
      Error other = {.kind = ERROR_COMPILE};
      if (diagnostic.is_error && diagnostic.file) {
        describe_mistake(&diagnostic, &other);
        error_add(error, &other);
      }
    }
  }
  if (!error->log || log[0]) {
    free(error->log);
    error->log = mem_string(log);
  }
  erase_all(error->log, SCREEN_RENAMED);
}

void outcome_of_success(const SourceScreen *screen, const FpTarget *target, const char *log,
                        Caveats *caveats) {
  RuleSet wanted = ~screen->policy->waived;
  // An OpenCL source can switch doubles off again, after the prelude.
  if (strstr(log, "casting to single precision"))
    caveats_add(caveats, RULE_BIT(RULE_PRECISION) & wanted & ~target->unsupported,
                "a double literal became a float, because cl_khr_fp64 is disabled");
  if (screen->unwatched || screen->poison_cut_short) {
    caveats->unverified |= pragma_rules() & wanted;
    strings_add(&caveats->warnings,
                screen->unwatched
                    ? "this compiler's headers could not be screened for pragmas"
                    : "pragmas made by macros could not be screened, because the source often uses "
                      "one of their words, such as `contract` or `reciprocal`, as a name");
  }
  for (size_t i = 0; i < screen->pragmas.count; i++) {
    const RelaxingPragma *found = &screen->pragmas.items[i];
    if (!found->is_assembly || !found->live)
      continue;
    char *warning = mem_format("%s:%u: gpulua cannot read this inline assembly, which may fuse, "
                               "approximate or flush subnormals",
                               found->file, found->line);
    caveats_add(caveats, found->broken, warning);
    free(warning);
  }
  if (screen->has_loose_loop_option && screen->front_end->is_clang)
    caveats_add(caveats, RULE_BIT(RULE_REASSOCIATION) & wanted,
                "a macro may put an option such as vectorize(enable) into a `clang loop` pragma, "
                "which lets sums be reordered; write the whole pragma in one place");
}
