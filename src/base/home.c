#include "base/home.h"

#include <dlfcn.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>

static char *home;

// This runs at load time because a module's path may be relative, and a script may change
// directory.
__attribute__((constructor)) static void find_home(void) {
  Dl_info info;
  struct link_map *map = NULL;
  if (dladdr1((void *)&home, &info, (void **)&map, RTLD_DL_LINKMAP))
    home = realpath(map->l_name[0] ? map->l_name : "/proc/self/exe", NULL);
  if (home)
    *strrchr(home, '/') = '\0';
}

const char *home_directory(void) {
  return home ? home : "";
}
