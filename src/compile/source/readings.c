#include "compile/source/readings.h"

#include "base/file.h"
#include "base/limits.h"

#include <fcntl.h>
#include <search.h>
#include <string.h>
#include <unistd.h>

bool reading_take(Reading *reading, Text *bytes, Error *error) {
  struct stat status;
  if (!file_read(reading->path, LIMIT_SOURCE_BYTES, bytes, &status, error))
    return false;
  reading->is_read = true;
  reading->digest = (reading->is_quick ? digest_quick : digest_of)(text_string(bytes), bytes->size);
  reading->device = status.st_dev;
  reading->inode = status.st_ino;
  return true;
}

static void read_from_disk(Reading *reading) {
  struct stat status;
  if (stat(reading->path, &status) != 0)
    return;
  reading->kind = S_ISDIR(status.st_mode) ? SEEN_DIRECTORY : SEEN_FILE;
  Text bytes = {0};
  Error error = {0};
  if (S_ISREG(status.st_mode))
    reading_take(reading, &bytes, &error);
  text_free(&bytes);
  error_free(&error);
}

static int compare_paths(const void *a, const void *b) {
  const Reading *first = a, *second = b;
  int order = strcmp(first->path, second->path);
  return order ? order : first->is_quick - second->is_quick;
}

const Reading *readings_get(Readings *readings, const char *path, bool is_quick) {
  Reading wanted = {.path = (char *)path, .is_quick = is_quick};
  Reading *const *known = tfind(&wanted, &readings->by_path, compare_paths);
  if (known)
    return *known;
  Reading *reading = mem_zeroed(sizeof *reading);
  *reading = (Reading){.path = mem_string(path), .is_quick = is_quick};
  read_from_disk(reading);
  if (!tsearch(reading, &readings->by_path, compare_paths))
    abort();
  return reading;
}

static void free_reading(void *reading) {
  free(((Reading *)reading)->path);
  free(reading);
}

void readings_free(Readings *readings) {
  tdestroy(readings->by_path, free_reading);
  *readings = (Readings){0};
}

// While a file is open, no other can get its inode.
bool paths_are_one_file(const char *a, const char *b) {
  int handle = open(a, O_PATH | O_CLOEXEC);
  if (handle < 0)
    return false;
  struct stat held, other;
  bool same = fstat(handle, &held) == 0 && stat(b, &other) == 0 && held.st_dev == other.st_dev &&
              held.st_ino == other.st_ino;
  close(handle);
  return same;
}

char *path_without_dots(const char *path) {
  Strings kept = {0};
  while (*path) {
    char *step = mem_substring(path, strcspn(path, "/"));
    path += strlen(step);
    path += strspn(path, "/");
    if (strcmp(step, "..") == 0 && kept.count > 0 && strcmp(kept.items[kept.count - 1], "..") != 0)
      free(kept.items[--kept.count]);
    else if (step[0] && strcmp(step, ".") != 0)
      strings_add(&kept, step);
    free(step);
  }
  char *joined = strings_join(&kept, "/");
  strings_free(&kept);
  return joined;
}
