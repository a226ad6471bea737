#include "backends/library.h"

#include "base/file.h"

#include <dirent.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <pthread.h>
#include <string.h>
#include <unistd.h>

#define LOADER_CACHE "/etc/ld.so.cache"
#define LOADER_CACHE_LIMIT ((size_t)64 << 20)

// The linker's name for the header of the file that this code is in.
extern const Elf64_Ehdr own_header __asm__("__ehdr_start") __attribute__((visibility("hidden")));

static bool suits_this_process(const char *path) {
  int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
  if (descriptor < 0)
    return false;
  Elf64_Ehdr header;
  bool whole = read(descriptor, &header, sizeof header) == (ssize_t)sizeof header;
  close(descriptor);
  return whole && memcmp(header.e_ident, own_header.e_ident, EI_VERSION) == 0 &&
         header.e_machine == own_header.e_machine;
}

// Keeps in `*best` the higher version of it and `path`, which it takes over.
static void consider(char **best, char *path, const char *name) {
  const char *file = basename(path);
  bool matches = ends_with(name, ".") ? starts_with(file, name) : strcmp(file, name) == 0;
  if (matches && (!*best || strverscmp(file, basename(*best)) > 0) && suits_this_process(path)) {
    free(*best);
    *best = mem_string(path);
  }
  free(path);
}

char *library_in(const char *directory, const char *name) {
  char *best = NULL;
  if (!ends_with(name, ".")) {
    consider(&best, mem_format("%s/%s", directory, name), name);
    return best;
  }
  DIR *listing = opendir(directory);
  if (!listing)
    return NULL;
  for (const struct dirent *entry; (entry = readdir(listing));)
    if (starts_with(entry->d_name, name))
      consider(&best, mem_format("%s/%s", directory, entry->d_name), name);
  closedir(listing);
  return best;
}

char *library_along(const char *directories, const char *name) {
  char *list = mem_string(directories), *rest = list, *found = NULL;
  while (rest && !found) {
    const char *directory = strsep(&rest, ":");
    found = directory[0] ? library_in(directory, name) : NULL;
  }
  free(list);
  return found;
}

// Every version of the cache's format holds the paths as plain strings, so none needs parsing.
static char *in_loader_cache(const char *name) {
  Text cache = {0};
  Error ignored = {0};
  char *best = NULL;
  if (file_read(LOADER_CACHE, LOADER_CACHE_LIMIT, &cache, NULL, &ignored))
    for (size_t at = 0; at < cache.size; at += strlen(cache.data + at) + 1)
      if (cache.data[at] == '/')
        consider(&best, mem_string(cache.data + at), name);
  error_free(&ignored);
  text_free(&cache);
  return best;
}

static char *in_default_directories(const char *name) {
  void *self = dlopen(NULL, RTLD_LAZY);
  Dl_serinfo size;
  char *found = NULL;
  if (dlinfo(self, RTLD_DI_SERINFOSIZE, &size) == 0) {
    Dl_serinfo *search = mem_zeroed(size.dls_size + sizeof size);
    *search = size;
    const Dl_serpath *paths = search->dls_serpath;
    if (dlinfo(self, RTLD_DI_SERINFO, search) == 0)
      for (unsigned i = 0; i < search->dls_cnt && !found; i++)
        found = library_in(paths[i].dls_name, name);
    free(search);
  }
  dlclose(self);
  return found;
}

char *library_on_system(const char *name) {
  char *found = library_along(getenv("LD_LIBRARY_PATH"), name);
  if (!found)
    found = in_loader_cache(name);
  return found ? found : in_default_directories(name);
}

char *library_directory(const char *path) {
  char *real = realpath(path, NULL);
  if (!real)
    real = file_absolute_path(path);
  char *slash = strrchr(real, '/');
  if (slash)
    *slash = '\0';
  return real;
}

static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;

// A fork cannot wait for the lock, since drivers fork while it is held.
static void reset_lock(void) {
  lock = (pthread_mutex_t)PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
}

__attribute__((constructor)) static void reset_lock_after_forks(void) {
  pthread_atfork(NULL, NULL, reset_lock);
}

void library_lock(void) {
  pthread_mutex_lock(&lock);
}

void library_unlock(void) {
  pthread_mutex_unlock(&lock);
}

bool library_load(const char *path, const LibrarySymbol *symbols, size_t count, void *table,
                  Error *error) {
  void *library = dlopen(path, RTLD_LAZY | RTLD_LOCAL);
  if (!library)
    return FAIL(error, ERROR_UNAVAILABLE, "cannot load %s", dlerror());
  for (size_t i = 0; i < count; i++) {
    void *address = dlsym(library, symbols[i].name);
    if (!address)
      return FAIL(error, ERROR_UNAVAILABLE, "%s has no %s; it is too old, or another library", path,
                  symbols[i].name);
    memcpy((char *)table + symbols[i].offset, (const void *)&address, sizeof address);
  }
  return true;
}

void library_load_optional(const char *path, const LibrarySymbol *symbols, size_t count,
                           void *table) {
  Error ignored = {0};
  for (size_t i = 0; i < count; i++) {
    library_load(path, &symbols[i], 1, table, &ignored);
    error_free(&ignored);
  }
}
