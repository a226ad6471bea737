#include "backends/offline/step.h"

#include "backends/rtc/compile.h"
#include "base/file.h"
#include "base/limits.h"
#include "base/process.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <spawn.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define RELAY "gpulua-relay.so"
#define LOG "gpulua-log"
#define PLAIN_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_=+:,./%@-"
#define POLL_MILLISECONDS 100

void step_add_words(Strings *words, const char *const *more) {
  for (; *more; more++)
    strings_add(words, *more);
}

bool step_add_options(const CompileInput *input, Strings *words, Error *error) {
  if (!fpguard_verify(input->policy, &input->target->fp, input->options, error))
    return false;
  for (size_t i = 0; i < input->options->count; i++) {
    const char *word = input->options->items[i];
    if (starts_with(word, "-D") || starts_with(word, "-U"))
      continue;
    if (word[strspn(word, PLAIN_CHARACTERS)])
      return FAIL(error, ERROR_USAGE,
                  "%s would hand the option '%s' to a shell, so it may hold only letters, digits "
                  "and _=+:,./%%@-",
                  input->target->fp.compiler, word);
    strings_add(words, word);
  }
  return true;
}

bool step_write(const char *name, const Text *bytes, Error *error) {
  return file_write(name, bytes->data, bytes->size) ||
         FAIL(error, ERROR_UNAVAILABLE, "cannot write the compiler's files in TMPDIR: %s",
              strerror(errno));
}

bool step_write_source(const CompileInput *input, const char *prefix, Error *error) {
  Text source = {0};
  text_add(&source, input->source);
  bool ok = true;
  for (size_t i = 0; ok && i < input->kernels->count; i++) {
    ok = rtc_check_expression(input->kernels->items[i], error);
    text_format(&source, "\n#line 1 \"<kernels>\"\nextern \"C\" { __device__ auto %s%zu = %s; }\n",
                prefix, i + 1, input->kernels->items[i]);
  }
  ok = ok && step_write(LOG_MAIN_FILE, &source, error);
  text_free(&source);
  return ok;
}

// LD_PRELOAD cannot hold a path with a space or a colon, so it names a link.
static bool link_relay(Error *error) {
  char *path = mem_format("%s/" RELAY, install_directory());
  bool ok = (access(path, R_OK) == 0 && (symlink(path, RELAY) == 0 || errno == EEXIST)) ||
            FAIL(error, ERROR_UNAVAILABLE, "cannot use %s: %s; install gpulua again", path,
                 strerror(errno));
  free(path);
  return ok;
}

// Logs are read by their English words. Of two settings, programs take the first.
static Strings environment_for(bool is_watched) {
  Strings variables = {0};
  const char *preloaded = getenv("LD_PRELOAD");
  STEP_ADD(&variables, "LC_ALL=C", "TMPDIR=.");
  strings_adopt(&variables, mem_format("LD_PRELOAD=%s %s", is_watched ? "./" RELAY : "",
                                       preloaded ? preloaded : ""));
  for (char **entry = environ; *entry; entry++)
    if (!starts_with(*entry, "LC_ALL=") && !starts_with(*entry, "TMPDIR=") &&
        !starts_with(*entry, "LD_PRELOAD="))
      strings_add(&variables, *entry);
  *LIST_ADD(&variables) = NULL;
  return variables;
}

// It stays in the worker's process group, and so ends with it. Returns 0 or an error number.
static int start(const Strings *words, int socket, bool is_watched, pid_t *child) {
  Strings arguments = {0}, variables = environment_for(is_watched);
  strings_add_all(&arguments, words);
  *LIST_ADD(&arguments) = NULL;
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, socket, CHILD_DESCRIPTOR);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, LOG, O_WRONLY | O_CREAT | O_TRUNC,
                                   0600);
  posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
  int failure =
      posix_spawn(child, words->items[0], &actions, NULL, arguments.items, variables.items);
  posix_spawn_file_actions_destroy(&actions);
  strings_free(&arguments);
  strings_free(&variables);
  return failure;
}

// Returns false once every process has closed the socket.
static bool answer(int socket, Watcher *watch) {
  struct {
    pid_t asker;
    char path[PATH_MAX + 1];
  } question;
  ssize_t size = TEMP_FAILURE_RETRY(recv(socket, &question, sizeof(pid_t) + PATH_MAX, 0));
  if (size < (ssize_t)sizeof(pid_t))
    return false;
  question.path[(size_t)size - sizeof(pid_t)] = '\0';
  const char *served = watch ? watch(question.asker, question.path) : question.path;
  char *reply = mem_format("%c%s", served ? RELAY_PRESENT : RELAY_ABSENT, served ? served : "");
  send(socket, reply, strlen(reply), MSG_NOSIGNAL);
  free(reply);
  return true;
}

// A process that the compiler leaves behind may keep the socket open.
static int serve(int socket, Watcher *watch, pid_t child) {
  int status = 0;
  for (;;) {
    if (poll(&(struct pollfd){.fd = socket, .events = POLLIN}, 1, POLL_MILLISECONDS) <= 0) {
      if (waitpid(child, &status, WNOHANG) != 0)
        return status;
    } else if (!answer(socket, watch)) {
      TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
      return status;
    }
  }
}

bool step_run(const Strings *words, Watcher *watch, const char *made, Text *output, Text *log,
              Error *error) {
  const char *name = basename(words->items[0]);
  int ends[2], status = 0;
  pid_t child = 0;
  if (watch && !link_relay(error))
    return false;
  unlink(made);
  if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
    return FAIL(error, ERROR_UNAVAILABLE, "cannot start %s: %s", name, strerror(errno));
  int failure = start(words, ends[1], watch != NULL, &child);
  close(ends[1]);
  if (!failure)
    status = serve(ends[0], watch, child);
  close(ends[0]);
  if (failure)
    return FAIL(error, ERROR_UNAVAILABLE, "cannot start %s: %s", words->items[0],
                strerror(failure));
  if (!file_read(LOG, LIMIT_BINARY_BYTES, log, NULL, error))
    return false;
  if (WIFSIGNALED(status))
    return FAIL(error, ERROR_CRASH, "%s crashed with signal %d (%s)", name, WTERMSIG(status),
                strsignal(WTERMSIG(status)));
  if (status != 0)
    return FAIL(error, ERROR_COMPILE, "%s failed with exit status %d", name, WEXITSTATUS(status));
  if (access(made, F_OK) != 0)
    return FAIL(error, ERROR_USAGE, "%s made no code; an option may have told it to stop early",
                name);
  text_truncate(output, 0);
  return file_read(made, LIMIT_BINARY_BYTES, output, NULL, error);
}
