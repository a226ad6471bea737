// Runs the application of `gpulua run` as if the shell had started it: with the same process group,
// input and open files. Signals that are sent to gpulua go on to it.
#include "base/file.h"
#include "bind/bind.h"
#include "host/host.h"

#include <errno.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

// gpulua handles these itself, but an application inherits those that were ignored at the start.
static const int handled[] = {SIGINT, SIGXFSZ};
static bool was_ignored[COUNT_OF(handled)];

__attribute__((constructor)) static void note_ignored(void) {
  struct sigaction action;
  for (size_t i = 0; i < COUNT_OF(handled); i++)
    was_ignored[i] = sigaction(handled[i], NULL, &action) == 0 && action.sa_handler == SIG_IGN;
}

static int wait_for(pid_t child, const sigset_t *signals) {
  int status = 0;
  while (waitpid(child, &status, WNOHANG) == 0) {
    siginfo_t signal;
    // A terminal has sent its own to the whole group, and so has a child that signals us.
    if (sigwaitinfo(signals, &signal) > 0 && signal.si_signo != SIGCHLD &&
        signal.si_code != SI_KERNEL && signal.si_pid != child)
      kill(child, signal.si_signo);
  }
  return WIFSIGNALED(status) ? -WTERMSIG(status) : WEXITSTATUS(status);
}

// The signals stay blocked, so that a late one does not cost the summary.
static int run_application(lua_State *L) {
  static const int passed[] = {SIGHUP,  SIGINT,  SIGQUIT, SIGTERM,
                               SIGUSR1, SIGUSR2, SIGALRM, SIGCHLD};
  size_t count = lua_rawlen(L, 1);
  const char **words = lua_newuserdatauv(L, (count + 1) * sizeof *words, 0);
  for (size_t i = 0; i <= count; i++, lua_pop(L, 1)) {
    lua_rawgeti(L, 1, (lua_Integer)i + 1);
    words[i] = lua_tostring(L, -1);
  }
  luaL_argcheck(L, words[0], 1, "the command is empty");
  sigset_t signals, before;
  sigemptyset(&signals);
  for (size_t i = 0; i < COUNT_OF(passed); i++)
    sigaddset(&signals, passed[i]);
  signal(SIGCHLD, SIG_DFL);
  for (size_t i = 0; i < COUNT_OF(handled); i++)
    if (was_ignored[i])
      signal(handled[i], SIG_IGN);
  sigprocmask(SIG_BLOCK, &signals, &before);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigmask(&attributes, &before);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
  pid_t child;
  int failure = posix_spawnp(&child, words[0], NULL, &attributes, (char *const *)words, environ);
  posix_spawnattr_destroy(&attributes);
  // If nobody reads the summary, the report and the status still count.
  signal(SIGPIPE, SIG_IGN);
  if (failure) {
    errno = failure;
    return luaL_fileresult(L, false, words[0]);
  }
  lua_pushinteger(L, wait_for(child, &signals));
  return 1;
}

static int die_of(lua_State *L) {
  int number = (int)luaL_checkinteger(L, 1);
  fflush(NULL);
  // Our core would replace the application's.
  setrlimit(RLIMIT_CORE, &(struct rlimit){0});
  signal(number, SIG_DFL);
  sigset_t none;
  sigemptyset(&none);
  raise(number);
  sigprocmask(SIG_SETMASK, &none, NULL);
  _exit(128 + number);
}

static int make_private_directory(lua_State *L) {
  const char *path = luaL_optstring(L, 1, NULL);
  char *made = !path                         ? file_make_temporary_directory()
               : file_make_directories(path) ? mem_string(path)
                                             : NULL;
  if (!made)
    return luaL_fileresult(L, false, path ? path : file_temporary_root());
  bind_push_owned(L, made);
  return 1;
}

static int remove_tree(lua_State *L) {
  file_remove_tree(luaL_checkstring(L, 1));
  return 0;
}

void host_open_application(lua_State *L) {
  static const luaL_Reg functions[] = {
      {"die_of", die_of},
      {"make_private_directory", make_private_directory},
      {"remove_tree", remove_tree},
      {"run_application", run_application},
      {NULL, NULL},
  };
  luaL_setfuncs(L, functions, 0);
}
