// The compiler runs as if the build system had started it: with the same process group, input and
// open files, which may hold make's job server.
#include "base/file.h"
#include "compile/launcher/launcher.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define NOT_FOUND 127

static int start(const Strings *command, int output, const sigset_t *mask, pid_t *child) {
  Strings words = {0};
  strings_add_all(&words, command);
  *LIST_ADD(&words) = NULL;
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  if (output >= 0) {
    // nvcc's dry run would use up a source that comes from there.
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, output, STDERR_FILENO);
  }
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigmask(&attributes, mask);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
  int failure = posix_spawnp(child, words.items[0], &actions, &attributes, words.items, environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  strings_free(&words);
  return failure;
}

static int wait_for(pid_t child, const sigset_t *signals) {
  int status = 0, received = 0;
  while (waitpid(child, &status, WNOHANG) == 0) {
    siginfo_t signal;
    if (sigwaitinfo(signals, &signal) < 0 || signal.si_signo == SIGCHLD)
      continue;
    received = signal.si_signo;
    if (signal.si_code != SI_KERNEL) // A terminal has sent its own to the whole group.
      kill(child, received);
  }
  if (WIFSIGNALED(status))
    return -WTERMSIG(status);
  return received ? -received : WEXITSTATUS(status);
}

int launcher_run(Launcher *launcher, const Strings *command, Text *output) {
  static const int watched[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};
  sigset_t signals, before;
  sigemptyset(&signals);
  sigaddset(&signals, SIGCHLD);
  for (size_t i = 0; i < COUNT_OF(watched); i++) {
    struct sigaction action;
    if (sigaction(watched[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN) // As by nohup.
      sigaddset(&signals, watched[i]);
  }
  signal(SIGCHLD, SIG_DFL);
  sigprocmask(SIG_BLOCK, &signals, &before);
  int capture = output ? memfd_create("output", MFD_CLOEXEC) : -1;
  pid_t child = 0;
  int failure = output && capture < 0 ? errno : start(command, capture, &before, &child);
  int status = failure ? NOT_FOUND : wait_for(child, &signals);
  sigprocmask(SIG_SETMASK, &before, NULL);
  if (failure)
    error_format(&launcher->error, ERROR_UNAVAILABLE, "cannot run %s: %s", command->items[0],
                 strerror(failure));
  if (capture >= 0) {
    size_t size = (size_t)lseek(capture, 0, SEEK_END), had = output->size;
    ssize_t got = pread(capture, text_extend(output, size), size, 0);
    text_truncate(output, had + (got > 0 ? (size_t)got : 0));
    close(capture);
  }
  return status;
}

void launcher_relay(const Text *output) {
  file_write_all(STDERR_FILENO, output->data, output->size);
}
