#include "cache/local/directory.h"

#include "base/clock.h"
#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

#define FIRST_PAUSE 0.0002
#define LONGEST_PAUSE 0.004

char *directory_path(const Cache *cache, const char *name) {
  const char *directory = cache->settings.directory;
  return directory ? mem_format("%s/v1%s%s", directory, *name ? "/" : "", name) : mem_string("");
}

bool directory_fail(const Cache *cache, const char *cause, Error *error) {
  return error && FAIL(error, ERROR_UNAVAILABLE, "cannot use the cache in %s: %s",
                       cache->settings.directory, cause);
}

static DirectoryState check_path(const Cache *cache, const char *path, Error *error) {
  struct stat status;
  const char *objection = NULL, *advice = "";
  if (stat(path, &status) != 0) {
    if (errno == ENOENT)
      return DIRECTORY_ABSENT;
    objection = strerror(errno);
  } else if (!S_ISDIR(status.st_mode)) {
    objection = strerror(ENOTDIR);
  } else {
    objection = file_exposure(path, &status);
    advice = ", and its entries are code; it must be yours or root's, after chmod -R go-w";
  }
  if (objection) {
    char *cause = mem_format("%s%s", objection, advice);
    directory_fail(cache, cause, error);
    free(cause);
  }
  return objection ? DIRECTORY_REFUSED : DIRECTORY_TRUSTED;
}

DirectoryState directory_check(const Cache *cache, Error *error) {
  if (!cache->settings.directory) {
    if (error)
      error_format(error, ERROR_UNAVAILABLE,
                   "the cache has no directory: set GPULUA_CACHE_DIR, XDG_CACHE_HOME or HOME");
    return DIRECTORY_REFUSED;
  }
  char *inner = directory_path(cache, "");
  DirectoryState state = check_path(cache, cache->settings.directory, error);
  if (state == DIRECTORY_TRUSTED)
    state = check_path(cache, inner, error);
  free(inner);
  return state;
}

int lock_file_open(const Cache *cache, const char *name, Error *error) {
  char *inner = directory_path(cache, ""), *path = directory_path(cache, name);
  DirectoryState state = directory_check(cache, error);
  // Somebody else may make it first, so it is checked again.
  if (state == DIRECTORY_ABSENT && file_make_directories(inner))
    state = directory_check(cache, error);
  int descriptor = state == DIRECTORY_TRUSTED ? open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600) : -1;
  if (descriptor < 0 && state != DIRECTORY_REFUSED)
    directory_fail(cache, strerror(errno), error);
  free(inner);
  free(path);
  return descriptor;
}

// These exclude the F_SETLK locks of earlier versions too. A size of 0 covers every byte.
static int set_lock(int descriptor, int64_t offset, int64_t size, short type) {
  struct flock range = {.l_type = type, .l_whence = SEEK_SET, .l_start = offset, .l_len = size};
  return fcntl(descriptor, F_OFD_SETLK, &range);
}

// Closing is not enough while a new child has a copy of the descriptor.
void lock_file_close(int *descriptor) {
  int file = *descriptor;
  set_lock(file, 0, 0, F_UNLCK);
  *descriptor = -1;
  close(file);
}

// It polls, since F_OFD_SETLKW has no time limit.
LockResult lock_byte(int descriptor, int64_t offset, double seconds) {
  double deadline = clock_seconds() + seconds;
  double pause = FIRST_PAUSE;
  while (set_lock(descriptor, offset, 1, F_WRLCK) != 0) {
    if (errno != EAGAIN && errno != EACCES && errno != EINTR)
      return LOCK_BROKEN;
    if (clock_seconds() >= deadline || interrupt_is_pending())
      return LOCK_BUSY;
    clock_sleep(pause);
    pause = fmin(2 * pause, LONGEST_PAUSE);
  }
  return LOCK_TAKEN;
}

void unlock_byte(int descriptor, int64_t offset) {
  set_lock(descriptor, offset, 1, F_UNLCK);
}
