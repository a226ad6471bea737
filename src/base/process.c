#include "base/process.h"

#include "base/text.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static char *directory, *loader;

// This runs at load time because a module's path may be relative, and a script may change
// directory.
__attribute__((constructor)) static void find_directory(void) {
  Dl_info info;
  struct link_map *map = NULL;
  if (dladdr1((void *)&directory, &info, (void **)&map, RTLD_DL_LINKMAP))
    directory = realpath(map->l_name[0] ? map->l_name : "/proc/self/exe", NULL);
  if (directory)
    *strrchr(directory, '/') = '\0';
}

// An application may bring its own OpenCL loader, as conda's do, which finds other drivers than the
// system's. LD_PRELOAD cannot name a path with a space or a colon.
__attribute__((constructor)) static void find_loader(void) {
  void *library = getenv(RUN_VARIABLE) ? dlopen("libOpenCL.so.1", RTLD_LAZY | RTLD_NOLOAD) : NULL;
  struct link_map *map = NULL;
  if (library && dlinfo(library, RTLD_DI_LINKMAP, (void *)&map) == 0)
    loader = realpath(map->l_name, NULL);
  if (loader && strpbrk(loader, " :"))
    *loader = '\0';
  if (library)
    dlclose(library);
}

const char *install_directory(void) {
  return directory ? directory : "";
}

static bool brings_hooks(const char *variable) {
  return starts_with(variable, RUN_VARIABLE) || starts_with(variable, "OPENCL_LAYERS=") ||
         starts_with(variable, "LD_AUDIT=");
}

int process_start(char *const *words, char *const *environment, int link, const char *output,
                  pid_t *child) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, link, CHILD_DESCRIPTOR);
  posix_spawn_file_actions_addclosefrom_np(&actions, CHILD_DESCRIPTOR + 1);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  if (output)
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, output, O_WRONLY | O_CREAT | O_APPEND,
                                     0600);
  posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);

  sigset_t all, none;
  sigfillset(&all);
  sigemptyset(&none);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigdefault(&attributes, &all);
  posix_spawnattr_setsigmask(&attributes, &none);
  posix_spawnattr_setflags(&attributes,
                           POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK);
  LIST(char *) passed = {0};
  bool is_hooked = getenv(RUN_VARIABLE) != NULL;
  const char *preload = "LD_PRELOAD=";
  for (; *environment; environment++)
    if (loader && starts_with(*environment, "LD_PRELOAD="))
      preload = *environment;
    else if (!is_hooked || !brings_hooks(*environment))
      *LIST_ADD(&passed) = *environment;
  char *with_loader = loader ? mem_format("%s %s", preload, loader) : NULL;
  *LIST_ADD(&passed) = with_loader;
  *LIST_ADD(&passed) = NULL;
  int failure = posix_spawn(child, words[0], &actions, &attributes, words, passed.items);
  free(with_loader);
  free((void *)passed.items);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  return failure;
}
