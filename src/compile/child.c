#include "compile/child.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/process.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define WORKER_NAME "gpulua-worker"
// In the scratch directory: the worker's standard output and error.
#define OUTPUT_NAME "output"
#define OUTPUT_TAIL_BYTES 2000

static char *find_executable(Error *error) {
  char *path = mem_format("%s/" WORKER_NAME, install_directory());
  if (access(path, X_OK) == 0)
    return path;
  error_format(error, ERROR_UNAVAILABLE,
               "cannot find " WORKER_NAME ", which runs the compilers, at %s; install gpulua again",
               path);
  free(path);
  return NULL;
}

static char *make_scratch(Error *error) {
  char *scratch = file_make_temporary_directory();
  if (!scratch)
    error_format(error, ERROR_UNAVAILABLE,
                 "cannot make a directory for the compiler in %s: %s; set TMPDIR to a writable one",
                 file_temporary_root(), strerror(errno));
  return scratch;
}

// The caller frees the list, which borrows its strings.
static char **inherited_environment(const FpTarget *target) {
  LIST(char *) kept = {0};
  for (char **entry = environ; entry && *entry; entry++) {
    char *name = mem_substring(*entry, strcspn(*entry, "="));
    if (!fpguard_consumes_variable(target, name))
      *LIST_ADD(&kept) = *entry;
    free(name);
  }
  *LIST_ADD(&kept) = NULL;
  return kept.items;
}

// Returns 0 or an error number.
static int spawn(Child *child, char *executable, int socket, const FpTarget *target) {
  char *output = mem_format("%s/" OUTPUT_NAME, child->scratch);
  char *arguments[] = {executable, child->scratch, NULL};
  char **environment = inherited_environment(target);
  int failure = process_start(arguments, environment, socket, output, &child->pid);
  free((void *)environment);
  free(output);
  return failure;
}

static int connect_and_spawn(Child *child, char *executable, const FpTarget *target) {
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
    return errno;
  // If the script has closed a standard stream, the socket must not take its place.
  child->socket = fcntl(ends[0], F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  int failure = child->socket < 0 || fcntl(child->socket, F_SETFL, O_NONBLOCK) != 0
                    ? errno
                    : spawn(child, executable, ends[1], target);
  close(ends[0]);
  close(ends[1]);
  return failure;
}

bool child_start(Child *child, const FpTarget *target, Error *error) {
  char *executable = find_executable(error);
  *child = (Child){.socket = -1, .scratch = executable ? make_scratch(error) : NULL};
  int failure = child->scratch ? connect_and_spawn(child, executable, target) : 0;
  if (failure) {
    error_format(error, ERROR_UNAVAILABLE, "cannot start %s: %s", executable, strerror(failure));
    file_remove_tree(child->scratch);
    child_forget(child);
  }
  free(executable);
  return child->scratch != NULL;
}

static void add_output_tail(const Child *child, Text *message) {
  char *path = mem_format("%s/" OUTPUT_NAME, child->scratch);
  int descriptor = open(path, O_RDONLY | O_CLOEXEC);
  free(path);
  if (descriptor < 0)
    return;
  char tail[OUTPUT_TAIL_BYTES + 1] = "";
  off_t skipped = lseek(descriptor, 0, SEEK_END) - OUTPUT_TAIL_BYTES;
  ssize_t got = pread(descriptor, tail, OUTPUT_TAIL_BYTES, skipped > 0 ? skipped : 0);
  close(descriptor);
  while (got > 0 && tail[got - 1] == '\n')
    tail[--got] = '\0';
  const char *second_line = skipped > 0 ? strchr(tail, '\n') : NULL;
  if (got > 0)
    text_format(message, "; it last printed:\n%s", second_line ? second_line + 1 : tail);
}

// `status` is NULL if the script ignores SIGCHLD, or has reaped the process itself.
static void describe_crash(const Child *child, const int *status, Error *crash) {
  Text message = {0};
  text_add(&message, "the compiler's process crashed");
  if (status && WIFSIGNALED(*status))
    text_format(&message, " with signal %d (%s)", WTERMSIG(*status), strsignal(WTERMSIG(*status)));
  else if (status)
    text_format(&message, " with exit status %d", WEXITSTATUS(*status));
  if (child_lost_files(child))
    text_format(&message, "; something deleted its directory, %s", child->scratch);
  add_output_tail(child, &message);
  error_format(crash, ERROR_CRASH, "%s", message.data);
  text_free(&message);
}

static bool signal_group(const Child *child, int number) {
  // Once something else has reaped the process, its number may be a stranger's.
  siginfo_t state;
  return waitid(P_PID, (id_t)child->pid, &state, WEXITED | WNOHANG | WNOWAIT) == 0 &&
         kill(-child->pid, number) == 0;
}

void child_resume(const Child *child) {
  signal_group(child, SIGCONT);
}

bool child_kill(const Child *child) {
  return signal_group(child, SIGKILL);
}

bool child_lost_files(const Child *child) {
  char *path = mem_format("%s/" OUTPUT_NAME, child->scratch);
  bool lost = access(path, F_OK) != 0;
  free(path);
  return lost;
}

void child_stop(Child *child, Error *crash) {
  int status = 0;
  bool reaped = child_kill(child) && TEMP_FAILURE_RETRY(waitpid(child->pid, &status, 0)) > 0;
  if (crash)
    describe_crash(child, reaped ? &status : NULL, crash);
  // A linker that has been killed may still finish making a file.
  for (int tries = 0; tries < 10 && !file_remove_tree(child->scratch); tries++)
    clock_sleep(0.01);
  child_forget(child);
}

void child_forget(Child *child) {
  if (child->socket >= 0)
    close(child->socket);
  free(child->scratch);
  *child = (Child){.socket = -1};
}
