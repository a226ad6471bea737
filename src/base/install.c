#include "base/install.h"

#include <dlfcn.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>

static char *directory;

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

const char *install_directory(void) {
  return directory ? directory : "";
}
