// Writes PoCL's cache for it. PoCL checks none of its own writes, and trusts any file that it
// finds.
#include "backends/opencl/pocl.h"
#include "base/file.h"
#include "base/limits.h"
#include "base/save.h"

#include <dlfcn.h>
#include <errno.h>
#include <string.h>
#include <sys/statvfs.h>

// PoCL aborts at 1,024 bytes, and has files of its own beside these.
#define LONGEST_PATH 1000

static char *cache;

static const char *set_variable(const char *name) {
  const char *value = getenv(name);
  return value && *value ? value : NULL;
}

void pocl_cache_locate(void) {
  if (cache)
    return;
  const char *chosen = set_variable("POCL_CACHE_DIR"), *keeps = getenv("POCL_KERNEL_CACHE");
  const char *caches = set_variable("XDG_CACHE_HOME"), *home = getenv("HOME");
  const char *name = !keeps || *keeps == '1' ? "pocl/kcache" : "pocl/uncached";
  if (!chosen)
    unsetenv("POCL_CACHE_DIR"); // PoCL aborts if it is empty.
  cache = chosen   ? mem_string(chosen)
          : caches ? mem_format("%s/%s", caches, name)
          : home   ? mem_format("%s/.cache/%s", home, name)
                   : mem_format("/tmp/%s", name);
}

const char *pocl_cache_directory(void) {
  return cache;
}

static bool cannot_write(Error *error) {
  return FAIL(error, ERROR_UNAVAILABLE,
              "PoCL needs to write to its cache, %s: %s; set POCL_CACHE_DIR to another directory",
              cache, strerror(errno));
}

bool pocl_cache_make(Error *error) {
  return file_make_directories(cache) || cannot_write(error);
}

bool pocl_cache_can_run(const char *directory, const char *variable, Error *error) {
  struct statvfs disk;
  return statvfs(directory, &disk) != 0 || !(disk.f_flag & ST_NOEXEC) ||
         FAIL(error, ERROR_UNAVAILABLE,
              "PoCL loads code from %s, which is mounted noexec; set %s to another directory",
              directory, variable);
}

// Leaves `bytes` empty if the file cannot be read.
static void read_file(const char *path, Text *bytes) {
  Error unreadable = {0};
  if (!file_read(path, LIMIT_BINARY_BYTES, bytes, NULL, &unreadable))
    text_free(bytes);
  error_free(&unreadable);
}

// Other processes may be reading the file, so it changes in one step, and only if it must.
static bool keep_file(const char *path, const char *bytes, size_t size, Error *error) {
  if (strlen(path) > LONGEST_PATH) {
    errno = ENAMETOOLONG;
    return cannot_write(error);
  }
  Text old = {0};
  read_file(path, &old);
  char *directory = mem_substring(path, (size_t)(strrchr(path, '/') - path));
  bool ok = (old.size == size && memcmp(text_string(&old), bytes, size) == 0) ||
            (file_make_directories(directory) && save_file(path, bytes, size)) ||
            cannot_write(error);
  free(directory);
  text_free(&old);
  return ok;
}

static bool keep_part(const char *program_directory, const char *name, Reader part, Error *error) {
  char *path = mem_format("%s%s", program_directory, name);
  bool ok = part.left == 0 || keep_file(path, part.next, part.left, error);
  free(path);
  return ok;
}

bool pocl_cache_unpack(const char *program_directory, const PoclBinary *binary, Error *error) {
  return keep_part(program_directory, POCL_BITCODE, binary->bitcode, error) &&
         keep_part(program_directory, POCL_INITIALISER, binary->initialiser, error);
}

static bool try_loading(const char *path, Error *error) {
  void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
  if (!library)
    return FAIL(error, ERROR_DRIVER, "PoCL could not load its code: %s", dlerror());
  dlclose(library);
  return true;
}

// A damaged library can crash the loader, so each ends with its digest, which the loader ignores.
bool pocl_cache_has_library(const char *path) {
  Text bytes = {0};
  read_file(path, &bytes);
  bool ok = bytes.size > DIGEST_SIZE;
  if (ok) {
    Digest digest = digest_of(bytes.data, bytes.size - DIGEST_SIZE);
    ok = memcmp(&digest, bytes.data + bytes.size - DIGEST_SIZE, DIGEST_SIZE) == 0;
  }
  text_free(&bytes);
  Error refusal = {0};
  ok = ok && try_loading(path, &refusal);
  error_free(&refusal);
  return ok;
}

bool pocl_cache_keep_code(const char *program_directory, const Text *code, Error *error) {
  bool ok = true;
  for (Reader in = wire_reader(code->data, code->size); ok && in.left > 0 && !in.failed;) {
    char *name = wire_get_string(&in), *path = mem_format("%s%s", program_directory, name);
    Text library = {0};
    wire_get_bytes(&in, &library);
    Digest digest = digest_of(text_string(&library), library.size);
    text_add_bytes(&library, &digest, sizeof digest);
    ok = pocl_cache_has_library(path) ||
         (keep_file(path, library.data, library.size, error) && try_loading(path, error));
    text_free(&library);
    free(path);
    free(name);
  }
  return ok;
}
