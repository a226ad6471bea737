#include "intercept/intercept.h"

#include "base/file.h"
#include "base/process.h"

#include <errno.h>
#include <fenv.h>
#include <pthread.h>
#include <string.h>
#include <unistd.h>

static GpuluaSession *session;
static _Thread_local bool is_compiling;
static Pairs variables;

// An application may clear its environment later.
__attribute__((constructor)) static void keep_variables(void) {
  for (char **entry = environ; entry && *entry; entry++) {
    const char *sign = strchr(*entry, '=');
    if (sign && starts_with(*entry, RUN_VARIABLE))
      *LIST_ADD(&variables) =
          (Pair){mem_substring(*entry, (size_t)(sign - *entry)), mem_string(sign + 1)};
  }
}

const char *intercept_journal(void) {
  return pairs_get(&variables, RUN_VARIABLE);
}

bool intercept_is_active(void) {
  return !is_compiling && intercept_journal();
}

const char *intercept_setting(const char *name) {
  char *variable = mem_format(RUN_VARIABLE "_%s", name);
  const char *value = pairs_get(&variables, variable);
  free(variable);
  return value && *value ? value : NULL;
}

void intercept_complain(const char *kind, const char *message) {
  int before = errno;
  char *shown = printable(message, strlen(message));
  char *line = mem_format("gpulua: %s%s\n", kind, shown);
  file_write_all(STDERR_FILENO, line, strlen(line));
  free(line);
  free(shown);
  errno = before;
}

static void warn(const char *message, void *unused) {
  (void)unused;
  intercept_complain("warning: ", message);
}

static void start_session(void) {
  session = gpulua_session_new(warn, NULL);
}

static void add_policy(Pairs *settings) {
  static const char *const names[][2] = {{"waive", "WAIVE"},
                                         {"reason", "REASON"},
                                         {"on_conflict", "ON_CONFLICT"},
                                         {"reproducible", "REPRODUCIBLE"}};
  for (size_t i = 0; i < COUNT_OF(names); i++)
    if (intercept_setting(names[i][1]))
      pairs_add(settings, names[i][0], intercept_setting(names[i][1]));
}

static const GpuluaResult *ask(const GpuluaResult *(*act)(GpuluaSession *, const GpuluaPair *),
                               const Pairs *request) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  int before = errno;
  fenv_t environment;
  fegetenv(&environment);
  fesetenv(FE_DFL_ENV);
  is_compiling = true;
  pthread_once(&once, start_session);

  Pairs policy = {0};
  add_policy(&policy);
  GpuluaPair *all = mem_zeroed((request->count + policy.count + 1) * sizeof *all);
  for (size_t i = 0; i < request->count + policy.count; i++) {
    const Pair *pair = i < request->count ? &request->items[i] : &policy.items[i - request->count];
    all[i] = (GpuluaPair){pair->name, pair->value};
  }
  const GpuluaResult *result = act(session, all);
  free(all);
  pairs_free(&policy);

  is_compiling = false;
  fesetenv(&environment);
  errno = before;
  return result;
}

const GpuluaResult *intercept_compile(const Pairs *request) {
  return ask(gpulua_compile, request);
}

const GpuluaResult *intercept_check(const Pairs *request) {
  return ask(gpulua_check, request);
}

void intercept_add_message(const GpuluaResult *result, Text *text) {
  static const char other_command[] = "gpulua build --waive";
  const char *at = result->message;
  for (const char *found; (found = strstr(at, other_command)); at = found + strlen(other_command))
    text_format(text, "%.*sgpulua run --waive", (int)(found - at), at);
  text_add(text, at);
}

void intercept_log(const GpuluaResult *result, Text *log) {
  text_add(log, result->log);
  if (!result->error || (*result->log && strcmp(result->error, "compile") == 0))
    return;
  text_add(log, log->size && !ends_with(log->data, "\n") ? "\ngpulua: " : "gpulua: ");
  intercept_add_message(result, log);
  text_add(log, "\n");
}
