#include "compile/executable.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/process.h"
#include "fpguard/ceiling.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define POLL_SECONDS 0.001

// The child adds its answer to the file that holds the question.
static bool start(int messages, pid_t *child, Error *error) {
  LIST(char *) environment = {0};
  for (char **entry = environ; entry && *entry; entry++)
    if (!starts_with(*entry, CEILING_VARIABLE "="))
      *LIST_ADD(&environment) = *entry;
  *LIST_ADD(&environment) = NULL;
  char *executable = mem_format("%s/gpulua", install_directory());
  char *words[] = {executable, "-e", "require 'gpulua.answer' ()", NULL};
  int failure = process_start(words, environment.items, messages, "/dev/null", child);
  if (failure)
    error_format(error, ERROR_UNAVAILABLE, "cannot start %s: %s", executable, strerror(failure));
  free((void *)environment.items);
  free(executable);
  return !failure;
}

static bool await(pid_t child, double seconds, Error *error) {
  double deadline = clock_seconds() + seconds;
  while (waitpid(child, NULL, WNOHANG) == 0) {
    if (clock_seconds() > deadline)
      error_format(error, ERROR_TIMEOUT, "gpulua was stopped after %g s", seconds);
    if (error->kind == ERROR_TIMEOUT || !interrupt_check(error)) {
      kill(child, SIGKILL);
      TEMP_FAILURE_RETRY(waitpid(child, NULL, 0));
      return false;
    }
    clock_sleep(POLL_SECONDS);
  }
  return true;
}

static bool read_error(const Pairs *answer, Error *error) {
  const char *kind = pairs_get(answer, "kind");
  if (!kind)
    return true;
  error_format(error, ERROR_FP_POLICY, "%s", pairs_get(answer, "message"));
  for (ErrorKind known = ERROR_USAGE; known < ERROR_KIND_COUNT; known++)
    if (strcmp(kind, error_kind_name(known)) == 0)
      error->kind = known;
  error->rule = mem_string(pairs_get(answer, "rule"));
  error->option = mem_string(pairs_get(answer, "option"));
  error->file = mem_string(pairs_get(answer, "file"));
  error->log = mem_string(pairs_get(answer, "log"));
  const char *line = pairs_get(answer, "line");
  error->line = line ? (int)strtol(line, NULL, 10) : 0;
  return false;
}

bool executable_ask(const char *module, const Pairs *question, double seconds, Pairs *answer,
                    Text *bytes, Error *error) {
  Text sent = {0}, whole = {0};
  wire_put_string(&sent, module);
  wire_put_pairs(&sent, question);
  int messages = memfd_create("gpulua", MFD_CLOEXEC);
  char *path = mem_format("/proc/self/fd/%d", messages);
  pid_t child;
  bool ok = ((messages >= 0 && file_write_all(messages, sent.data, sent.size)) ||
             FAIL(error, ERROR_UNAVAILABLE, "cannot make a file in memory: %s", strerror(errno))) &&
            start(messages, &child, error) && await(child, seconds, error) &&
            file_read(path, INT32_MAX, &whole, NULL, error);
  if (ok) {
    Reader in = wire_reader(whole.data + sent.size, whole.size - sent.size);
    wire_get_pairs(&in, answer);
    wire_get_bytes(&in, bytes);
    ok = wire_finished(&in) ? read_error(answer, error)
                            : FAIL(error, ERROR_CRASH, "gpulua ended before it could answer");
  }
  if (messages >= 0)
    close(messages);
  free(path);
  text_free(&sent);
  text_free(&whole);
  return ok;
}
