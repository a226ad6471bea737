#include "compile/library/project.h"

#include "base/file.h"
#include "base/process.h"
#include "compile/library/settings.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

// The child adds its answer to the file that holds the question.
static bool run_gpulua(int messages, Error *error) {
  char *executable = mem_format("%s/gpulua", install_directory());
  char *words[] = {executable, "-e", "require('gpulua.project').answer()", NULL};
  pid_t child;
  int failure = process_start(words, environ, messages, "/dev/null", &child);
  if (failure)
    error_format(error, ERROR_UNAVAILABLE, "cannot start %s, which reads the project's policy: %s",
                 executable, strerror(failure));
  else
    TEMP_FAILURE_RETRY(waitpid(child, NULL, 0));
  free(executable);
  return !failure;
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

// The answer is the fields of an error, or else settings; and then some bytes.
static bool ask(const Project *project, const Pairs *question, Pairs *answer, Text *bytes,
                Error *error) {
  Text sent = {0}, whole = {0};
  wire_put_string(&sent, project->path);
  wire_put_pairs(&sent, question);
  int messages = memfd_create("gpulua", MFD_CLOEXEC);
  char *path = mem_format("/proc/self/fd/%d", messages);
  bool ok = ((messages >= 0 && file_write_all(messages, sent.data, sent.size)) ||
             FAIL(error, ERROR_UNAVAILABLE, "cannot make a file in memory: %s", strerror(errno))) &&
            run_gpulua(messages, error) && file_read(path, INT32_MAX, &whole, NULL, error);
  if (ok) {
    Reader in = wire_reader(whole.data + sent.size, whole.size - sent.size);
    wire_get_pairs(&in, answer);
    wire_get_bytes(&in, bytes);
    ok = wire_finished(&in)
             ? read_error(answer, error)
             : FAIL(error, ERROR_CRASH, "gpulua ended while it ran the project's policy %s",
                    project->path);
  }
  if (messages >= 0)
    close(messages);
  free(path);
  text_free(&sent);
  text_free(&whole);
  return ok;
}

void project_load(Project *project) {
  const char *file = getenv(CEILING_VARIABLE);
  if (!file || !*file)
    return;
  project->path = file_absolute_path(file);
  Pairs answer = {0};
  Text has_rules = {0};
  LibrarySettings settings = {0};
  if (ask(project, &(Pairs){0}, &answer, &has_rules, &project->error) &&
      library_settings_read(&answer, &(Ceiling){0}, &settings, &project->error))
    ceiling_set(&project->ceiling, file, &settings.policy);
  project->has_custom_rules = has_rules.size > 0;
  library_settings_free(&settings);
  text_free(&has_rules);
  pairs_free(&answer);
}

bool project_check_rules(const Project *project, const Pairs *settings, const Digest *key,
                         Error *error) {
  Pairs answer = {0};
  Text checked = {0};
  bool ok = ask(project, settings, &answer, &checked, error) &&
            (strcmp(text_string(&checked), digest_hex(key).string) == 0 ||
             FAIL(error, ERROR_FP_POLICY,
                  "the rules of %s were checked on another build, since a file has changed",
                  project->ceiling.file));
  text_free(&checked);
  pairs_free(&answer);
  return ok;
}

void project_free(Project *project) {
  ceiling_free(&project->ceiling);
  free(project->path);
  error_free(&project->error);
}
