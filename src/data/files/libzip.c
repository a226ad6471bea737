#include "data/files/libzip.h"

#include <dlfcn.h>
#include <pthread.h>

Libzip libzip;
static char *failure;

static void load(void) {
  void *library = dlopen(LIBZIP_SONAME, RTLD_NOW | RTLD_LOCAL);
  bool ok = library;
#define FIND(name) ok = ok && (*(void **)&libzip.name = dlsym(library, "zip_" #name));
  LIBZIP_FUNCTIONS(FIND)
  failure = ok ? NULL : mem_string(dlerror());
}

bool libzip_load(Error *error) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, load);
  return !failure || FAIL(error, ERROR_UNAVAILABLE, ".npz files need libzip: %s", failure);
}
